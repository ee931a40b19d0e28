-- # γ-growth
-- A risk has γ-growth if it rises at least as fast as μ · distance^γ away from its
-- minimiser. Strong convexity is the case γ = 2. The sharper the minimum, the fewer
-- samples are needed: N grows as ε^−a with a = 2(γ − 1)/γ, always below the 2 that
-- holds for a convex risk in general.
--
-- Try any `gamma` above 1, such as `gamma = 1.5` and `gamma = 4`.
local gamma = 3.0

-- ## Sharp and flat minima
-- Noise tilts the risk, here by the same slope for both curves. A tilt moves a flat
-- minimum much further than a sharp one.
local x, tilt = em.linspace(-1, 1, 201), 0.2
local function tilted(power, color)
  local y = em.abs(x) ^ power - tilt * x
  print(("γ = %g: the minimum moves from 0 to %.2f"):format(power, x[y:argmin()]))
  return { x = x, y = y, color = color, label = "γ = " .. power }
end
em.plot { tilted(1.2, "red"), tilted(gamma, "blue"), xlabel = "x", ylabel = "tilted risk" }

-- ## The exponent, measured
-- N samples leave a tilt of about 1/√N, which costs an excess of tilt^(γ/(γ − 1)).
-- Set that equal to ε and solve for N. Restarted SGD is built to reach the same rate.
local function measure(power, methods)
  assert(power > 1, "this reasoning needs gamma > 1")
  local function excess_at(n) return (2 / n ^ 0.5) ^ (power / (power - 1)) end
  return em.scaling { problem = em.problems.growth { d = 8, gamma = power }, methods = methods,
    eps = em.geomspace(excess_at(100), excess_at(3000), 5) }
end
local study = measure(gamma, { online = em.online.restarted(), offline = em.offline.erm() })
study:plot()
print(study:summary())

-- ## All γ at once
-- Each point is a whole study of ERM. The curve is the formula, with nothing fitted.
local powers, a, low, high = { 1.25, 1.5, 2, 3, 4, 6 }, {}, {}, {}
for i, power in ipairs(powers) do
  local fit = measure(power, { offline = em.offline.erm() }).fits.offline
  a[i], low[i], high[i] = fit.exponent, fit.low, fit.high
end
local line = em.linspace(1, 6.5, 100)
em.plot { { x = powers, y = a, low = low, high = high, style = "points", label = "measured" },
  { x = line, y = 2 * (line - 1) / line, label = "2(γ - 1)/γ" },
  xlabel = "γ", ylabel = "exponent a" }
