-- How many measures a population barycenter needs: stochastic approximation against the sample average.
local o = em.params { trials = 40, sigma = 0.1, step_scale = 10.0 }
local normals = em.problems.barycenter()

local function kernel(oracle, n)
  return em.transport.population {
    sample = function() return oracle:draw() end,
    grid = { normals.points }, n = n, method = "kernel", step_scale = o.step_scale, validation = 0,
  }.x
end

local bold, average = em.online.mirror_descent { step_scale = o.step_scale }, em.offline.erm()
local curve = em.learning_curve {
  problem = normals, n = { 30, 60, 125, 250, 500, 1000 }, sigma = o.sigma, trials = o.trials,
  methods = {
    ["SA, safe step"] = em.online.mirror_descent(),
    [("SA, step x %g"):format(o.step_scale)] = bold,
    [("kernel SA, step x %g"):format(o.step_scale)] = kernel,
    SAA = average,
  },
}
print "Each draw is a normal law with a random mean and spread, so the true barycenter is known."
print "SA steps once for each draw, by mirror descent. SAA takes the exact barycenter of the whole sample.\n"
print(curve)

local study = em.scaling {
  problem = normals, methods = { SA = bold, SAA = average }, eps = em.geomspace(0.1, 0.0125, 4), max_n = 2048,
  sigma = o.sigma, trials = 2 * o.trials,
}
print(("\nThe draws needed for an excess of eps, with SA at step x %g:\n\n%s"):format(o.step_scale, study))

local needed = {}
for _, row in ipairs(study.table) do
  needed[row.method] = math.max(needed[row.method] or 0, row.n)
end
print(("\nAt the least eps, SA needs %.3g times the draws of SAA, but it stores none of them."):format(
  needed.SA / needed.SAA))

em.plot {
  panels = { curve:panel { title = "excess after N draws" }, study:panel { title = "draws for an excess of ε" } },
  columns = 2, file = "barycenter_sample_size.png",
}
print "Wrote barycenter_sample_size.png."
