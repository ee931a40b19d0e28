-- # Duality in empirical risk minimisation
-- How can a solver know that it is done, if it does not know the optimum? The primal
-- P(x) is a mean loss plus a penalty. Its dual D(u) has one variable for each sample,
-- and D(u) ≤ P(x) for every u and x. So P(x) − D(u) is a proof of how good x is.
--
-- Try `l2 = 0.001`, and `loss = "hinge"`.
local l2, loss = 0.01, "logistic"

-- ## A loss is the top of its tangents
-- A convex loss is the maximum of lines, one for each slope u. Choosing one line for
-- each sample, in place of its loss, can only lower the objective; minimising that
-- easier objective over x gives D(u).
local one = em.erm.problem { X = { { 1 }, { -1 } }, y = { 1, -1 }, loss = loss }
local function value(z) return one:primal { z } end
local z, curve = em.linspace(-3, 3, 61), {}
for i = 1, #z do
  curve[i] = value(z[i])
end
local figure = { { x = z, y = curve, width = 2, label = loss .. " loss" },
  xlabel = "margin", ylabel = "loss", ylim = { -0.5, 3.5 } }
for _, at in ipairs { -2, -0.5, 0.5, 2 } do
  local slope = one:slopes { at }[1]
  table.insert(figure, { x = z, y = value(at) + slope * (z - at), color = "gray", width = 0.6 })
end
em.plot(figure)

-- ## The optimum is trapped
-- Classify tumours from 30 measurements with SDCA, which climbs the dual. After every
-- pass the optimum lies between the two curves.
local X, y = em.data("breast_cancer"):split("diagnosis", { standardize = true })
local function fit(method, passes)
  return em.erm.solve { X = X, y = y, loss = loss, l2 = l2, method = method,
    max_passes = passes, history = true }
end
local early = fit("sdca", 12).history
em.plot { { x = early.passes, y = early.value, style = "linespoints", label = "primal P(x)" },
  { x = early.passes, y = early.value - early.gap, style = "linespoints", label = "dual D(u)" },
  xlabel = "passes over the data", ylabel = "objective" }

-- ## The gap bounds the true error
-- Solve the problem very well, to learn the optimum. The gap, which SDCA knew all along,
-- stays above the true error, which it did not know.
local best = em.erm.solve { X = X, y = y, loss = loss, l2 = l2, tol = 1e-12 }
local run = fit("sdca", 40).history
local true_error = em.max(run.value - best.value, 1e-14)
em.plot { { x = run.passes, y = run.gap, label = "gap" },
  { x = run.passes, y = true_error, label = "true error" },
  logy = true, xlabel = "passes over the data" }
print(best)

-- ## What the dual variables mean
-- At the optimum, u is the slope of the loss at each sample's margin: how hard that
-- sample pulls on the model. Those classified with room to spare hardly pull at all.
local model = em.erm.solve { X = X, y = y, loss = loss, l2 = l2 }
local pull = em.abs(model.dual)
em.plot { { x = y * model:predict(X), y = pull, style = "points" },
  xlabel = "margin", ylabel = "|u|" }
print(("%d of %d samples have |u| > 0.1."):format(em.gt(pull, 0.1):sum(), #y))
