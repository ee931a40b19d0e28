-- em.rng: seeded random numbers.
local core = require "ermine.core"
local errors = require "ermine.errors"
local runner = require "ermine.runner"
local schema = require "ermine.schema"
local types = require "ermine.types"

local Rng = schema.class("generator", "A stream of random numbers, made by em.rng.", core.Rng)

---@return string
function Rng.__tostring()
  return "random number generator (xoshiro256++)"
end

schema.define {
  name = "em.rng",
  summary = "A random number generator. The same seed gives the same numbers. help 'generator' lists its "
    .. "distributions.",
  args = { schema.SEED },
  returns = "a generator",
  example = "print(em.rng(1):normal(3))",
  run = function(seed) return core.rng(runner.seed(seed)) end,
}

local size = types.integer_in(0, (1 << 31) - 1)

---@param name string
---@param summary string
---@param example string the arguments of an example call
---@param ... em.Field what comes before the sizes
local function distribution(name, summary, example, ...)
  local args = { ... }
  args[#args + 1] = { "n", size, "the length of a vector, or the rows of a matrix", optional = true }
  args[#args + 1] = { "m", size, "the columns of a matrix", optional = true }
  schema.publish {
    name = "rng:" .. name,
    self = Rng,
    summary = summary,
    args = args,
    returns = "a number, a vector or a matrix",
    example = ("print(em.rng(1):%s(%s))"):format(name, example),
    run = Rng[name],
  }
end

distribution("normal", "Standard normal draws.", "2, 3")
distribution("uniform", "Uniform draws, strictly between 0 and 1.", "3")
distribution("rademacher", "Fair signs, -1 or 1.", "5")
distribution("exponential", "Exponential draws with mean 1.", "3")
distribution("laplace", "Laplace draws with scale 1.", "3")
distribution("student", "Student's t draws.", "3, 5", { "df", types.positive, "degrees of freedom, at least 0.2" })
distribution("bernoulli", "Draws that are 1 or 0.", "0.3, 5", { "p", types.nonnegative, "the probability of 1" })
distribution("poisson", "Poisson counts; for an array of means, one for each.", "2.5, 5",
  { "mean", types.either(types.nonnegative, types.array), "at most 1e6" })
distribution("integer", "Whole numbers, uniform from lo to hi.", "1, 6, 5",
  { "lo", types.integer, "the least value" }, { "hi", types.integer, "the greatest value" })

schema.publish {
  name = "rng:permutation",
  self = Rng,
  summary = "The numbers 1 to n in random order.",
  args = { { "n", size, "how many" } },
  returns = "a vector",
  example = "print(em.rng(1):permutation(5))",
  run = Rng.permutation,
}

schema.define {
  name = "rng:sphere",
  self = Rng,
  summary = "A uniform point of the Euclidean unit sphere.",
  args = { { "d", types.count, "the dimension" } },
  returns = "a vector",
  example = "print(em.rng(1):sphere(3))",
  run = function(self, d)
    local direction = self:normal(d)
    return direction / direction:norm(2)
  end,
}

schema.define {
  name = "rng:choice",
  self = Rng,
  summary = "A whole number from 1 to #weights, with chances in proportion to the weights.",
  args = { { "weights", types.vector, "none negative, and not all 0" } },
  returns = "integer",
  example = "print(em.rng(1):choice{0.7, 0.2, 0.1})",
  run = function(self, weights)
    if #weights == 0 or weights:min() < 0 or weights:max() == 0 then
      errors.fail "weights must have a positive entry, and no negative one"
    end
    local ends = (weights / weights:max()):cumsum()
    return math.tointeger(schema.em.lt(ends, self:uniform() * ends[#ends]):sum()) + 1
  end,
}

return { type = types.instance(Rng, "a generator made by em.rng") }
