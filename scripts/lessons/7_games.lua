-- # Matrix games
-- One player picks a row, the other a column, and the row player pays the entry. Each
-- mixes at random, with probabilities x and y. At an equilibrium neither gains by
-- changing; away from it, the sum of their possible gains is the duality gap.
--
-- The game is rock, paper, scissors. Try a larger `stake` for rock's win, or step `h`.
local stake, h = 2.0, 0.3

-- ## Chasing each other
-- Let both players take mirror steps against the other's current mix. A point of the
-- triangle is the row player's mix. It circles the equilibrium and spirals outwards.
local simplex = em.simplex()
local function game()
  return em.array { { 0, 1, -stake }, { -1, 0, 1 }, { stake, -1, 0 } }
end
local function step(x, y, seen_x, seen_y)
  return simplex:mirror_step(x, game():dot(seen_y), h),
    simplex:mirror_step(y, -seen_x:dot(game()), h)
end
local function flat(mixes, label, style)
  local P = em.vstack(mixes):dot { { 0, 0 }, { 1, 0 }, { 0.5, 0.866 } }
  return { x = P:col(1), y = P:col(2), label = label, style = style }
end
local function play(move)
  local x, y = em.array { 0.4, 0.3, 0.3 }, em.array { 0.3, 0.3, 0.4 }
  local path, best = { x }, em.game.solve { A = game() }.x
  for k = 1, 120 do
    x, y = move(x, y)
    path[k + 1] = x
    if k % 10 == 0 then
      em.plot { flat(path, "x"), flat({ best }, "equilibrium", "points"),
        flat { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 }, { 1, 0, 0 } },
        equal = true, legend = "outside", title = "step " .. k }
    end
  end
  print(("equilibrium %s\nlast mix    %s"):format(best, x))
  print(("mean mix    %s"):format(em.vstack(path):mean(1)))
end
play(function(x, y) return step(x, y, x, y) end)

-- ## Look before you leap
-- Mirror prox takes a trial step, looks at the gradients there, and uses those for the
-- real step from where it was. That one change turns the spiral inwards.
play(function(x, y) return step(x, y, step(x, y, x, y)) end)

-- ## The rates
-- On a random 100 by 100 game, compare the gaps of the averaged plays. After N steps,
-- theory bounds that of mirror descent by 1/√N, and that of mirror prox by 1/N.
local A = em.rng(1):uniform(100, 100)
local function gaps(method)
  local run = em.game.solve { A = A, method = method, max_passes = 4000, history = true }
  return { x = run.history.passes + 1, y = run.history.gap, label = method }
end
em.plot { gaps "mirror_descent", gaps "mirror_prox",
  logx = true, logy = true, xlabel = "passes over the matrix", ylabel = "duality gap" }
print(em.game.solve { A = A })
