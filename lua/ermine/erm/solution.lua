-- A fitted linear model.
local column = require "ermine.frame.column"
local core = require "ermine.core"
local errors = require "ermine.errors"
local problem = require "ermine.erm.problem"
local schema = require "ermine.schema"
local solver = require "ermine.solver"
local sparse = require "ermine.sparse"
local types = require "ermine.types"

local op = core.elementwise

---@class em.ErmSolution: em.Solution
---@field x em.Array
---@field intercept number
---@field dual em.Array
---@field loss string
---@field classes (number|string)[]?

local function details(fit)
  return { { "x", solver.entries(fit.x) }, { "intercept", ("%.6g"):format(fit.intercept) } }
end

local Solution = solver.class(
  "linear model",
  "x, intercept, dual (the slopes u that prove the gap), loss, and for a classifier classes (the labels of -1 and +1)",
  details
)

-- A fit on compressed data leaves the pass that its dual needs until that is read.
function Solution.__index(fit, key)
  if key == "dual" then
    fit.dual = fit.make_dual()
    return fit.dual
  end
  return Solution[key]
end

local function predict(fit, X)
  local single = core.array_kind(X) == "vector"
  local cols = single and #X or X.cols
  if cols ~= #fit.x then
    errors.fail("X has %d columns, but the model has %d", cols, #fit.x)
  end
  return X:dot(fit.x) + fit.intercept
end

local rows = { "X", types.either(sparse.matrix, types.vector), "a row for each sample, or one sample as a vector" }
local EXAMPLE = problem.EXAMPLE .. 'local fit = em.erm.solve { X = X, y = y, loss = "logistic", l2 = 0.01 }\n'

schema.define {
  name = "model:predict",
  self = Solution,
  summary = "The linear predictor: a regression's forecast, or a classifier's score, positive for the +1 class.",
  formula = "X x + intercept",
  args = { rows },
  returns = "a vector, or a number for one sample",
  example = EXAMPLE .. "print(fit:predict(X:slice(1, 3)))",
  run = predict,
}

schema.define {
  name = "model:classify",
  self = Solution,
  summary = "The predicted labels, as they were given in y.",
  args = { rows },
  returns = "a vector or a list of text, or one label for one sample",
  example = EXAMPLE .. "print(fit:classify(X:slice(1, 3)))",
  run = function(fit, X)
    if not fit.classes then
      errors.fail("the %s loss does not classify; use :predict", fit.loss)
    end
    local classes, score = fit.classes, predict(fit, X)
    if type(score) == "number" then
      return classes[score > 0 and 2 or 1]
    elseif type(classes[1]) == "number" then
      return op.where(op.gt(score, 0), classes[2], classes[1])
    end
    return column.take(classes, op.gt(score, 0) + 1)
  end,
}

schema.define {
  name = "model:probability",
  self = Solution,
  summary = "The probability of the +1 class under a logistic model.",
  formula = "1 / (1 + exp(-(X x + intercept)))",
  args = { rows },
  returns = "a vector, or a number for one sample",
  example = EXAMPLE .. "print(fit:probability(X:slice(1, 3)))",
  run = function(fit, X)
    if fit.loss ~= "logistic" then
      errors.fail("only the logistic loss gives probabilities; this model's is %s", fit.loss)
    end
    return 1 / (1 + op.exp(-predict(fit, X)))
  end,
}

return Solution
