-- The named ERM methods' duality gap against passes, in each of the four cases.
local o = em.params { passes = 300, l2_logistic = 1e-5, l2_hinge = 1e-3, l1 = 1e-2 }
local X, y = em.data("breast_cancer"):split("diagnosis", { standardize = true })
X = X / X:norm(2, 2):outer(em.ones(X.cols)) -- the theory's rows have unit length

local METHODS, TOL = { "sgd", "svrg", "saga", "sdca", "apcg", "spdc", "katyusha" }, 1e-10
local CASES = {
  { loss = "logistic", l2 = o.l2_logistic, title = "1: smooth, strongly convex" },
  { loss = "hinge", l2 = o.l2_hinge, title = "2: not smooth, strongly convex" },
  { loss = "logistic", l1 = o.l1, title = "3: smooth, not strongly convex" },
  { loss = "hinge", l1 = o.l1, title = "4: neither" },
}

local panels = {}
for k, case in ipairs(CASES) do
  local panel, gaps, passes = { title = ("Case %s (%s)"):format(case.title, case.loss) }, {}, {}
  for m, method in ipairs(METHODS) do
    local fit = em.erm.solve {
      X = X, y = y, loss = case.loss, l1 = case.l1, l2 = case.l2,
      method = method, max_passes = o.passes, tol = TOL, history = true,
    }
    local relative = em.max(fit.history.gap / fit.history.value, TOL)
    panel[m] = { x = fit.history.passes, y = relative, label = k == 3 and method or nil }
    gaps[m], passes[m] = relative[#relative], fit.passes
  end
  panels[k] = panel
  local race = em.frame({ method = METHODS, gap = gaps, passes = passes }, { "method", "gap", "passes" })
  race = race:sort { "gap", "passes" }
  print(("\n== %s ==\nThe relative gap at %d passes, or on reaching %g:\n%s"):format(panel.title, o.passes, TOL, race))
  print(("Best here: %s.\nThe worst-case rule picks %s"):format(
    race.method[1], em.erm.select { X = X, y = y, loss = case.loss, l1 = case.l1, l2 = case.l2 }))
end

em.plot {
  panels = panels, columns = 2, logy = true, xlabel = "passes", ylabel = "gap / value", file = "erm_methods.png",
}
print "\nWrote erm_methods.png."
