-- # ℓp balls and projection
-- A constraint ‖x‖_p ≤ 1 says how large x may be, and p says how size is measured.
-- Methods stay inside such a ball by projecting: they go to its nearest point.
--
-- Try `p = 1`, `p = 4` and `p = math.huge`.
local p = 1.5

-- ## The shape of a ball
-- With p = 1 the ball is a diamond, whose corners lie on the axes. As p grows it swells,
-- through the round ball at p = 2, towards a square.
local function outline(q, style)
  local edge = em.ball { p = q }:outline()
  return { x = edge.x, y = edge.y, style = style, label = "p = " .. q }
end
em.plot { outline(1, "dotted"), outline(2, "dashed"), outline(p),
  equal = true, legend = "outside" }

-- ## Projection
-- Each arrow leads from a point outside to the nearest point of the ball, in the
-- ordinary Euclidean distance. Watch where the arrows crowd together: a corner is
-- the nearest point for a whole cone of the plane.
local angle = em.linspace(0, 2 * math.pi, 25)
local from = 1.8 * em.vstack { em.cos(angle), em.sin(angle) }:transpose()
local move = em.ball { p = p }:project(from) - from
em.plot { outline(p), equal = true, legend = false,
  { x = from:col(1), y = from:col(2), dx = move:col(1), dy = move:col(2) } }

-- ## Corners make zeros
-- Project one point with 30 coordinates. The ℓ1 ball subtracts the same amount from
-- every size and so sets most to exactly 0: this is why the lasso selects features.
-- For any p > 1 small coordinates shrink, but survive.
local y = em.rng(1):normal(30)
local sharp, x = em.ball { p = 1 }:project(y), em.ball { p = p }:project(y)
em.plot { { x = y, y = sharp, style = "points", label = "p = 1" },
  { x = y, y = x, style = "points", label = "p = " .. p },
  xlabel = "coordinate before", ylabel = "after projection" }
print(("Exact zeros: %d of 30 for p = 1, and %d for p = %g.")
  :format(em.eq(sharp, 0):sum(), em.eq(x, 0):sum(), p))

-- ## High dimensions pull the balls apart
-- In the plane the balls look alike. Along the diagonal in d dimensions, the ball
-- reaches d^(1/2 − 1/p) from the origin. A method that sees only Euclidean distance
-- pays for that mismatch; the lesson `mirror` shows one that does not.
local dims, reach = { 2, 8, 32, 128, 512, 2048 }, {}
for i, d in ipairs(dims) do
  reach[i] = em.ball { p = p }:lmo(-em.ones(d)):norm(2)
end
em.plot { { x = dims, y = reach, style = "points", label = "measured" },
  { x = dims, y = em.array(dims) ^ (1 / 2 - 1 / p), label = "d^(1/2 - 1/p)" },
  logx = true, logy = true, xlabel = "d", ylabel = "reach along the diagonal" }
