-- Localised and global bounds on the excess risk of ERM, beside its true quantile.
local o = em.params { objects = 4000, eta = 0.05, splits = 4000 }

-- Threshold rules on a line, where every tenth label is wrong. At most 4001 cuts are kept.
local function thresholds(objects, most_cuts)
  local x = em.linspace(1, objects, objects)
  local flipped = em.eq(x - 10 * em.floor(x / 10), 5)
  local cuts = em.linspace(0, objects, math.min(objects, most_cuts) + 1)
  return (em.overfit.thresholds { x = x, y = em.ne(em.gt(x, objects / 2), flipped), cuts = cuts })
end

local found = em.overfit.localize {
  losses = thresholds(o.objects, 4000), eta = o.eta, splits = o.splits, differences = { "anchored", "pairs" },
}
print(("Threshold rules on %d objects, half of them for training.\n\n%s\n"):format(o.objects, found))
print(found.bound < found.global and ("Localising takes it from %.3g to %.3g."):format(found.global, found.bound)
  or "Localising gains nothing at this size.")

local stairs = { x = {}, y = {}, label = "the iteration", color = "black" }
for i = 1, 2 * #found.path - 1 do
  stairs.x[i], stairs.y[i] = found.path[(i + 1) // 2], found.path[i // 2 + 1]
end
local levels = found.levels:slice(2)
local iteration = {
  { x = levels, y = found:limit():slice(2), label = "U(δ), " .. found.inequality },
  { x = levels, y = levels, style = "dotted", color = "gray", label = "δ" },
  stairs,
  title = ("Localisation on %d objects"):format(o.objects), xlabel = "excess risk δ", ylabel = "bound",
}

local by_size = { train = {}, global = {}, localized = {}, truth = {}, low = {}, high = {} }
for _, objects in ipairs { 200, 400, 800, 1600, 3200, 6400 } do
  local row = em.overfit.localize { losses = thresholds(objects, 3200), eta = o.eta, splits = o.splits }
  row.train, row.global, row.localized = objects // 2, row.table.global:min(), row.bound
  for name, column in pairs(by_size) do
    column[#column + 1] = row[name]
  end
end
print(("\nThe best proven bounds as the sample grows, and the estimated %g quantile:\n"):format(1 - o.eta))
print(em.frame(by_size, { "train", "global", "localized", "truth", "low", "high" }))

local growth = {
  { x = by_size.train, y = by_size.global, style = "linespoints", label = "global", color = 2 },
  { x = by_size.train, y = by_size.localized, style = "linespoints", label = "localised", color = 1 },
  { x = by_size.train, y = by_size.truth, style = "linespoints", label = "true quantile", color = 3 },
  title = "Bounds and the truth", xlabel = "training objects", ylabel = ("excess risk, %g quantile"):format(1 - o.eta),
}
em.plot { panels = { iteration, growth }, columns = 2, logx = true, logy = true, file = "localization.png" }
print "\nWrote localization.png."
