-- What the ERM specs share: the reference cases, and an objective that owes nothing to the solver.
local em = require "ermine"
local support = require "support"

local erm = {}

erm.METHODS = { "sgd", "svrg", "saga", "katyusha", "sdca", "apcg", "spdc" }
erm.LOSSES = { "squared", "huber", "absolute", "quantile", "hinge", "squared_hinge", "smoothed_hinge", "logistic" }
erm.CLASSIFIES = { hinge = true, squared_hinge = true, smoothed_hinge = true, logistic = true }

-- A copy of `base` with the entries of `changes`.
function erm.with(base, changes)
  local copy = {}
  for _, source in ipairs { base, changes or {} } do
    for key, value in pairs(source) do
      copy[key] = value
    end
  end
  return copy
end

-- The cases of the named files that state a problem, as a list and by name.
function erm.cases(...)
  local all = {}
  for _, file in ipairs { ... } do
    for _, case in ipairs(support.reference("erm/" .. file)) do
      all[#all + 1], all[case.name] = case.loss and case, case
    end
  end
  return all
end

function erm.options(case, sparse, changes)
  return erm.with({
    X = sparse and em.sparse { dense = case.X } or case.X, y = case.y, weights = case.w, intercept = case.intercept,
    loss = case.loss, delta = case.delta, tau = case.tau, gamma = case.gamma,
    l1 = case.l1, l2 = case.l2, domain = case.ball and em.ball(case.ball),
  }, changes)
end

-- Each sample's loss, from the textbook formulas.
function erm.losses(o, z, y)
  local e, m = z - y, em.max(1 - y * z, 0)
  local function huber(size, bend)
    return em.where(em.gt(size, bend), bend * (size - bend / 2), size * size / 2)
  end
  local tau, gamma = o.tau or 0.5, o.gamma or 1
  return ({
    squared = function() return e * e / 2 end,
    huber = function() return huber(em.abs(e), o.delta or 1) end,
    absolute = function() return em.abs(e) end,
    quantile = function() return em.max(-tau * e, (1 - tau) * e) end,
    hinge = function() return m end,
    squared_hinge = function() return m * m end,
    smoothed_hinge = function() return huber(m, gamma) / gamma end,
    logistic = function() return em.softplus(-y * z) end,
  })[o.loss or "squared"]()
end

function erm.objective(o, x, b)
  local X, y = o.X.rows and o.X or em.array(o.X), em.array(o.y)
  local w = o.weights and em.array(o.weights) or em.ones(#y)
  return erm.losses(o, X:dot(x) + b, y):dot(w) / w:sum() + (o.l1 or 0) * x:norm(1) + (o.l2 or 0) / 2 * x:dot(x)
end

-- Noisy data from a linear model; with `density`, a sparse X.
function erm.data(seed, n, d, loss, density)
  local rng = em.rng(seed)
  local X = rng:normal(n, d)
  X = density and em.sparse { dense = X * em.gt(density, rng:uniform(n, d)) } or X
  local z = X:dot(rng:normal(d) * em.gt(21, em.ones(d):cumsum()))
  local y = z / z:norm() * math.sqrt(n) + rng:normal(n) + 0.3
  return { X = X, y = erm.CLASSIFIES[loss] and 2 * em.gt(y, 0) - 1 or y, loss = loss }
end

return erm
