-- Families on which ERM pays for the dimension, because a small sample leaves a direction unseen.
local core = require "ermine.core"
local errors = require "ermine.errors"
local fields = require "ermine.problems.fields"
local problem = require "ermine.problems.problem"
local types = require "ermine.types"

---Whether <w_0, w_m> <= 1/2 for all m > 0, which bounds every pair.
---@param n integer
---@param code em.Array
---@return boolean
local function well_spread(n, code)
  local sums = {}
  for m = 0, (1 << n) - 1 do
    sums[m] = 0
  end
  for j = 1, #code do
    sums[code[j]] = sums[code[j]] + 1
  end
  for bit = 0, n - 1 do
    for m = 0, (1 << n) - 1 do
      local partner = m | 1 << bit
      if partner ~= m then
        sums[m], sums[partner] = sums[m] + sums[partner], sums[m] - sums[partner]
      end
    end
  end
  for m = 1, (1 << n) - 1 do
    if sums[m] > #code / 2 then
      return false
    end
  end
  return true
end

---@param n integer
---@param code em.Array?
---@return em.Array
local function checked_code(n, code)
  if not code then
    local rng = core.rng(n)
    repeat
      code = rng:integer(1, (1 << n) - 1, 8 * n)
    until well_spread(n, code)
    return code
  elseif #code ~= 8 * n then
    errors.fail("code must have 8 n = %d entries; got %d", 8 * n, #code)
  end
  for j = 1, #code do
    if not types.integer_in(1, (1 << n) - 1).convert(code[j]) then
      errors.fail("code must hold whole numbers from 1 to 2^n - 1 = %d; entry %d is %g", (1 << n) - 1, j, code[j])
    end
  end
  return well_spread(n, code) and code:copy() or errors.fail "code has two words whose inner product is above 1/2"
end

problem.family {
  name = "feldman",
  summary = "ERM needs N proportional to d = 8 n; SGD and regularised ERM do not. Among the sample's minimisers ERM "
    .. "returns a bad one. A draw is a key that stands for the included words.",
  formula = "f = (max of <w_m, x> - 1/2)+ over a random share rho of 2^n nearly orthogonal unit vectors w_m",
  options = {
    { "n", types.integer_in(1, 20), "there are 2^n words, in dimension 8 n", default = 4 },
    fields.rho,
    { "code", types.vector, "g_1..g_d, with w_m[j] = (-1)^popcount(m & g_j) / sqrt d; fixed by n", optional = true },
  },
  example = "{n = 4}",
  build = function(o)
    local d = 8 * o.n
    return {
      d = d,
      native = { rho = o.rho, vector = checked_code(o.n, o.code) },
      start = problem.leading(d, d, 1 / math.sqrt(d)),
      constants = { M = 1.0, lambda = 1.0 },
    }
  end,
}

problem.family {
  name = "hidden",
  summary = "The risk is strongly convex but the loss is not. ERM runs to the boundary along any unseen coordinate.",
  formula = "f = sum alpha_i x_i^2 - eta <c, x>, where alpha_i is Bernoulli(rho) and c = (1, .., 1) / sqrt d",
  options = { fields.d, fields.rho, { "eta", types.positive, "the tilt; at most 2 rho", default = 1e-3 } },
  example = "{d = 256}",
  build = function(o)
    if o.eta > 2 * o.rho then
      errors.fail("eta must be at most 2 rho = %g, to keep the solution inside the ball; got %g", 2 * o.rho, o.eta)
    end
    local c = problem.leading(o.d, o.d, 1 / math.sqrt(o.d))
    return {
      native = { rho = o.rho, eta = o.eta },
      solution = c * (o.eta / (2 * o.rho)),
      optimum = -o.eta ^ 2 / (4 * o.rho),
      start = -c,
      constants = { M = 2 + o.eta, L = 2.0, gamma = 2.0, growth_mu = o.rho, lambda = 1.0 },
    }
  end,
}

problem.family {
  name = "hidden_max",
  summary = "Strongly convex and nonsmooth. Exact ERM is right, but a delta-solution has an excess near sqrt(delta): "
    .. "em.offline.erm{delta=} returns the worst one along a coordinate.",
  formula = "f = mu |x|^2 / 2 + max alpha_i |x_i|, with alpha_i 1 with probability rho, else 0",
  options = { fields.d, fields.rho, { "mu", types.positive, "the strong convexity", default = 1 } },
  example = "{d = 4096}",
  build = function(o)
    return {
      native = { rho = o.rho, mu = o.mu },
      constants = { M = 1 + o.mu, strong_mu = o.mu, gamma = 2.0, growth_mu = o.mu / 2 },
    }
  end,
}
