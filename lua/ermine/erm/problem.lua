-- The options that state an ERM problem, and their translation for src/bind/erm.c.
local column = require "ermine.frame.column"
local core = require "ermine.core"
local errors = require "ermine.errors"
local schema = require "ermine.schema"
local sets = require "ermine.sets"
local sparse = require "ermine.sparse"
local types = require "ermine.types"

local problem = {}

---@type table<string, { classifies: boolean?, parameter: string?, default: number? }>
problem.LOSSES = {
  squared = {},
  huber = { parameter = "delta", default = 1 },
  absolute = {},
  quantile = { parameter = "tau", default = 0.5 },
  hinge = { classifies = true },
  squared_hinge = { classifies = true },
  smoothed_hinge = { classifies = true, parameter = "gamma", default = 1 },
  logistic = { classifies = true },
}

problem.FORMULA = "P(x, b) = weighted mean of loss(a_i . x + b, y_i) + l1 |x|_1 + (l2 / 2) |x|_2^2"
problem.EXAMPLE = 'local X, y = em.data("breast_cancer"):split("diagnosis", { standardize = true })\n'

local loss_name =
  types.one_of("squared", "huber", "absolute", "quantile", "hinge", "squared_hinge", "smoothed_hinge", "logistic")

---@type em.Field[]
problem.loss_fields = {
  { "loss", loss_name, "the last four classify", default = "squared" },
  { "delta", types.positive, "where huber turns linear; 1 by default", optional = true },
  { "tau", types.probability, "the level of quantile; 0.5 by default", optional = true },
  { "gamma", types.positive, "the width of smoothed_hinge's bend; 1 by default", optional = true },
}

local texts = types.list_of(types.string)
local targets = types.new("a vector, or a list of text labels", types.vector.annotation .. "|string[]", function(value)
  return (type(value) == "table" and type(value[1]) == "string" and texts or types.vector).convert(value)
end)

local data_fields = {
  { "X", sparse.matrix, "the features, one row for each sample" },
  { "y", targets, "the targets; for a classifier, two labels, of which the larger or later is +1" },
}

local model_fields = {
  { "l2", types.nonnegative, "the weight of |x|_2^2 / 2", default = 0 },
  { "intercept", types.boolean, "fit b, which is neither penalised nor constrained", default = false },
  { "weights", types.vector, "one for each row; a weight of 2 counts the row twice", optional = true },
  { "domain", sets.type, "an em.ball that x must lie in", optional = true },
}

---The fields of a problem, with another meaning for l1 if that is given.
---@param l1 em.Field?
---@return em.Field[]
function problem.fields(l1)
  l1 = l1 or { "l1", types.nonnegative, "the weight of |x|_1", default = 0 }
  return schema.join(data_fields, problem.loss_fields, { l1 }, model_fields)
end

---Sets `o.parameter` from whichever of delta, tau and gamma the loss has.
---@param o table
function problem.read_loss(o)
  local loss = problem.LOSSES[o.loss]
  for _, name in ipairs { "delta", "tau", "gamma" } do
    if o[name] and name ~= loss.parameter then
      errors.fail("%s is not a parameter of the %s loss", name, o.loss)
    end
  end
  o.parameter = loss.parameter and o[loss.parameter] or loss.default
end

---@param y em.Array|string[]
---@return em.Array signs, (number|string)[] classes the labels of -1 and +1
local function signs_of(y)
  local codes, levels = column.codes(y)
  local missing = levels and core.first_nonfinite(codes, false)
  if missing then
    errors.fail("y[%d] is missing", missing)
  end
  local signs, low, high = core.erm_signs(codes)
  if not signs then
    errors.fail("y must hold two classes, but y[%d] is a third: %s", low, errors.describe(y[low]))
  elseif levels then
    if #levels < 2 then
      errors.fail("y must hold two classes, but all are '%s'", levels[1])
    end
    return signs, levels
  elseif low == high then
    return signs, low > 0 and { low == 1 and -1 or 0, low } or { low, 1 }
  end
  return signs, { low, high }
end

---Completes checked options in place: `parameter`, `p` and `radius`, and for a classifier `classes` and a y of signs.
---@param o table
---@return table o
function problem.read(o)
  problem.read_loss(o)
  if problem.LOSSES[o.loss].classifies then
    o.y, o.classes = signs_of(o.y)
  elseif type(o.y) == "table" then
    errors.fail("y holds text, but the %s loss needs numbers; to classify, try loss = 'logistic'", o.loss)
  end
  if o.domain then
    if o.domain.kind ~= "ball" then
      errors.fail("domain must be an em.ball; got a %s", o.domain.kind)
    end
    o.p, o.radius = o.domain.p, o.domain.radius
  end
  return o
end

return problem
