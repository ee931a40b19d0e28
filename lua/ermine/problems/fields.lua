-- The options that several families share.
local problem = require "ermine.problems.problem"
local types = require "ermine.types"

---@type table<string, em.Field>
return {
  d = { "d", problem.dimension_type, "the dimension", default = 8 },
  p = { "p", types.exponent, "the domain is the unit p-ball", default = 2 },
  k = { "k", types.count, "how many coordinates matter; all by default", optional = true },
  s = { "s", types.nonnegative, "the size of the noise", default = 0.5 },
  rho = { "rho", types.probability, "the chance that a draw shows a given part", default = 0.5 },
}
