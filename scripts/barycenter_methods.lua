-- Six methods for the barycenter of a finite sample: their bounds beside the work that they need.
local o = em.params { points = 16, measures = 4, tol = 2e-3 }

local METHODS = {
  { "ibp", "m n^2 / eps^2" },
  { "accelerated_ibp", "m n^2.5 / eps" },
  { "fast_ibp", "m n^(7/3) / eps^(4/3)" },
  { "mirror_prox", "m n^2.5 / eps" },
  { "dual_extrapolation", "m n^2 / eps" },
  { "stochastic", "m n^2 / eps^2" },
}

local rng, z, measures = em.rng(), em.linspace(0, 1, o.points), {}
for k = 1, o.measures do
  local mass = em.exp(-0.5 * ((z - 0.15 - 0.7 * rng:uniform()) / (0.05 + 0.1 * rng:uniform())) ^ 2) + 1e-3
  measures[k] = mass / mass:sum()
end
local exact = em.transport.barycenter { measures = measures, grid = { z } }

local columns = { method = {}, bound = {}, passes = {}, seconds = {}, value = {}, gap = {}, brackets = {} }
local curves, fewest = {}, 1
for k, entry in ipairs(METHODS) do
  local start = em.clock()
  local result = em.transport.barycenter {
    measures = measures, grid = { z }, method = entry[1], tol = o.tol, max_passes = 3e6, history = true,
  }
  local holds = result.value - result.gap <= exact.value and exact.value - exact.gap <= result.value
  local row = { method = entry[1], bound = entry[2], passes = math.ceil(result.passes), seconds = em.clock() - start,
    value = result.value, gap = result.gap, brackets = holds and "yes" or "NO" }
  for name, column in pairs(columns) do
    column[k] = row[name]
  end
  fewest = row.passes < columns.passes[fewest] and k or fewest
  curves[k] = { x = result.history.passes, y = result.history.gap, label = entry[1] }
end

print(("The barycenter of m = %d measures on n = %d points has the value %.6f."):format(
  o.measures, o.points, exact.value))
print(("Each method runs until it proves a gap of eps = %g. A pass is about m n^2 operations.\n"):format(o.tol))
print(em.frame(columns, { "method", "bound", "passes", "seconds", "value", "gap", "brackets" }))
print(("\n%s takes the fewest passes. dual_extrapolation has the best bound, and takes %.0f times as many."):format(
  columns.method[fewest], columns.passes[5] / columns.passes[fewest]))

curves[#curves + 1] = { y = o.tol, style = "dotted", color = "black" }
curves.logx, curves.logy, curves.xlabel, curves.ylabel = true, true, "passes over the costs", "proved gap"
curves.file = "barycenter_methods.png"
em.plot(curves)
print "Wrote barycenter_methods.png."
