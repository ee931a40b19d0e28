-- How loose Tolstikhin's Theorem 1 is: the tail of the largest deviation, beside four bounds on it.
local o = em.params { objects = 400, classifiers = 200, splits = 200000 }

local x = em.linspace(-1, 1, o.objects)
local CLASSES = {
  { "Threshold rules", (em.overfit.thresholds { x = x, y = em.gt(x + 0.3 * em.rng():normal(o.objects), 0) }) },
  { "Unrelated, accurate rules", em.overfit.random { objects = o.objects, classifiers = o.classifiers, p = 0.02 } },
}
local BOUNDS = { "theorem1", "subgaussian", "bousquet", "mcdiarmid" }
local LEVEL = 0.01

print(("Z is the largest gap between risk and training error, on %d objects split in half."):format(o.objects))
local panels = {}
for i, class in ipairs(CLASSES) do
  local z = em.geomspace(0.02, 16, 400) / math.sqrt(o.objects)
  local found = em.overfit.concentration { losses = class[2], z = z, splits = o.splits }
  local tails = found.table
  local function crossing(tail)
    return z[math.min(#z, em.gt(tail, LEVEL):sum() + 1)]
  end

  local truth = crossing(tails.probability)
  local rows = { source = { "truth" }, z = { truth }, times_too_far = { 1 }, label = { "estimated" } }
  local seen = em.gt(tails.low, 0):find()
  local panel = { title = class[1], xlim = { 0, 1.2 * crossing(tails.theorem1) } }
  for j, name in ipairs(BOUNDS) do
    rows.source[j + 1], rows.z[j + 1], rows.label[j + 1] = name, crossing(tails[name]), "proven"
    rows.times_too_far[j + 1] = (rows.z[j + 1] - found.ez) / (truth - found.ez)
    panel[j] = { x = z, y = tails[name], label = name }
  end
  panel[#panel + 1] = { x = z:take(seen), y = tails.probability:take(seen), label = "truth", color = "black" }
  panels[i] = panel

  print(("\n== %s: E Z = %.4f (%.4f to %.4f) =="):format(class[1], found.ez, found.ez_low, found.ez_high))
  print(("The z that Z exceeds with probability %g, and its distance from E Z over the true one:\n"):format(LEVEL))
  print(em.frame(rows, { "source", "z", "times_too_far", "label" }))
  local held = em.gt(tails.low, tails.theorem1):sum() == 0
  print(("\nTheorem 1 %s, and %.2g would do here in place of its constant 16."):format(
    held and "held at every z" or "was violated", 16 / rows.times_too_far[2] ^ 2))
end

em.plot {
  panels = panels, columns = 2, logy = true, ylim = { 1e-4, 1.5 }, xlabel = "z", ylabel = "Pr[Z > z]",
  file = "concentration.png",
}
print "\nWrote concentration.png."
