-- The smallest ball round a cloud of points, as the least maximum of squared distances.
local o = em.params { points = 200 }
local cloud = em.rng(1):normal(o.points, 2):dot { { 1, 0.3 }, { 0, 0.7 } }
local u, v = cloud:col(1), cloud:col(2)

local ball = em.saddle.minimize_max {
  f = function(x) return (u - x[1]) ^ 2 + (v - x[2]) ^ 2 end,
  domain = em.box { lower = { u:min(), v:min() }, upper = { u:max(), v:max() } },
  history = true,
}
local radius, least = math.sqrt(ball.value), math.sqrt(math.max(ball.value - ball.gap, 0))

-- The weights y are the proof: they rest on the points that touch the ball.
local touching = em.frame { u = u, v = v, weight = ball.y }:where(function(row) return row.weight > 1e-4 end)
print(("The ball about (%.6f, %.6f) of radius %.8f holds all %d points."):format(ball.x[1], ball.x[2], radius, #u))
print(("No ball of radius below %.8f does, as the weights on these %d points prove:\n"):format(least, #touching))
print(touching)

local circle = em.ball():outline()
em.plot {
  panels = {
    {
      { x = u, y = v, style = "points", color = "gray", width = 0.6 },
      { x = radius * circle.x + ball.x[1], y = radius * circle.y + ball.x[2], color = 1 },
      { x = touching.u, y = touching.v, style = "points", color = 2, width = 1.5, label = "points with weight" },
      { x = { ball.x[1] }, y = { ball.x[2] }, style = "points", color = 1, width = 1.5, label = "centre" },
      title = "smallest enclosing ball", equal = true,
    },
    {
      { x = ball.history.passes, y = ball.history.gap },
      title = "certificate", xlabel = "evaluations", ylabel = "gap in the squared radius", logy = true,
    },
  },
  columns = 2, file = "enclosing_ball.png",
}
print "\nWrote enclosing_ball.png."
