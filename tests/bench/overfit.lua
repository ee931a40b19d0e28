-- The probability of overfitting, the full analysis and the localised bound, from a float64 matrix.
local em = require "ermine"

local overfit = em.overfit

-- Noisy copies of one hyperplane, on ten features with noisy labels.
local function hyperplanes(objects, classifiers)
  local rng = em.rng(objects)
  local X = rng:normal(objects, 10)
  local y = em.gt(X:col(1) + 0.7 * rng:normal(objects), 0):reshape(objects, 1)
  local weights = 0.3 * rng:normal(2 * classifiers, 10) + em.eye(10)[1]
  local losses = overfit.distinct { losses = em.ne(em.gt(X:dot(weights:transpose()), 0), y) }
  return losses:transpose():slice(1, classifiers):transpose()
end

local function thresholds(objects)
  local x, rng = em.linspace(-1, 1, objects), em.rng(1)
  return (overfit.thresholds { x = x, y = em.ne(em.gt(x, 0), rng:bernoulli(0.1, objects)) })
end

local function within_noise(ours, theirs, inputs)
  return math.abs(ours - theirs) <= (inputs.splits > 0 and 3 / math.sqrt(inputs.splits) or 1e-12)
end

local function probability(name, task, target, make, eps, splits)
  return {
    name = name,
    task = task,
    target = target,
    inputs = function()
      local losses = make()
      return { losses = losses, train = losses.rows // 2, eps = eps, splits = splits }
    end,
    run = function(o)
      return overfit.analyze {
        losses = o.losses, train = o.train, eps = o.eps, splits = o.splits > 0 and o.splits or nil,
        want = "probability",
      }.probability
    end,
    agree = within_noise,
  }
end

local function full(name, make)
  return {
    name = name,
    task = "full",
    inputs = function() return { losses = make(), train = 2000, eps = 0.01, splits = 4000 } end,
    run = function(o) return overfit.analyze(o) end,
    score = function(r)
      return { r.probability / 4, 10 * r.ez, 10 * r.phi:mean(), 10 * r.psi:mean(), r.diam2:mean(), r.sigma2 }
    end,
    tolerance = 0.02,
  }
end

return {
  probability("mc_small", "binary", 2, function() return hyperplanes(200, 10000) end, 0.05, 10000),
  probability("mc_large", "binary", 2, function() return hyperplanes(2000, 10000) end, 0.01, 2000),
  probability("exact", "exact", 3, function() return hyperplanes(24, 200) end, 0.25, 0),
  probability("mc_unrelated", "binary", 2, function() return em.rng(1):bernoulli(0.5, 1000, 2000) end, 0.1, 10000),
  probability("mc_few_columns", "binary", 2, function() return hyperplanes(500, 30) end, 0.02, 50000),
  probability("mc_real", "real", 2, function() return em.rng(1):uniform(1000, 1000) end, 0.06, 10000),
  probability("mc_real_few_columns", "real", 2, function() return em.rng(1):uniform(20000, 12) end, 0.007, 2000),
  full("full_thresholds", function() return thresholds(4000) end),
  full("full_hyperplanes", function() return hyperplanes(4000, 4000) end),
  {
    name = "localized",
    inputs = function() return { losses = thresholds(4000), train = 2000, eta = 0.05, splits = 4000 } end,
    run = function(o) return overfit.localize(o).bound end,
    tolerance = 0.1,
  },
}
