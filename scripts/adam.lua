-- A method of your own: Adam, written in Lua, beside SGD on features of very different scales.
local o = em.params { d = 10, spread = 30.0, rate = 2.0, most_draws = 4096 }

local scales = em.geomspace(1, 1 / o.spread, o.d)
local truth = 1 / scales / o.d
local problem = em.problem {
  name = "badly scaled least squares",
  d = o.d,
  sample = function(rng)
    local a = scales * rng:normal(o.d)
    return a, a:dot(truth) + 0.1 * rng:normal()
  end,
  loss = function(x, a, b) return (a:dot(x) - b) ^ 2 / 2 end,
  risk = function(x) return ((scales * (x - truth)):norm() ^ 2 + 0.1 ^ 2) / 2 end,
  solution = truth,
}

-- A method takes an oracle and a budget of n draws, and returns a point. It sees the same draws as SGD.
local function adam(oracle, n)
  local x, mean, square, total = oracle.start, 0, 0, 0
  for k = 1, n do
    local g = oracle:gradient(x)
    mean, square = 0.9 * mean + 0.1 * g, 0.999 * square + 0.001 * g ^ 2
    x = x - o.rate / math.sqrt(n) / (1 - 0.9 ^ k) * mean / (em.sqrt(square / (1 - 0.999 ^ k)) + 1e-8)
    total = 2 * k > n and total + x or total
  end
  return total / (n - n // 2)
end

-- SGD gets half the largest step that is stable, and the same average over the second half.
local sgd = em.online.sgd { step = 1 / (scales:dot(scales) + 2), average = "second_half" }

local curve = em.learning_curve {
  problem = problem, methods = { Adam = adam, SGD = sgd }, n = em.geomspace(64, o.most_draws, 7),
}
print(curve)

local last = curve.table:where(function(row) return row.n == o.most_draws end)
local winner = last.high[1] < last.low[2] and "Adam is better" or last.high[2] < last.low[1] and "SGD is better"
  or "the intervals overlap"
print(("\nAt N = %d, SGD's excess is %.2g times Adam's: %s."):format(o.most_draws, last.excess[2] / last.excess[1],
  winner))
curve:plot { title = ("Feature scales that differ %g-fold"):format(o.spread), file = "adam.png" }
