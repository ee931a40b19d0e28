-- Regression under heavy-tailed noise: least squares beside Huber's loss and least absolute deviations.
local o = em.params { d = 4, df = 1.5, sigma = 0.05, most_rows = 1024 }

local truth = em.ones(o.d) / math.sqrt(o.d)
local function sample(rng)
  local a = rng:normal(o.d)
  return a, a:dot(truth) + rng:student(o.df)
end

local losses = {
  { "least squares", function(r) return r ^ 2 / 2 end },
  { "Huber", function(r) return em.where(em.le(em.abs(r), 1), r ^ 2 / 2, em.abs(r) - 0.5) end },
  { "absolute", em.abs },
}

local figure = {
  logx = true, logy = true, xlabel = "rows N", ylabel = ("squared error, %g quantile"):format(1 - o.sigma),
  title = ("Regression with Student noise, %g degrees of freedom"):format(o.df), file = "robust_regression.png",
}
local last, seed = {}, em.rng():integer(1, 1 << 30) -- one seed, so that all three see the same rows
for i, entry in ipairs(losses) do
  local name, penalty = entry[1], entry[2]
  local problem = em.problem {
    name = "regression by " .. name,
    d = o.d,
    domain = em.ball { radius = 10 },
    sample = sample,
    loss = function(x, a, b) return penalty(a:dot(x) - b) end,
    -- The three losses have different risks, so each is scored by its distance from the truth.
    risk = function(x) return (x - truth):norm() ^ 2 end,
    solution = truth,
  }
  local rows = em.learning_curve {
    problem = problem, methods = em.offline.erm { delta = 1e-5 }, n = em.geomspace(32, o.most_rows, 6),
    sigma = o.sigma, seed = seed,
  }.table
  figure[i] = { x = rows.n, y = rows.excess, low = rows.low, high = rows.high, label = name, style = "linespoints" }
  last[i] = { low = rows.low[#rows], error = rows.excess[#rows], high = rows.high[#rows] }
  print(("%-13s  squared error at N = %d: at most %.3g [%.3g, %.3g] with probability %g"):format(name, rows.n[#rows],
    last[i].error, last[i].low, last[i].high, 1 - o.sigma))
end

print(("Least squares has %.2g times Huber's error, and the intervals %s."):format(last[1].error / last[2].error,
  (last[1].low > last[2].high or last[1].high < last[2].low) and "do not overlap" or "overlap"))
em.plot(figure)
