-- # Wasserstein barycenters
-- Think of a distribution as a heap of sand. The Wasserstein distance between two heaps
-- is the least work that turns one into the other. Their barycenter is the heap that is
-- nearest to both in that sense: an average that moves mass, rather than mixes it.
--
-- Try the weight `t = 0.8`, and more blur: `reg = 0.01`.
local reg, t = 0.001, 0.5

-- ## Moving sand
-- A plan says how much goes from each place to each other. The cheapest plan is a thin
-- curve. Adding entropy, with weight `reg`, blurs it into a smooth one.
local x = em.linspace(0, 1, 60)
local function heap(center, width)
  local mass = em.exp(-((x - center) / width) ^ 2)
  return mass / mass:sum()
end
local a, b = heap(0.2, 0.06), (heap(0.65, 0.05) + heap(0.85, 0.05)) / 2
local cost = em.transport.cost { x = x }
local function panel(blur)
  local moved = em.transport.solve { a = a, b = b, cost = cost, reg = blur }
  print(("reg = %-6g costs %.5f"):format(blur, moved.cost))
  return { { z = moved.plan, x = x, y = x }, title = "reg = " .. blur }
end
em.plot { panels = { panel(0), panel(reg) }, xlabel = "to", ylabel = "from",
  colormap = "gray", xlim = { 0.5, 1 }, ylim = { 0, 0.4 } }

-- ## Two kinds of average
-- The ordinary mean leaves each heap where it is, at a lower height. The barycenter
-- lies between them, with a shape between theirs.
local function compare(share)
  local middle = em.transport.barycenter { measures = em.vstack { a, b }, cost = cost,
    weights = { 1 - share, share }, reg = reg, tol = 1e-5 }
  em.plot { { x = x, y = middle.x, label = "barycenter" },
    { x = x, y = (1 - share) * a + share * b, style = "dashed", label = "mean" },
    ylim = { 0, 0.2 }, ylabel = "mass", title = ("weight %.2f"):format(share) }
  return middle
end
print(compare(t))

-- ## Turning the weight
-- As the weight goes from one heap to the other, the mean fades across. The barycenter
-- travels, and splits on the way.
for k = 1, 11 do
  compare(k / 12)
end

-- ## Averaging shapes
-- Pictures are distributions too. Here a ring and a square, in opposite corners.
local n = 32
local side = em.linspace(0, 1, n)
local across, down = em.ones(n):outer(side), side:outer(em.ones(n))
local radius = em.sqrt((across - 0.3) ^ 2 + (down - 0.3) ^ 2)
local ring = em.lt(em.abs(radius - 0.2), 0.05)
local square = em.lt(em.max(em.abs(across - 0.75), em.abs(down - 0.75)), 0.15)
ring, square = ring / ring:sum(), square / square:sum()
local shape = em.transport.barycenter { grid = { side, side }, reg = reg, tol = 1e-4,
  measures = em.vstack { ring:reshape(), square:reshape() }, weights = { 1 - t, t } }
em.plot { panels = {
  { { z = (1 - t) * ring + t * square, style = "image" }, title = "mean" },
  { { z = shape.x:reshape(n, n), style = "image" }, title = "barycenter" } } }
