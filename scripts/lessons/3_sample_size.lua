-- # What N(ε, σ) means
-- A method sees N random samples and answers with a point. Its excess risk, the amount
-- by which that point is worse than the best, is therefore random too. N(ε, σ) is the
-- least N from which the excess is at most ε with probability 1 − σ.
--
-- Try halving `eps`, and then `sigma = 0.01`. Which costs more?
local eps, sigma = 0.01, 0.1

-- ## One sample size, many outcomes
-- Run the same method 1000 times on fresh samples, and sort the outcomes. The curve
-- gives, for each level, the share of trials that did at least that well.
local problem, method = em.problems.growth { d = 8, gamma = 2 }, em.offline.erm()
local function outcomes(n)
  local excess = em.trials { problem = problem, method = method, n = n, trials = 1000 }
  em.plot { { x = excess:sort(), y = em.linspace(0.001, 1, 1000), label = "trials" },
    { x = { eps, eps }, y = { 0, 1 }, style = "dashed", label = "ε" },
    { y = 1 - sigma, style = "dotted", label = "1 - σ" },
    logx = true, xlim = { eps / 50, eps * 50 }, legend = "outside", title = "N = " .. n,
    xlabel = "excess risk", ylabel = "share of trials" }
  print(("N = %4d: %5.1f%% of trials reach ε"):format(n, 100 * em.le(excess, eps):mean()))
end
outcomes(100)

-- ## More samples move the curve left
-- N is large enough once the curve passes above the point where the two lines cross.
for k = 0, 6 do
  outcomes(25 << k)
end

-- ## Finding N
-- `em.sample_size` searches for that crossing. It has only finitely many trials, so it
-- gives an interval. The plot shows the 1 − σ quantile of the excess falling to ε.
local found = em.sample_size { problem = problem, method = method, eps = eps, sigma = sigma }
local curve = em.learning_curve { problem = problem, methods = { erm = method },
  n = em.geomspace(25, 1600, 7), sigma = sigma }.table
em.plot { { x = curve.n, y = curve.excess, low = curve.low, high = curve.high, label = "quantile" },
  { y = eps, style = "dashed", label = "ε" },
  logx = true, logy = true, xlabel = "N", ylabel = "excess risk" }
print(found)

-- ## Accuracy is dear, confidence is cheap
-- Here N grows as 1/ε, but only as ln(1/σ). Compare making the answer a hundred times
-- better, on the left, with making failure a hundred times rarer, on the right.
local by_eps = em.scaling { problem = problem, methods = { erm = method },
  eps = em.geomspace(10 * eps, eps / 10, 5), sigma = sigma }
local by_sigma = em.scaling { problem = problem, methods = { erm = method },
  eps = eps, vary = { sigma = { 0.3, 0.1, 0.03, 0.01, 0.003 } } }.table
em.plot { panels = { by_eps:panel(),
  { { x = 1 / by_sigma.sigma, y = by_sigma.n, low = by_sigma.low, high = by_sigma.high },
    logx = true, xlabel = "1/σ", ylabel = "N" } } }
print(by_eps:summary())
