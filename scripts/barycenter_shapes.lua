-- The Wasserstein barycenter moves shapes, where the plain average only overlays them.
local o = em.params { side = 96, reg = 2e-4 }

local z = em.linspace(0, 1, 200)
local function bump(center, width)
  local mass = em.exp(-0.5 * ((z - center) / width) ^ 2)
  return mass / mass:sum()
end
local function spread(mass)
  return math.sqrt(mass:dot((z - mass:dot(z)) ^ 2))
end

local left, right = bump(0.2, 0.03), bump(0.75, 0.06)
local average = (left + right) / 2
-- The exact barycenter of binned measures is jagged; this reg blurs it by about one cell.
local middle = em.transport.barycenter { measures = { left, right }, grid = { z }, reg = 5e-5 }.x
print(("On a line, two bumps have standard deviations %.4f and %.4f."):format(spread(left), spread(right)))
print(("Their barycenter has %.4f, where theory gives their mean, %.4f. The plain average has %.4f."):format(
  spread(middle), (spread(left) + spread(right)) / 2, spread(average)))
em.plot {
  { x = z, y = left, color = "gray", style = "area", label = "the two measures" },
  { x = z, y = right, color = "gray", style = "area" },
  { x = z, y = average, color = "red", style = "dashed", label = "plain average" },
  { x = z, y = middle, color = "blue", label = "barycenter" },
  xlabel = "position", ylabel = "mass", file = "barycenter_line.png",
}

local axis, ones = em.linspace(0, 1, o.side), em.ones(o.side)
local down, across = axis:outer(ones), ones:outer(axis)
local radius = em.sqrt((down - 0.35) ^ 2 + (across - 0.3) ^ 2)
local ring = em.lt(em.abs(radius - 0.2), 0.045)
local u, v = em.abs(down - 0.65), em.abs(across - 0.68)
local cross = em.lt(em.max(u, v), 0.27) * em.lt(em.min(u, v), 0.06)
ring, cross = ring / ring:sum(), cross / cross:sum()

local panels, shares = {}, { 0, 0.25, 0.5, 0.75, 1 }
print(("\nFrom a ring to a cross on %d by %d pixels, with reg = %g:"):format(o.side, o.side, o.reg))
for k, share in ipairs(shares) do
  local result = em.transport.barycenter {
    measures = { ring, cross }, weights = { 1 - share, share }, grid = { axis, axis }, reg = o.reg, tol = 1e-4,
  }
  print(("  weight %.2f on the cross: cost %.5f, gap %.1e, %d iterations"):format(
    share, result.cost, result.gap, result.iterations))
  panels[k] = { { z = result.x:reshape(o.side, o.side), style = "image" }, title = ("barycenter, %g"):format(share) }
  local overlay = (1 - share) * ring + share * cross
  panels[#shares + k] = { { z = overlay, style = "image" }, title = ("average, %g"):format(share) }
end
em.plot { panels = panels, columns = #shares, size = { 1500, 680 }, file = "barycenter_shapes.png" }
print "\nWrote barycenter_line.png and barycenter_shapes.png."
