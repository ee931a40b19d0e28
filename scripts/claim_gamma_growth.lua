-- Equation (15): under gamma-growth N ~ eps^(-2 (gamma - 1) / gamma), and at a sharp minimum N is free of eps.
local o = em.params { gamma = { 1.25, 1.5, 2.0, 3.0, 4.0, 6.0 }, d = 8, s = 0.5, trials = 400,
  tolerance = 0.05 }
local methods = { online = em.online.restarted(), offline = em.offline.erm() }

local rows = em.sweep { grid = { gamma = o.gamma }, run = function(point)
  local problem = em.problems.growth { d = o.d, gamma = point.gamma, s = o.s }
  local result = { checked = em.check.growth { problem = problem }.gamma, theory = 2 - 2 / point.gamma }
  local study = em.learning_curve { problem = problem, methods = methods, n = em.geomspace(1024, 32768, 6),
    trials = o.trials }
  for name, fit in pairs(study.fits) do
    result[name] = fit.threshold and 0 or fit.exponent or math.huge
    result[name .. "_low"], result[name .. "_high"] = fit.low or result[name], fit.high or result[name]
  end
  return result
end }
print(("Exponents a in N ~ eps^-a, with the gamma that em.check.growth finds:\n%s\n"):format(rows:select {
  "gamma", "checked", "theory", "offline", "offline_low", "offline_high", "online", "online_low", "online_high" }))

local eps = em.geomspace(1e-2, 1e-8, 7)
local sharp = em.scaling { problem = em.problems.median { d = o.d }, methods = methods, eps = eps, trials = o.trials }
print(("%s\n"):format(sharp))

local gammas = em.linspace(1, math.max(2, rows.gamma:max()), 100)
local exponents = { { x = gammas, y = 2 - 2 / gammas, style = "dashed", color = "black", label = "2 (γ - 1) / γ" },
  title = "Exponent against growth", xlabel = "γ", ylabel = "exponent a in N ~ eps^-a" }
local sizes = { title = "A sharp minimum", xlabel = "1 / eps", ylabel = "sample size N", logx = true, logy = true }
for color, name in ipairs { "offline", "online" } do
  local outside = em.max(rows[name .. "_low"] - rows.theory, rows.theory - rows[name .. "_high"]):max()
  print(("Verdict: the %s exponents %s (15): they differ from it by up to %.2f, their intervals by up to %.2f."):format(
    name, outside <= o.tolerance and "follow" or "do NOT follow", em.abs(rows[name] - rows.theory):max(),
    math.max(outside, 0)))
  local part = sharp.table:where(function(row) return row.method == name end)
  print(("Verdict: at the sharp minimum the %s N %s: it goes from %g to %g over six digits."):format(name,
    part.low[#eps] > part.high[1] and "grows with 1 / eps" or "does not depend on eps", part.n[1], part.n[#eps]))
  exponents[color + 1] = { x = rows.gamma, y = rows[name], low = rows[name .. "_low"], high = rows[name .. "_high"],
    style = "points", color = color, label = name }
  sizes[color] = { x = 1 / eps, y = part.n, low = part.low, high = part.high, style = "linespoints", label = name }
end

local flat = em.check.growth { problem = em.problems.flat { d = 100 }, gamma = 2, mu = 0.01 }
print(("\nOne flat direction among 100 is enough to lose quadratic growth.\n%s"):format(flat))
em.plot { panels = { exponents, sizes, flat:panel { title = "One flat direction in d = 100" } }, columns = 3,
  file = "claim_gamma_growth.png" }
