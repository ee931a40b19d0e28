-- Linear regression with normal features. A draw is the features, then the response.
local fields = require "ermine.problems.fields"
local problem = require "ermine.problems.problem"
local schema = require "ermine.schema"
local types = require "ermine.types"

local SOLUTION = { "solution", types.vector, "the true coefficients; by default equal, with norm 1/2", optional = true }

---@param o table
---@return table
local function gaussian_design(o)
  local k, domain = o.k or o.d, schema.em.ball { p = o.p }
  local solution = o.solution or problem.leading(o.d, k, 0.5 * k ^ (-1 / domain.p))
  local built = { d = o.d, domain = domain, solution = solution:copy(), start = problem.leading(o.d, 0, 0) }
  built.native = { k = k, s = o.s, vector = problem.check_point(built, solution, "solution"):copy() }
  return built
end

problem.family {
  name = "regression",
  summary = "Least squares. With k < d it is over-parametrised: not strongly convex, but of quadratic growth.",
  formula = "f = (<a, x> - b)^2 / 2, with a_1..a_k and z standard normal, the other a_i 0, and b = <a, xs> + s z",
  options = { fields.d, fields.k, fields.s, fields.p, SOLUTION },
  example = "{d = 16, k = 8}",
  build = function(o)
    local built = gaussian_design(o)
    local k = built.native.k
    built.optimum, built.solution_set = o.s ^ 2 / 2, problem.free_after(k, built.solution)
    built.constants = {
      L = k ^ math.max(0, 1 - 2 / o.p),
      gamma = 2.0,
      growth_mu = 0.5 * k ^ -math.max(0, 2 / o.p - 1),
      pl_mu = 1.0,
    }
    built.hints = {
      rule = o.s > 0 and "strongly_convex" or "interpolation",
      mu = 1,
      k0 = 2 * (k + 2),
      interpolation_step = 1 / (k + 2),
    }
    return built
  end,
}

problem.family {
  name = "absreg",
  summary = "Least absolute deviations: a nonsmooth loss with no closed-form ERM. With s = 0 the minimum is sharp.",
  formula = "f = |<a, x> - b|, with a and z standard normal and b = <a, xs> + s z",
  options = { fields.d, fields.s, SOLUTION },
  example = "{d = 5}",
  build = function(o)
    local built, mean_size = gaussian_design(o), math.sqrt(2 / math.pi)
    local farthest = 1 + built.solution:norm(2)
    built.optimum = mean_size * o.s
    built.constants = {
      M = math.sqrt(o.d),
      gamma = o.s > 0 and 2.0 or 1.0,
      growth_mu = o.s > 0 and mean_size / (math.sqrt(farthest ^ 2 + o.s ^ 2) + o.s) or mean_size,
    }
    return built
  end,
}
