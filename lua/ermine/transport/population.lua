-- em.transport.population: the barycenter of a law of measures, by stochastic approximation.
local core = require "ermine.core"
local errors = require "ermine.errors"
local ground = require "ermine.transport.ground"
local schema = require "ermine.schema"
local types = require "ermine.types"

local em = schema.em

-- Fewer draws would not give the interval its level.
local LEAST_VALIDATION = 30

local Population = schema.class("population barycenter", "An estimate: x, n, method; and unless validation = 0, "
  .. "value (the mean of OT(x, q) over fresh draws), low and high (which hold both E OT(x, q) and its minimum).")

function Population:__tostring()
  local text = ("population barycenter: %d points, from %d draws by %s"):format(#self.x, self.n, self.method)
  return self.value and ("%s\n  value      %.6g\n  the optimum and E OT(x, q) lie in [%.6g, %.6g], at %g%% confidence")
    :format(text, self.value, self.low, self.high, 100 * self.confidence) or text
end

---@param o table
---@param size integer
---@return fun(): em.Array
local function source(o, size)
  local rng = em.rng(o.seed)
  if o.measures then
    ground.check_measures(o, o.measures.cols)
    return function() return o.measures[rng:integer(1, o.measures.rows)] end
  end
  return function()
    local drawn = o.sample(rng)
    local measure, why = types.array.convert(drawn)
    if not measure or measure.rows * measure.cols ~= size then
      errors.fail("sample must return %d masses; %s", size, why or ("got " .. errors.describe(measure or drawn)))
    end
    return measure
  end
end

schema.define {
  name = "em.transport.population",
  summary = "The barycenter of a law of measures, in one pass over n draws from it.",
  formula = "min over x of E OT(x, q), by log x = log x - h f with f a potential for the draw; the mean x is returned",
  options = {
    { "sample", types.callback, "function(rng) that returns a measure", optional = true },
    { "measures", ground.MEASURES[2], "in place of sample: one a row, drawn at random", optional = true },
    ground.COST,
    ground.GRID,
    { "n", types.count, "the number of draws" },
    { "method", types.one_of("mirror_descent", "kernel"),
      "f from exact transport, or learnt by Kernel Mirror Descent", default = "mirror_descent" },
    { "step_scale", types.positive, "multiplies the safe step h, which is timid", default = 1 },
    { "validation", types.integer_in(0, 1 << 40), "further draws, for value, low and high", default = 200 },
    schema.CONFIDENCE,
    schema.SEED,
  },
  returns = "a population barycenter, with `x`, `value`, `low` and `high`",
  example = [[
local function point(rng) return em.eye(5)[rng:integer(1, 5)] end
print(em.transport.population{sample = point, grid = {{1, 2, 3, 4, 5}}, n = 500, step_scale = 10})]],
  run = function(o)
    ground.require_one(o, { "sample", "measures" })
    ground.require_one(o, { "cost", "grid" })
    if o.validation > 0 and o.validation < LEAST_VALIDATION then
      errors.fail("validation must be 0, or at least %d; got %d", LEAST_VALIDATION, o.validation)
    end
    local cost = o.cost and o.cost:copy() or em.transport.cost { grid = o.grid }
    local result = core.population_barycenter(o, cost, source(o, cost.cols))
    result.n, result.method, result.confidence = o.n, o.method, o.confidence
    return setmetatable(result, Population)
  end,
}
