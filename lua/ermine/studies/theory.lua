-- em.theory: the sample-size bounds of Dvinskikh, Pirau and Gasnikov (2022), with each hidden constant 1.
local errors = require "ermine.errors"
local problems = require "ermine.problems.problem"
local schema = require "ermine.schema"
local sets = require "ermine.sets"
local types = require "ermine.types"

local Bound = schema.class("bound", "An order of magnitude `n` for the sample size, its `exponent` in eps up to "
  .. "logarithms, the `source` in the paper and, where they apply, ERM's accuracy `delta` and the weight `mu`.")

function Bound:__tostring()
  return ("N ~ %.3g by %s, with exponent %.3g%s%s\nThis is an order of magnitude: the theorem's constant is unknown.")
    :format(self.n, self.source, self.exponent, self.mu and (", mu = %.3g"):format(self.mu) or "",
      self.delta and (", delta = %.3g"):format(self.delta) or "")
end

local function lg(t)
  return math.max(1, math.log(t))
end

---The prox function that regularises a p-ball, and its kappa.
---@param p number
---@param d integer
---@return number kappa
---@return string prox
local function kappa(p, d)
  local ball = schema.em.ball { p = math.min(p, 2) }
  local prox = sets.default_prox(ball, d)
  return sets.kappa(ball, prox, d), prox
end

local GAMMA = types.number_where("at least 1 and finite", function(x) return x >= 1 and x < math.huge end)

---Each constant: its name, type and meaning, how a problem gives it, and what it is without one.
local CONSTANTS = {
  d = { "d", types.count, "the dimension", function(of) return of.d end },
  p = { "p", types.exponent, "the norm", function(of) return of.domain.p or 2.0 end, 2.0 },
  R = { "R", types.positive, "the domain's radius", nil, 1.0 },
  M = { "M", types.positive, "the Lipschitz constant" },
  L = { "L", types.nonnegative, "the smoothness constant" },
  B = { "B", types.nonnegative, "Bernstein's constant, as em.check.bernstein finds it" },
  lambda = { "lambda", types.nonnegative, "the sub-Gaussian constant" },
  gamma = { "gamma", GAMMA, "the power of growth" },
  growth_mu = { "mu", types.positive, "the constant of growth" },
  pl_mu = { "mu", types.positive, "the Polyak-Lojasiewicz constant" },
  strong_mu = { "mu", types.positive, "the strong convexity" },
  optimum = { "optimum", types.nonnegative, "the least risk of a loss that is never negative",
    function(of) return of.optimum and of.optimum >= 0 and of.optimum or nil end },
  initial = { "initial", types.nonnegative, "the excess at the start", function(of) return of:excess(of.start) end },
}

---@param keys string
---@return em.Field[]
local function constant_fields(keys)
  local fields = { { "problem", problems.type, "gives the constants that are left out", optional = true } }
  for key in keys:gmatch "%S+" do
    local name, kind, meaning, _, fallback = table.unpack(CONSTANTS[key], 1, 5)
    fields[#fields + 1] = { name, kind, fallback and ("%s; %g without a problem"):format(meaning, fallback) or meaning,
      optional = true }
  end
  return fields
end

---@param o table
---@param keys string
local function fill_constants(o, keys)
  for key in keys:gmatch "%S+" do
    local name, _, meaning, read, fallback = table.unpack(CONSTANTS[key], 1, 5)
    ---@cast name string
    if o.problem and not o[name] then
      o[name] = read and read(o.problem) or o.problem.constants[key]
        or errors.fail("the problem has no constant %s (%s); give %s", key, meaning, name)
    end
    o[name] = o[name] or fallback or errors.fail("%s is missing (%s)", name, meaning)
  end
end

