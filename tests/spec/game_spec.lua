local em = require "ermine"
local support = require "support"

local METHODS = { "mirror_descent", "mirror_prox", "sampling", "variance_reduced", "coordinate" }
local SETS = { simplex = em.simplex(), ball = em.ball() }

local function matrix(n, m, entry)
  local A = {}
  for i = 1, n do
    A[i] = {}
    for j = 1, m do
      A[i][j] = entry(i, j)
    end
  end
  return em.array(A)
end

-- Recomputes both bounds from the returned strategies, and returns their distance.
local function proven_gap(o, result, rounding)
  local A = em.array(o.A.dense and o.A:dense() or o.A)
  local X, Y = o.x_domain or em.simplex(), o.y_domain or em.simplex()
  local b, c = em.array(o.b or em.zeros(A.rows)), em.array(o.c or em.zeros(A.cols))
  assert.is_true(X:contains(result.x) and Y:contains(result.y))
  local gain, cost = A:transpose():dot(result.x) + c, A:dot(result.y) + b
  local upper = b:dot(result.x) + gain:dot(Y:lmo(-gain))
  local lower = c:dot(result.y) + cost:dot(X:lmo(cost))
  support.near(upper, result.value, rounding or 1e-11, "value")
  support.near(upper - lower, result.gap, rounding or 1e-11, "gap")
  return upper - lower
end

local function assert_solved(A, label)
  local dense = A.dense and A:dense() or A
  local range, result = dense:max() - dense:min(), em.game.solve { A = A }
  assert.is_true(result.converged, label)
  assert.is_true(proven_gap({ A = A }, result, 1e-12 * em.abs(dense):max()) <= 1e-8 * range, label)
  return result
end

local function options_of(case, more)
  local o = { A = case.A, b = case.b, c = case.c, x_domain = SETS[case.X], y_domain = SETS[case.Y] }
  for key, value in pairs(more or {}) do
    o[key] = value
  end
  return o
end

