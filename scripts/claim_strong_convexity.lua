-- Equations (8), (9), Theorem 1: strong convexity gives N ~ 1/eps, if ERM is solved to delta ~ eps^2.
local o = em.params { p = 1.5, d = 16, mu = 1.0, s = 0.5, hidden_d = 4096, trials = 400, tolerance = 0.1 }

local problem = em.problems.strong { d = o.d, p = o.p, mu = o.mu, s = o.s }
print(em.check.strong_convexity { problem = problem, of = "loss", constant = o.mu })
local study = em.learning_curve { problem = problem, n = em.geomspace(64, 4096, 7), trials = o.trials,
  methods = { online = em.online.mirror_descent(), offline = em.offline.erm() } }
print(("\n%s\n"):format(study))

-- So few draws leave a coordinate unseen, along which the sample's loss is only quadratic.
local nonsmooth = em.problems.hidden_max { d = o.hidden_d, mu = o.mu }
local n = math.max(1, math.log(o.hidden_d, 2) // 1 - 4)
local rows = em.sweep { grid = { delta = em.geomspace(1e-8, 1e-3, 6) }, run = function(point)
  local method = em.offline.erm { delta = point.delta }
  local row = em.learning_curve { problem = nonsmooth, methods = method, n = n }.table[1]
  return { excess = row.excess, low = row.low, high = row.high }
end }
local centred = em.log(rows.delta) - em.log(rows.delta):mean()
local slope = centred:dot(em.log(rows.excess)) / centred:dot(centred)
print(("The worst delta-solution of ERM on %s, N = %d:\n%s\n"):format(nonsmooth.name, n,
  rows:select { "delta", "excess", "low", "high" }))

local function verdict(what, measured, theory)
  local close = measured and math.abs(measured / theory - 1) <= o.tolerance
  print(("Verdict: %s is %.2f, %s %g%% of the paper's %g."):format(what, measured or math.huge,
    close and "within" or "NOT within", 100 * o.tolerance, theory))
end
verdict("(8): the online exponent", study.fits.online.exponent, 1)
verdict("(9): the offline exponent", study.fits.offline.exponent, 1)
verdict("Theorem 1: the power of eps that delta must be", 1 / slope, 2)

em.plot { file = "claim_strong_convexity.png", panels = {
  study:panel { title = ("Strongly convex in the %g-norm"):format(o.p) },
  {
    { x = rows.delta, y = rows.excess, low = rows.low, high = rows.high, style = "linespoints",
      label = ("measured: delta^%.2f"):format(slope) },
    { x = rows.delta, y = nonsmooth.constants.M * em.sqrt(rows.delta / o.mu), style = "dashed", color = 1,
      label = "Theorem 1: M sqrt(delta / mu)" },
    { x = rows.delta, y = rows.delta, style = "dotted", color = "gray", label = "excess = delta" },
    title = "The cost of inexact ERM", xlabel = "ERM's accuracy delta", ylabel = "excess risk",
    logx = true, logy = true,
  },
} }
