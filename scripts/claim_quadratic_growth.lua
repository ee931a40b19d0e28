-- Equations (10), (11): quadratic growth can replace strong convexity, and small noise gives faster rates.
local o = em.params { d = 16, k = 8, s = 0.5, trials = 400, tolerance = 0.1 }
local methods = { online = em.online.sgd(), offline = em.offline.erm() }

local function regression(s)
  return em.problems.regression { d = o.d, k = o.k, s = s }
end

local function verdict(what, measured, theory)
  local close = measured and math.abs(measured / theory - 1) <= o.tolerance
  print(("Verdict: %s is %.2f, %s %g%% of the paper's %g."):format(what, measured or math.huge,
    close and "within" or "NOT within", 100 * o.tolerance, theory))
end

local growth = em.check.growth { problem = regression(o.s) }
print(em.check.strong_convexity { problem = regression(o.s) })
print(growth)
local noisy = em.learning_curve { problem = regression(o.s), methods = methods, trials = o.trials,
  n = em.geomspace(32 * o.k, 1024 * o.k, 6) }
print(("\n%s\n"):format(noisy))

-- The over-parametrised regime: the least risk s^2 / 2 is of order 1 / N.
local tied = em.sweep { grid = { n = em.floor(em.geomspace(256 * o.k, 4096 * o.k, 5)) }, run = function(point)
  local row = em.learning_curve { problem = regression(point.n ^ -0.5), methods = methods.offline, n = point.n,
    trials = o.trials }.table[1]
  return { excess = row.excess, low = row.low, high = row.high }
end }
local centred = em.log(tied.n) - em.log(tied.n):mean()
local tied_exponent = -centred:dot(centred) / centred:dot(em.log(tied.excess))
print(("ERM with least risk 1 / (2 N):\n%s\n"):format(tied:select { "n", "excess", "low", "high" }))

-- Interpolation: with no noise, N should rise by equal steps for each digit of eps.
local eps = em.geomspace(1e-3, 1e-11, 5)
local exact = em.scaling { problem = regression(0), methods = methods, eps = eps, trials = o.trials }
print(("%s\n"):format(exact))
local online = exact.table:where(function(row) return row.method == "online" end).n
local offline = exact.table:where(function(row) return row.method == "offline" end).n

verdict("(11): the power of growth", growth.gamma, 2)
verdict("the online exponent", noisy.fits.online.exponent, 1)
verdict("the offline exponent", noisy.fits.offline.exponent, 1)
verdict("the offline exponent with least risk ~ 1 / N", tied_exponent, 0.5)
verdict("with no noise, SGD's draws for the last four digits over those for the first four",
  (online[5] - online[3]) / (online[3] - online[1]), 1)
print(("Verdict: with no noise, ERM needs %s, for k = %d unknowns."):format(offline:min() == offline:max()
  and ("N = %g at every eps"):format(offline[1]) or ("N = %g to %g"):format(offline:min(), offline:max()), o.k))

em.plot { file = "claim_quadratic_growth.png", panels = {
  noisy:panel { { x = tied.n, y = tied.excess, low = tied.low, high = tied.high, style = "linespoints", color = 3,
    label = ("offline, min F ~ 1/N: %.2f (theory 0.5)"):format(tied_exponent) }, title = "Quadratic growth" },
  {
    { x = 1 / eps, y = offline, style = "linespoints", label = "offline" },
    { x = 1 / eps, y = online, style = "linespoints", label = "online" },
    title = "No noise", xlabel = "1 / eps", ylabel = "sample size N", logx = true,
  },
} }