describe("em.game.solve", function()
  it("matches exact values, dense and sparse", support.at_every_level(function()
    for _, case in ipairs(support.reference "saddle_games") do
      local A = em.array(case.A)
      for _, stored in ipairs { A, em.sparse { dense = A } } do
        support.near(case.value, assert_solved(stored, case.name).value, 1e-8 * (A:max() - A:min()), case.name)
      end
    end
  end))

  it("solves a game with ties and repeated strategies", function()
    local A = em.array { { 0, 2, 2, -1 }, { 1, -1, -1, 0 }, { 1, -1, -1, 0 }, { 2, 2, 2, 2 } }
    support.near(0.5, assert_solved(A).value, 1e-10)
  end)

  it("matches the values on simplices and balls, with linear terms", support.at_every_level(function()
    for _, case in ipairs(support.reference "saddle_bilinear") do
      local o = options_of(case)
      local result = em.game.solve(o)
      support.near(case.value, result.value, result.gap + 1e-10, case.name)
      assert.is_true(proven_gap(o, result) < 1e-7)
    end
  end))

  it("solves games on any bounded sets", function()
    local rng = em.rng(1)
    local domains = {
      em.simplex { radius = 3 }, em.ball { p = 1 }, em.ball { p = 1.5, radius = 0.1 }, em.ball { radius = 7 },
      em.ball { p = math.huge }, em.box { lower = -1, upper = 5 },
      em.product { em.ball(), em.simplex(), sizes = { 2, 4 } },
    }
    for _, X in ipairs(domains) do
      for _, Y in ipairs(domains) do
        local o = { A = rng:normal(6, 6), b = rng:normal(6), c = rng:normal(6), x_domain = X, y_domain = Y }
        assert.is_true(proven_gap(o, em.game.solve(o)) < 1e-5)
        o.method, o.max_iterations = "mirror_prox", 20
        proven_gap(o, em.game.solve(o))
      end
    end
  end)

  it("solves ill-conditioned and degenerate games", function()
    local rng = em.rng(2)
    for _, n in ipairs { 12, 90, 340 } do
      local coins = rng:uniform(n, n)
      for name, entry in pairs {
        hilbert = function(i, j) return 1 / (i + j - 1) end,
        kernel = function(i, j) return math.exp(-((i - j) * 8 / n) ^ 2) end,
        graded = function(i, j) return (coins[i][j] - 0.5) * 10 ^ (-4 * (i + j) / n) end,
        coins = function(i, j) return coins[i][j] < 0.5 and 0 or 1 end,
        diagonal = function(i, j) return i == j and 10 ^ (-6 * i / n) or 0 end,
      } do
        assert_solved(matrix(n, n, entry), name .. n)
      end
    end
  end)

  it("solves ill-conditioned games on other sets", function()
    local rng, n = em.rng(5), 40
    local rows, cols = 10 ^ (-5 * rng:uniform(n)), 10 ^ (-5 * rng:uniform(n))
    local graded = rng:normal(n, n) * rows:outer(cols)
    local kernel = matrix(n, n, function(i, j) return math.exp(-((i - j) * 8 / n) ^ 2) end)
    for _, A in ipairs { graded, kernel } do
      for _, X in ipairs { em.ball(), em.ball { p = 1 }, em.box { lower = -1, upper = 1 } } do
        for _, Y in ipairs { em.simplex(), em.ball() } do
          local o = { A = A, c = 1e-3 * rng:normal(n), x_domain = X, y_domain = Y }
          assert.is_true(proven_gap(o, em.game.solve(o)) < 1e-8 * (2 * em.abs(A):sum() + 1))
        end
      end
    end
  end)

  it("solves badly scaled games against a curved ball", function()
    local rng = em.rng(6)
    for _, p in ipairs { 1.1, 1.5, 2, 3, 30 } do
      local A = rng:normal(27, 50) * (10 ^ (-5 * rng:uniform(27))):outer(10 ^ (-5 * rng:uniform(50)))
      local o = { A = A, y_domain = em.ball { p = p }, max_passes = 1e4 }
      assert.is_true(proven_gap(o, em.game.solve(o)) < 2e-8 * em.abs(A):sum(2):max())
    end
  end)

  it("solves long, wide and sparse games", function()
    local rng = em.rng(3)
    assert_solved(rng:normal(12, 3000))
    assert_solved(rng:normal(3000, 12))
    local n = 900
    assert_solved(em.sparse { i = rng:integer(1, n, 12 * n), j = rng:integer(1, n, 12 * n), v = rng:normal(12 * n) })
  end)

  it("needs no dense factor for a badly scaled sparse game", support.at_every_level(function()
    local n = 7001
    local all, stakes = em.linspace(1, n, n), em.geomspace(1, 1e-4, n)
    all = em.floor(all + 0.5)
    local result = em.game.solve { A = em.sparse { i = all, j = all, v = stakes }, max_passes = 1000 }
    assert.is_true(result.converged)
    support.near(1 / (1 / stakes):sum(), result.value, result.gap)
  end))

  it("is not moved by units or by a shift", function()
    local A = em.array { { 3, -1 }, { -2, 4 } }
    for _, change in ipairs { { 1e300, 0 }, { 4e307, 0 }, { 1e-300, 0 }, { 1, 1e15 }, { 2 ^ -20, -1e9 } } do
      local result = em.game.solve { A = A * change[1] + change[2] }
      assert.is_true(result.converged)
      support.near(change[1] + change[2], result.value, result.gap)
      support.near({ 0.6, 0.4 }, result.x, 1e-9)
    end
  end)

  it("brackets the value with every method and any budget", function()
    for _, case in ipairs(support.reference "saddle_bilinear") do
      for _, method in ipairs { "auto", table.unpack(METHODS) } do
        for _, budget in ipairs { 1, 3, 40 } do
          local o = options_of(case, { method = method, max_iterations = budget })
          local result = em.game.solve(o)
          proven_gap(o, result)
          assert.is_true(result.iterations <= budget)
          support.near(case.value, result.value - result.gap / 2, result.gap / 2 + 1e-10, method)
        end
      end
    end
  end)

  it("closes the gap at each method's rate", function()
    local rates = {
      mirror_descent = { 300, 0.5 }, sampling = { 1000, 0.5 }, coordinate = { 3000, 0.5 },
      mirror_prox = { 100, 1 }, variance_reduced = { 10, 1 },
    }
    for _, case in ipairs(support.reference "saddle_bilinear") do
      for method, rate in pairs(rates) do
        local function gap(n)
          return em.game.solve(options_of(case, { method = method, max_iterations = n, seed = 1 })).gap
        end
        local exponent = math.log(gap(rate[1]) / gap(64 * rate[1]), 64)
        assert.is_true(exponent > 0.7 * rate[2], ("%s on %s: %g"):format(method, case.name, exponent))
      end
    end
  end)

  it("keeps within the bounds of theory", function()
    local A, steps = em.rng(4):uniform(30, 40) * 2 - 1, 500
    local function gap(method, adaptive)
      return em.game.solve { A = A, method = method, adaptive = adaptive, max_iterations = steps }.gap
    end
    assert.is_true(gap "mirror_descent" <= math.sqrt(2 / steps) * (math.log(30) ^ 0.5 + math.log(40) ^ 0.5))
    assert.is_true(gap "mirror_prox" <= math.log(30 * 40) / steps)
    assert.is_true(gap("mirror_prox", true) < gap "mirror_prox")
  end)

  it("gives every method a default that it reaches, on trivial games too", function()
    for _, A in ipairs { { { 3, -1 }, { -2, 4 } }, { { 2, 7, -1 } }, { { 2 }, { -1 } }, { { 5 } }, { { 0, 0 } } } do
      local exact = em.game.solve { A = A }.value
      for _, method in ipairs(METHODS) do
        local result = em.game.solve { A = A, method = method, history = true }
        assert.is_true(result.converged)
        support.near(exact, result.value, result.gap + 1e-9, method)
        assert.equal(result.gap, result.history.gap[#result.history])
      end
    end
  end)

  it("repeats a seeded run", function()
    local function run(seed)
      return em.game.solve { A = { { 3, -1 }, { -2, 4 } }, method = "sampling", max_iterations = 99, seed = seed }.gap
    end
    assert.equal(run(1), run(1))
    assert.not_equal(run(1), run(2))
  end)

  it("names what is wrong with its input", function()
    local A = { { 1, 2 }, { 3, 0 } }
    for message, o in pairs {
      ["entry [1][2] is NaN"] = { A = { { 1, 0 / 0 } } },
      ["row 2"] = { A = { { 1, 2 }, { 3 } } },
      ["it is empty"] = { A = {} },
      ["y_domain is unbounded"] = { A = A, y_domain = em.box { lower = 0 } },
      ["x_domain has dimension 3, but A has 2 rows"] = { A = A, x_domain = em.box { lower = 0, upper = { 1, 1, 1 } } },
      ["c has 1 entries, but A has 2 columns"] = { A = A, c = { 1 } },
      ["needs simplices or balls with p = 2"] = { A = A, method = "coordinate", x_domain = em.ball { p = 1 } },
      ["adaptive is an option of"] = { A = A, adaptive = true },
      ["beyond the range"] = { A = { { 1e300 } }, x_domain = em.ball { radius = 1e300 } },
    } do
      support.raises(function() em.game.solve(o) end, "em.game.solve", message)
    end
  end)
end)
