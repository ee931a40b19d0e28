-- Why simultaneous gradient steps circle on rock-paper-scissors, while mirror prox converges.
local o = em.params { step = 0.3, steps = 300 }
local A = em.array { { 0, 1, -1 }, { -1, 0, 1 }, { 1, -1, 0 } }
local simplex = em.simplex()

-- A step of both players from (x, y), along the gradients at (at_x, at_y).
local function step(x, y, at_x, at_y)
  return simplex:mirror_step(x, A:dot(at_y), o.step), simplex:mirror_step(y, -A:transpose():dot(at_x), o.step)
end

local methods = {
  { name = "simultaneous steps", move = function(x, y) return step(x, y, x, y) end },
  { name = "mirror prox", move = function(x, y) return step(x, y, step(x, y, x, y)) end },
}

local function gap(x, y)
  return A:transpose():dot(x):max() - A:dot(y):min()
end

local CORNERS = em.array { { 0, 0 }, { 1, 0 }, { 0.5, math.sqrt(0.75) } }
local triangle = { x = { 0, 1, 0.5, 0 }, y = { 0, 0, math.sqrt(0.75), 0 }, color = "gray" }
local panels = {}
local gaps = { title = "duality gap of the last pair", xlabel = "step", ylabel = "gap", logy = true }

for color, method in ipairs(methods) do
  local x, y = em.array { 0.5, 0.3, 0.2 }, em.array { 0.3, 0.3, 0.4 }
  local path, history = { x }, { gap(x, y) }
  for k = 2, o.steps + 1 do
    x, y = method.move(x, y)
    path[k], history[k] = x, gap(x, y)
  end
  local plane = em.vstack(path):dot(CORNERS)
  panels[color] = {
    triangle,
    { x = plane:col(1), y = plane:col(2), color = color, width = 0.6 },
    { x = { plane[1][1] }, y = { plane[1][2] }, style = "points", color = "black", label = "start" },
    title = method.name .. ": the row player", equal = true,
  }
  gaps[color] = { x = em.linspace(0, o.steps, o.steps + 1), y = history, label = method.name }
  print(("%-18s gap %.2g at the start and %.2g after %d steps: it has %s."):format(method.name, history[1],
    history[#history], o.steps, history[#history] < history[1] and "shrunk" or "grown"))
end

print [[

The gradient field of this game turns about the equilibrium. A step along the tangent of a circle lands outside it,
so simultaneous steps spiral out to the edges. Mirror prox takes its direction from a trial point further round,
and that direction leans inwards.
]]
print(em.game.solve { A = A })
panels[3] = gaps
em.plot { panels = panels, columns = 3, file = "rock_paper_scissors.png" }
print "\nWrote rock_paper_scissors.png."
