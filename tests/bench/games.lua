-- Matrix games, solved to a gap of 1e-8 of the payoff's range.
local em = require "ermine"
local support = require "support"

-- The growth of the peak, in a fresh process that keeps all its inputs, over 12 bytes for each nonzero.
local MEMORY = [[
local function kilobytes(field) return io.open("/proc/self/status"):read("a"):match(field .. ":%s*(%d+)") end
local n, count, rng = 20000, 400000, em.rng(1)
local entries = { i = rng:integer(1, n, count), j = rng:integer(1, n, count), v = rng:normal(count) }
local A = em.sparse(entries)
local before = kilobytes "VmRSS"
em.game.solve { A = A }
print((kilobytes "VmHWM" - before) * 1024 / (12 * count))]]

local function uniform(rows, cols)
  return function() return { A = em.rng(rows + cols):uniform(rows, cols) * 2 - 1 } end
end

-- The stakes of the rows span this many powers of ten.
local function sparse(n, per_row, decades)
  return function()
    local rng, i = em.rng(n), em.zeros(n * per_row)
    for k = 1, #i do
      i[k] = (k - 1) // per_row + 1
    end
    local stakes = 10 ^ (-(decades or 0) * i / n)
    return { n = n, i = i, j = rng:integer(1, n, #i), v = (rng:uniform(#i) * 2 - 1) * stakes }
  end
end

-- The ways to spread the troops over four fields.
local function deployments(troops)
  local all = {}
  for a = 0, troops do
    for b = 0, troops - a do
      for c = 0, troops - a - b do
        all[#all + 1] = { a, b, c, troops - a - b - c }
      end
    end
  end
  return all
end

local function blotto()
  local rows, cols, A = deployments(15), deployments(17), {}
  for i, own in ipairs(rows) do
    A[i] = {}
    for j, other in ipairs(cols) do
      local lost = 0
      for field = 1, 4 do
        lost = lost + (other[field] > own[field] and 1 or other[field] < own[field] and -1 or 0)
      end
      A[i][j] = lost
    end
  end
  return { A = em.array(A) }
end

-- The silent duel: each fires once, and hits with a chance equal to the time waited.
local function duel()
  local times, A = em.linspace(0, 1, 600), {}
  for i = 1, #times do
    local own = times[i]
    A[i] = times - own + own * times * (em.lt(times, own) - em.gt(times, own))
  end
  return { A = em.vstack(A) }
end

local function case(name, target, inputs)
  return {
    name = name,
    task = "game",
    target = target,
    inputs = inputs,
    run = function(given)
      local A = given.A or em.sparse { rows = given.n, cols = given.n, i = given.i, j = given.j, v = given.v }
      return em.game.solve { A = A }.value
    end,
    agree = function(ours, theirs) return math.abs(ours - theirs) <= 1e-7 end,
  }
end

return {
  case("dense_30", 2, uniform(30, 30)),
  case("dense_200", 8, uniform(200, 200)),
  case("dense_500", 5, uniform(500, 500)),
  case("dense_1000", 5, uniform(1000, 1000)),
  case("wide_50x5000", 2, uniform(50, 5000)),
  case("tall_2000x300", 2, uniform(2000, 300)),
  case("blotto_816x1140", 2, blotto),
  case("duel_600", 2, duel),
  case("sparse_2000", 3, sparse(2000, 20)),
  case("sparse_2000_thin", 2, sparse(2000, 5)),
  case("sparse_1500_graded", 2, sparse(1500, 24, 3)),
  { name = "memory_of_sparse_20000", unit = "times the matrix", most = 5, figure = function()
    return tonumber((support.run { "-e", MEMORY }))
  end },
}
