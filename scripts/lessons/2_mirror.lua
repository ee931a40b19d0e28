-- # Gradient steps against mirror steps
-- Both methods minimise a function over the ℓp ball. A gradient step moves against the
-- gradient and projects. A mirror step makes the same move in a dual space, whose
-- geometry is chosen to suit the ball.
--
-- Try `p = 1`, `p = 2` (where the two are the same) and a larger step `h`.
local p, h = 1.2, 0.2

-- ## Two paths to one corner
-- The function is linear, so its gradient g never changes. The gradient path is a
-- straight line until it meets the boundary, and then slides along it. The mirror path
-- bends, and with p < 2 it keeps closer to the axis that leads to the best corner.
local ball, g = em.ball { p = p }, em.array { -1, -0.6 }
local plain, mirror = { em.array { -0.3, -0.5 } }, { em.array { -0.3, -0.5 } }
local function trail(points, label)
  local A = em.vstack(points)
  return { x = A:col(1), y = A:col(2), style = "linespoints", label = label }
end
local edge = ball:outline()
for k = 1, 16 do
  plain[k + 1] = ball:project(plain[k] - h * g)
  mirror[k + 1] = ball:mirror_step(mirror[k], g, h)
  em.plot { trail(plain, "gradient"), trail(mirror, "mirror"),
    { x = edge.x, y = edge.y, color = "gray" },
    equal = true, legend = "outside", title = "step " .. k }
end
print("The minimum is at", ball:lmo(g))

-- ## What the mirror does
-- Evenly spaced straight lines of the dual space, carried into the ball by the mirror
-- map. These are the paths that mirror steps follow from other starts.
local figure = { em.ball { p = p }:outline(), equal = true }
for shift = -4, 4, 0.5 do
  local t = em.linspace(-8, 8, 160)
  local line = em.vstack { t, 0.6 * t + shift }:transpose()
  local A = em.ball { p = p }:mirror_map(line)
  table.insert(figure, { x = A:col(1), y = A:col(2), color = "red", width = 0.5 })
end
em.plot(figure)

-- ## Why it matters: the dimension
-- Now the gradients are noisy, and only one of d coordinates matters. Both methods get
-- 2000 draws and the step that theory prescribes. The bound for gradient steps grows as
-- d^(1/p − 1/2) when p < 2; that for mirror steps grows at most as √(ln d).
local dims = { 4, 16, 64, 256, 1024 }
local function curve(method, label)
  local excess = {}
  for i, d in ipairs(dims) do
    local problem = em.problems.rademacher { d = d, p = p, k = 1, b = 1 }
    excess[i] = em.trials { problem = problem, method = method, n = 2000, trials = 16 }:mean()
  end
  return { x = dims, y = excess, style = "linespoints", label = label }
end
em.plot { curve(em.online.sgd(), "gradient"), curve(em.online.mirror_descent(), "mirror"),
  logx = true, logy = true, xlabel = "d", ylabel = "mean excess risk" }