---@param spec { name: string, constants: string, extra: em.Field[]?, bound: fun(o: table, S: number): table }|table
local function define(spec)
  spec.options = constant_fields(spec.constants)
  for _, field in ipairs {
    { "eps", types.positive, "the excess risk to reach" },
    { "sigma", types.probability, "the allowed probability of failure", default = 0.1 },
    { "scale", types.positive, "the constant that the theorem leaves open", default = 1 },
    table.unpack(spec.extra or {}),
  } do
    spec.options[#spec.options + 1] = field
  end
  spec.name, spec.returns = "em.theory." .. spec.name, "a bound"
  spec.example = ("print(%s{%s})"):format(spec.name, spec.example)
  spec.formula = spec.formula .. "; lg t = max(1, ln t), S = lg(1 / sigma), K = 2 kappa"
  function spec.run(o)
    if spec.split then
      spec.split(o)
    end
    fill_constants(o, spec.constants)
    local bound = spec.bound(o, lg(1 / o.sigma))
    bound.n = bound.n * o.scale
    return bound.n == bound.n and setmetatable(bound, Bound) or errors.fail "the constants overflow the formula"
  end
  schema.define(spec)
end

schema.define {
  name = "em.theory.kappa",
  summary = "The factor kappa_p(d) of the online bounds: the range of the best prox function on the unit p-ball.",
  formula = "ln 2d at p = 1, at most 1 / (2 (p - 1)) up to p = 2, then 1/2",
  options = { { "p", types.exponent, "the norm" }, { "d", types.count, "the dimension" } },
  returns = "number",
  example = "print(em.theory.kappa{p = 1, d = 100})",
  run = function(o) return (kappa(o.p, o.d)) end,
}

define {
  name = "online_convex",
  summary = "Mirror descent on a convex risk: equations (4) and (5).",
  formula = "the smaller of K (M R / eps)^max(2, p) S and K d^((1 - 2/p)+) (M R / eps)^2 S",
  constants = "M R p d",
  extra = { { "equation", types.integer_in(4, 5), "4 or 5, for that one alone", optional = true } },
  example = "M = 1, p = 3, d = 1e6, eps = 0.1",
  bound = function(o, S)
    local factor, ratio, power = 2 * kappa(o.p, o.d) * S, o.M * o.R / o.eps, math.max(2, o.p)
    local few, many = factor * ratio ^ power, factor * o.d ^ (1 - 2 / power) * ratio ^ 2
    if o.equation == 4 or not o.equation and few < many then
      return { n = few, exponent = power, source = "(4)" }
    end
    return { n = many, exponent = 2, source = "(5)" }
  end,
}

define {
  name = "offline_convex",
  summary = "ERM on any Lipschitz loss: equation (6).",
  formula = "(M R / e)^2 (d lg(M R / e) + S), with e = eps - delta",
  constants = "M R d",
  extra = { { "delta", types.nonnegative, "the accuracy of ERM, below eps", default = 0 } },
  example = "problem = em.problems.feldman(), eps = 0.1",
  bound = function(o, S)
    if o.delta >= o.eps then
      errors.fail("delta must be below eps = %g; got %g", o.eps, o.delta)
    end
    local ratio = o.M * o.R / (o.eps - o.delta)
    return { n = ratio ^ 2 * (o.d * lg(ratio) + S), exponent = 2, delta = o.delta, source = "(6)" }
  end,
}

define {
  name = "online_strongly_convex",
  summary = "Online methods on a strongly convex risk: equation (8).",
  formula = "K W lg(lg(W) / sigma), with W = M^2 / (mu eps)",
  constants = "M strong_mu p d",
  example = "problem = em.problems.strong{p = 1.5}, eps = 1e-3",
  bound = function(o)
    local W = o.M ^ 2 / (o.mu * o.eps)
    return { n = 2 * kappa(o.p, o.d) * W * lg(lg(W) / o.sigma), exponent = 1, source = "(8)" }
  end,
}

local function strongly_convex_erm(o, S)
  local W = o.M ^ 2 / (o.mu * o.eps)
  return { n = W * (lg(W) + lg(S)) * S, exponent = 1, delta = o.eps / W, source = "(9)" }
end

define {
  name = "offline_strongly_convex",
  summary = "ERM on a strongly convex loss, or under quadratic growth (10), (11): equation (9) and Theorem 1.",
  formula = "W (lg W + lg S) S, with W = M^2 / (mu eps) and delta = mu eps^2 / M^2",
  constants = "M strong_mu",
  example = "M = 1, mu = 0.1, eps = 1e-3",
  bound = strongly_convex_erm,
}

---The largest dual norm of the regulariser's gradient on the unit p-ball, and its kappa.
---@param p number
---@param d integer
---@return number
---@return number
local function regulariser(p, d)
  if p > 1 and select(2, kappa(p, d)) ~= "power" then
    return 1 / (p - 1), 0.5 / (p - 1)
  end
  local range = sets.kappa(schema.em.ball { p = p }, "power", d)
  local r = math.max(p, 1 + 0.5 / math.log(math.max(d, 2)))
  -- The gradient has entries kappa r |x_i|^(r - 1). Its q-norm is largest on an axis, since r >= p.
  return range * r, range
end

define {
  name = "regularized",
  summary = "Regularised ERM on a convex loss, for p <= 2. No factor d is left.",
  formula = "(9) at eps / 2, with mu = eps / (2 kappa R^2) and M + mu max |grad omega|_q for M",
  constants = "M R p d",
  example = "problem = em.problems.feldman(), eps = 0.1",
  bound = function(o, S)
    if o.p > 2 then
      errors.fail("p must be at most 2, where a strongly convex regulariser costs no power of d; got %g", o.p)
    end
    local slope, range = regulariser(o.p, o.d)
    local mu = o.eps / (2 * range * o.R ^ 2)
    local bound = strongly_convex_erm({ M = o.M + mu * slope * o.R, mu = mu, eps = o.eps / 2 }, S)
    bound.exponent, bound.mu, bound.source = 2, mu, "(9) with a regulariser"
    return bound
  end,
}

define {
  name = "offline_pl",
  summary = "ERM under the Polyak-Lojasiewicz condition (12), without convexity.",
  formula = "(b + sqrt(b^2 + 4 a eps)) / (2 eps), with a = (B^2 + mu^2) S^2 / mu and b = L optimum S / mu",
  constants = "B pl_mu L optimum",
  example = "problem = em.problems.regression(), B = 1, eps = 1e-3",
  bound = function(o, S)
    local a, b = (o.B ^ 2 + o.mu ^ 2) * S ^ 2 / o.mu, o.L * o.optimum * S / o.mu
    return { n = (b + math.sqrt(b ^ 2 + 4 * a * o.eps)) / (2 * o.eps), exponent = b > 0 and 1 or 0.5, source = "(12)" }
  end,
}

define {
  name = "online_interpolation",
  summary = "SGD when one point minimises every loss.",
  formula = "(L / mu) lg(initial / eps)",
  constants = "L pl_mu initial",
  example = "problem = em.problems.regression{s = 0}, eps = 1e-9",
  bound = function(o)
    return { n = o.L / o.mu * lg(o.initial / o.eps), exponent = 0, source = "the remark after (12)" }
  end,
}

---@return number G mu^(-2/gamma) eps^-exponent
---@return number exponent
local function growth_factor(o, eps)
  local exponent = 2 * (o.gamma - 1) / o.gamma
  return o.mu ^ (-2 / o.gamma) * eps ^ -exponent, exponent
end

local function growth_erm(o, eps, diameter, S)
  local G, exponent = growth_factor(o, eps)
  return o.lambda ^ 2 * G * (o.d * lg(o.M * diameter / eps) + S), exponent
end

local GROWTH = "lambda M gamma growth_mu R d"

define {
  name = "offline_growth",
  summary = "ERM under gamma-growth: equation (15). At a unique sharp minimum it does not depend on eps.",
  formula = "lambda^2 G (d lg(M D / eps) + S), with G = mu^(-2/gamma) eps^(-2 (gamma - 1) / gamma) and D = 2 R, or "
    .. "2 (2 eps / mu)^(1/gamma) if that is less and the minimiser unique",
  constants = GROWTH,
  extra = { { "unique", types.boolean, "there is one minimiser; so by default, unless the problem has a set of them",
    optional = true } },
  example = "problem = em.problems.growth{gamma = 3}, eps = 1e-3",
  bound = function(o, S)
    local unique = o.unique or o.unique == nil and not (o.problem and o.problem.solution_set)
    local radius = math.min(o.R, unique and (2 * o.eps / o.mu) ^ (1 / o.gamma) or math.huge)
    local n, exponent = growth_erm(o, o.eps, 2 * radius, S)
    return { n = n, exponent = exponent, delta = o.eps / 2, source = "(15)" }
  end,
}

define {
  name = "online_growth",
  summary = "Restarted SGD under gamma-growth.",
  formula = "K M^2 mu^(-2/gamma) eps^(-2 (gamma - 1) / gamma) S, times lg(M R / eps) at gamma = 1",
  constants = "M gamma growth_mu R p d",
  example = "problem = em.problems.median(), eps = 1e-6",
  bound = function(o, S)
    local G, exponent = growth_factor(o, o.eps)
    local stages = o.gamma == 1 and lg(o.M * o.R / o.eps) or 1
    return { n = 2 * kappa(o.p, o.d) * o.M ^ 2 * G * S * stages, exponent = exponent, source = "the remark after (15)" }
  end,
}

define {
  name = "saddle",
  summary = "The empirical saddle point under growth in x and in y: equations (16) to (18).",
  formula = "the sum of (15) for x and for y, with D = 2 R and empirical gaps delta = eps / 4",
  constants = GROWTH,
  extra = { { "y", types.table, "the constants of y that differ from those of x, as in {d = 10}", default = {} } },
  example = "lambda = 1, M = 2, gamma = 2, mu = 1, d = 4, y = {gamma = 4}, eps = 0.01",
  split = function(o)
    o.y = setmetatable(schema.check_options({ table.unpack(constant_fields(GROWTH), 2) }, o.y), { __index = o })
    local sides = o.problem and o.problem.sides
    if sides then
      o.problem, o.y.problem = sides.x, sides.y
      fill_constants(o.y, GROWTH)
    end
  end,
  bound = function(o, S)
    local y = o.y
    local x_n, x_exponent = growth_erm(o, o.eps, 2 * o.R, S)
    local y_n, y_exponent = growth_erm(y, o.eps, 2 * y.R, S)
    return { n = x_n + y_n, exponent = math.max(x_exponent, y_exponent), delta = o.eps / 4, source = "(16) to (18)" }
  end,
}
