-- Equation (12): the Polyak-Lojasiewicz condition gives N ~ 1/eps without convexity.
local o = em.params { d = 8, s = 0.5, trials = 400, tolerance = 0.1 }
local problem = em.problems.pl_sine { d = o.d, s = o.s }

local convexity, pl = em.check.convexity { problem = problem }, em.check.pl { problem = problem }
print(convexity)
print(pl)
print(em.check.smoothness { problem = problem })
print(em.check.bernstein { problem = problem })
local study = em.learning_curve { problem = problem, n = em.geomspace(512, 16384, 6), trials = o.trials,
  methods = { online = em.online.sgd(), offline = em.offline.erm() } }
print(("\n%s\n"):format(study))

print(("Verdict: the risk is %s (least curvature %.3g), and the least PL ratio found is %.5g."):format(
  convexity.holds and "not shown to be nonconvex" or "not convex", convexity.constant, pl.constant))
for _, name in ipairs(study.names) do
  local exponent = study.fits[name].exponent or math.huge
  print(("Verdict: the %s exponent is %.2f, %s %g%% of 1."):format(name, exponent,
    math.abs(exponent - 1) <= o.tolerance and "within" or "NOT within", 100 * o.tolerance))
end

local line = em.problems.pl_sine { d = 1 }
local along = em.sweep { grid = { x = em.linspace(-3, 3, 240) }, run = function(point)
  local x = { point.x }
  return { excess = line:excess(x), bound = line:risk_gradient(x)[1] ^ 2 / (2 * pl.constant) }
end }
em.plot { file = "claim_pl.png", panels = {
  {
    { x = along.x, y = along.excess, label = "excess" },
    { x = along.x, y = along.bound, style = "dashed", label = ("F'² / (2 mu), mu = %.4g"):format(pl.constant) },
    title = "PL along one coordinate", xlabel = "x", ylabel = "risk", ylim = { -4, 16 }, legend = "bottom right",
  },
  study:panel { title = "Rates without convexity" },
} }
