-- Families whose risk grows away from its minimum at 0, each in its own way.
local core = require "ermine.core"
local fields = require "ermine.problems.fields"
local problem = require "ermine.problems.problem"
local schema = require "ermine.schema"
local types = require "ermine.types"

---@param least number
---@param most number
---@return em.Type
local function above(least, most)
  return types.number_where(("above %g and at most %g"):format(least, most), function(x)
    return x > least and x <= most
  end)
end

problem.family {
  name = "growth",
  summary = "The risk grows as the distance to the power gamma. ERM's sample size is known exactly.",
  formula = "f = |x|_p^gamma - gamma s <xi, x>, with standard normal or Student xi",
  options = {
    fields.d,
    fields.p,
    { "gamma", types.number_where("a number from 1 to 100", function(x) return x >= 1 and x <= 100 end),
      "the power", default = 2 },
    fields.s,
    { "df", above(1, 1e9), "Student noise with these degrees of freedom; normal by default", optional = true },
  },
  example = "{d = 8, gamma = 3, s = 0.5}",
  build = function(o)
    local variance = not o.df and 1 or o.df > 2 and o.df / (o.df - 2) or nil
    local euclidean = o.p == 2
    return {
      native = { a = 1, gamma = o.gamma, s = o.gamma * o.s, df = o.df },
      constants = {
        M = euclidean and variance and o.gamma * math.sqrt(1 + o.s ^ 2 * o.d * variance) or nil,
        L = euclidean and o.gamma >= 2 and o.gamma * (o.gamma - 1) or nil,
        strong_mu = o.gamma == 2 and o.p > 1 and o.p <= 2 and 2 * (o.p - 1) or nil,
        gamma = o.gamma,
        growth_mu = 1.0,
        lambda = not o.df and o.gamma * o.s * o.d ^ math.max(0, 0.5 - 1 / o.p) or nil,
      },
      hints = { rule = "constant", infinite_variance = not variance },
    }
  end,
}

problem.family {
  name = "strong",
  summary = "Strongly convex in the p-norm, for 1 < p <= 2.",
  formula = "f = mu |x|_p^2 / (2 (p - 1)) - s d^(-1/q) <xi, x>, with fair signs xi",
  options = {
    fields.d,
    { "p", above(1, 2), "the domain is the unit p-ball", default = 2 },
    { "mu", types.positive, "the strong convexity", default = 1 },
    fields.s,
  },
  example = "{d = 16, p = 1.5}",
  build = function(o)
    local a = o.mu / (2 * (o.p - 1))
    return {
      native = { a = a, gamma = 2, s = o.s * o.d ^ (1 / o.p - 1) },
      constants = {
        M = 2 * a + o.s, L = o.p == 2 and o.mu or nil, strong_mu = o.mu, gamma = 2.0, growth_mu = a, lambda = o.s,
      },
      hints = { prox = "pnorm" },
    }
  end,
}

problem.family {
  name = "flat",
  summary = "Quadratic in every direction but one, where it is quartic. Random probes miss that direction.",
  formula = "f = |x - t v|^2 + t^4 - s <xi, x>, with t = <v, x>, a fixed unit v and standard normal xi",
  options = { fields.d, fields.s, { "seed", types.integer, "picks v, the problem's `direction`", default = 1 } },
  example = "{d = 100}",
  build = function(o)
    local direction = core.rng(o.seed):sphere(o.d)
    return {
      native = { s = o.s, vector = direction:copy() },
      direction = direction,
      -- On the unit sphere the risk is least, 3/4, halfway between v and the rest.
      constants = { M = math.sqrt(16 + o.s ^ 2 * o.d), L = 12.0, gamma = 4.0, growth_mu = o.d > 1 and 0.75 or 1.0,
        lambda = o.s },
    }
  end,
}

problem.family {
  name = "pl_sine",
  summary = "Not convex, yet it has the Polyak-Lojasiewicz property. The noise is not sub-Gaussian.",
  formula = "f = sum (x_i^2 + 3 sin^2 x_i) - s <xi, x> on [-3, 3]^d, with standard Laplace xi",
  options = { fields.d, fields.s },
  example = "{d = 8}",
  build = function(o)
    return {
      native = { s = o.s },
      domain = schema.em.box { lower = -3, upper = 3 },
      start = problem.leading(o.d, o.d, 3),
      constants = { L = 8.0, pl_mu = 0.17553, gamma = 2.0, growth_mu = 1 + math.sin(3) ^ 2 / 3 },
      hints = { rule = "strongly_convex", mu = 0.175, k0 = 16 / 0.175, average = "second_half", nonconvex = true },
    }
  end,
}

problem.family {
  name = "median",
  summary = "A sharp minimum: N does not depend on eps, and success is not monotone in N.",
  formula = "f = |x - xi|_1, where xi_i is 0 with probability a and else a fair sign",
  options = { fields.d, { "a", types.probability, "the chance of a 0", default = 0.2 } },
  example = "{d = 10, a = 0.2}",
  build = function(o)
    return {
      native = { a = o.a },
      optimum = o.d * (1 - o.a),
      start = problem.leading(o.d, o.d, 1 / math.sqrt(o.d)),
      constants = { M = math.sqrt(o.d), gamma = 1.0, growth_mu = o.a },
    }
  end,
}
