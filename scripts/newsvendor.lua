-- The newsvendor: how many days of demand fix the order to within eps of the best profit?
local o = em.params { price = 4.0, cost = 1.0, demand = 100.0, trials = 400 }
assert(o.price > o.cost and o.cost > 0 and o.demand > 0, "give price > cost > 0, and demand > 0")

-- The best order is the quantile of demand at the critical ratio.
local ratio = 1 - o.cost / o.price
local best = -o.demand * math.log(1 - ratio)
local newsvendor = em.problem {
  name = "the newsvendor",
  d = 1,
  domain = em.box { lower = 0, upper = 3 * best },
  sample = function(rng) return o.demand * rng:exponential() end,
  loss = function(x, demand) return o.cost * x[1] - o.price * em.min(x[1], demand) end,
  risk = function(x) return o.cost * x[1] - o.price * o.demand * (1 - em.exp(-x[1] / o.demand)) end,
}
local profit = -newsvendor.optimum
print(("Ordering %.1f, the %.3g quantile of demand, earns %.2f a day."):format(best, ratio, profit))
print(("ERM on 10000 days orders %.1f.\n"):format(
  em.run { problem = newsvendor, method = em.offline.erm(), n = 10000 }.x[1]))

local eps = profit * em.geomspace(2e-2, 1e-3, 5)
local study = em.scaling {
  problem = newsvendor, methods = { ERM = em.offline.erm(), SGD = em.online.sgd() }, eps = eps, trials = o.trials,
}
print(study)

-- A sample quantile is nearly normal, so the excess is nearly a multiple of a chi-square variable.
local CHI_SQUARE_90 = 2.7055
local predicted = CHI_SQUARE_90 * o.price * ratio * o.demand / (2 * eps)
local erm = study.table:where(function(row) return row.method == "ERM" end)
print(("\nThe normal approximation gives N = %.0f at the smallest eps; it lies inside %d of ERM's %d intervals.")
  :format(predicted[#eps], (em.le(erm.low, predicted) * em.le(predicted, erm.high)):sum(), #eps))
study:plot {
  { x = 1 / eps, y = predicted, style = "dotted", color = "black", label = "normal approximation" },
  title = "Days of demand for a profit within eps of the best, 9 times in 10", file = "newsvendor.png",
}
