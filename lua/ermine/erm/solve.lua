-- em.erm.solve.
local Solution = require "ermine.erm.solution"
local core = require "ermine.core"
local errors = require "ermine.errors"
local problem = require "ermine.erm.problem"
local runner = require "ermine.runner"
local schema = require "ermine.schema"
local solver = require "ermine.solver"
local types = require "ermine.types"

local solve = {}

---How to solve, as opposed to what.
---@type em.Field[]
solve.fields = solver.options({
  {
    "start",
    types.either(types.instance(Solution, "an earlier result"), types.vector),
    "where to begin; the origin by default",
    optional = true,
  },
  {
    "reduction",
    types.one_of("recenter", "halve"),
    "what a named method does, stage by stage, with the smoothing and curvature that it adds",
    default = "recenter",
  },
  schema.SEED,
}, { methods = { "sgd", "svrg", "saga", "sdca", "apcg", "spdc", "katyusha" }, scale = "the value" })

---@param o table
---@return table
local function starting_point(o)
  local from = o.start
  if getmetatable(from) ~= Solution then
    return { start = from }
  end
  return { start = from.x, intercept = from.intercept, dual = #from.dual == o.X.rows and from.dual or nil }
end

---@param o table checked options, after `problem.read`
---@return em.ErmSolution
function solve.run(o)
  o.halving = o.reduction == "halve"
  if o.method ~= "auto" then
    o.seed = runner.seed(o.seed)
  elseif o.halving then
    errors.fail "reduction is for the named methods; auto makes its own choice"
  end
  local fit = core.erm_solve(o, starting_point(o))
  fit.loss, fit.classes = o.loss, o.classes
  return solver.result(Solution, fit) --[[@as em.ErmSolution]]
end

schema.define {
  name = "em.erm.solve",
  summary = "Fits a regularised linear model, and proves the fit by a duality gap.",
  formula = "minimise " .. problem.FORMULA,
  options = schema.join(problem.fields(), solve.fields),
  returns = "a linear model, with x, intercept, value, gap, dual and :predict(X)",
  example = problem.EXAMPLE .. 'print(em.erm.solve { X = X, y = y, loss = "logistic", l1 = 0.02, intercept = true })',
  run = function(o) return solve.run(problem.read(o)) end,
}

return solve
