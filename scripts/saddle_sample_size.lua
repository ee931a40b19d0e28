-- How many samples a stochastic saddle needs for a duality gap of eps, under growth of power gamma.
local o = em.params { sigma = 0.1, trials = 200 }
local P = em.problems
local panels = {}

local function measure(title, explanation, problem, online, eps)
  local study = em.scaling {
    problem = problem, methods = { online = online, offline = em.offline.erm() },
    eps = eps, sigma = o.sigma, trials = o.trials,
  }
  print(("\n== %s ==\n%s\n\n%s"):format(title, explanation, study))
  panels[#panels + 1] = study:panel { title = title }
  return study
end

measure("gamma = 2", "Both sides grow quadratically, so N should grow as 1 / eps.",
  P.saddle { gamma = 2, b = 1 }, em.online.sgd(), em.geomspace(2e-2, 5e-4, 6))

local mixed = P.saddle { gamma = { 2, 4 }, b = 0 }
measure("gamma = 2 for x, 4 for y", "The flatter side decides: the exponent should be 2 (4 - 1) / 4 = 1.5.",
  mixed, em.online.restarted(), em.geomspace(3e-2, 3e-3, 6))
for _, side in ipairs { "x", "y" } do
  local growth = em.check.growth { problem = mixed, side = side }
  print(("Side %s is found to grow as %.3g distance^%.3g."):format(side, growth.mu, growth.gamma))
end

local sharp = measure("sharp: gamma = 1",
  "The empirical saddle point is exact once the noise averages out, so its N should not depend on eps.\n"
    .. "Restarts pay a factor ln(1 / eps), which a fitted power shows as a small exponent.",
  P.saddle { gamma = 1, b = 0.5, s = 2 }, em.online.restarted(), em.geomspace(1e-2, 1e-6, 5))
local sizes = sharp.table:where(function(row) return row.method == "offline" end).n
print(sizes:min() == sizes:max() and ("Offline, N = %g at every eps."):format(sizes[1])
  or ("Offline, N ranges from %g to %g."):format(sizes:min(), sizes:max()))

measure("matrix game", "A bilinear game has no growth, and the exponent should be 2.",
  P.game(), em.online.mirror_descent(), em.geomspace(6e-2, 1.2e-2, 5))

em.plot { panels = panels, columns = 2, file = "saddle_sample_size.png" }
print "\nWrote saddle_sample_size.png."
