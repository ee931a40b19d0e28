-- A class overfits little only if it is both split into levels of risk and connected.
local o = em.params { objects = 200, errors = 20, length = 128, eps = 0.05, splits = 20000 }
local overfit = em.overfit

local function chain(errors, length)
  return overfit.monotone_chain { objects = o.objects, errors = errors, length = length }
end

-- Each column moves one error to a new object, so neighbours are alike and all risks are equal.
local function sliding(length)
  return chain(o.errors, length) - chain(0, length)
end

local FAMILIES = {
  { "split, connected", function(length) return chain(o.errors, length) end },
  { "split only", function(length) return overfit.shuffle { losses = chain(o.errors, length), seed = 1 } end },
  { "connected only", sliding },
  { "neither", function(length) return overfit.shuffle { losses = sliding(length), seed = 1 } end },
}

local sizes = { o.length + 1 }
while sizes[1] > 1 do
  table.insert(sizes, 1, sizes[1] // 2)
end

local curves, final = {}, { family = {}, probability = {}, low = {}, high = {} }
for i, family in ipairs(FAMILIES) do
  local curve = { x = sizes, y = {}, low = {}, high = {}, label = family[1], style = "linespoints" }
  for j, size in ipairs(sizes) do
    local found = overfit.analyze { losses = family[2](size - 1), eps = o.eps, splits = o.splits, want = "probability" }
    curve.y[j], curve.low[j], curve.high[j] = found.probability, found.low, found.high
  end
  curves[i], final.family[i] = curve, family[1]
  final.probability[i], final.low[i], final.high[i] = curve.y[#sizes], curve.low[#sizes], curve.high[#sizes]
end
print(("How often ERM's test error exceeds its training error by %g, with %d classifiers on %d objects")
  :format(o.eps, o.length + 1, o.objects))
print(("(estimated from %d splits, with 95%% intervals):\n"):format(o.splits))
print(em.frame(final, { "family", "probability", "low", "high" }))
local both = final.high[1] < math.min(final.low[2], final.low[3])
print(both and "\nBoth matter: losing either property raises the probability."
  or "\nAt these settings the data do not show that both properties matter.")

local branch = math.min(o.length, (o.objects - o.errors) // 2)
local bounds = { classifiers = {}, exact = {}, sc = {}, union = {}, vc = {} }
for _, size in ipairs(sizes) do
  if size - 1 <= branch then
    local losses = overfit.unimodal_chain { objects = o.objects, errors = o.errors, length = size - 1 }
    local found = overfit.bounds { losses = losses, eps = o.eps }
    found.classifiers, found.exact = losses.cols, overfit.closed_form {
      family = "unimodal_chain", objects = o.objects, errors = o.errors, length = size - 1, eps = o.eps,
    }
    for name, column in pairs(bounds) do
      column[#column + 1] = found[name]
    end
  end
end
print "\nA unimodal chain: the exact probability and three proven bounds. Only sc uses both properties.\n"
print(em.frame(bounds, { "classifiers", "exact", "sc", "union", "vc" }))

curves.title, curves.ylim = "Four classes of the same size", { 0, 1.02 }
local against = { title = "Bounds on a unimodal chain", logy = true }
for i, name in ipairs { "vc", "union", "sc", "exact" } do
  local label = ({ vc = "VC", sc = "splitting-connectivity" })[name] or name
  against[i] = { x = bounds.classifiers, y = bounds[name], label = label, style = "linespoints", color = 3 + i }
end
em.plot {
  panels = { curves, against }, columns = 2, logx = true, xlabel = "classifiers", ylabel = "probability of overfitting",
  file = "splitting.png",
}
print "\nWrote splitting.png."
