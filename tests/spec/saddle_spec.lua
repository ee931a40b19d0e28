local em = require "ermine"
local support = require "support"

local BALL, SIMPLEX, CUBE = em.ball(), em.simplex(), em.box { lower = -1, upper = 1 }

local function assert_brackets(value, result, most)
  support.near(value, result.value - result.gap / 2, result.gap / 2 + 1e-10)
  assert.is_true(result.gap <= most, ("the gap is %g"):format(result.gap))
end

describe("em.saddle.solve", function()
  it("matches the values of bilinear problems, with every method", function()
    for _, case in ipairs(support.reference "saddle_bilinear") do
      local A, b, c = em.array(case.A), em.array(case.b), em.array(case.c)
      for method, most in pairs { auto = 1e-7, mirror_prox = 1e-3, mirror_descent = 0.1 } do
        assert_brackets(case.value, em.saddle.solve {
          f = function(x, y) return x:dot(A:dot(y)) + b:dot(x) + c:dot(y) end,
          x_domain = case.X == "ball" and BALL or SIMPLEX, y_domain = case.Y == "ball" and BALL or SIMPLEX,
          d = { A.rows, A.cols }, method = method,
        }, most)
      end
    end
  end)

  -- Its saddle point has every entry 1/4, and the value is 1/8 for each coordinate.
  local function quadratic(x, y)
    return ((x - 0.5) ^ 2 + 2 * x * y - y ^ 2):sum()
  end

  it("finds a saddle point known in closed form, in any units", support.at_every_level(function()
    for _, change in ipairs { { 1, 0 }, { 1e12, 0 }, { 1e-12, 0 }, { 1, 1e4 } } do
      local result = em.saddle.solve {
        f = function(x, y) return change[1] * quadratic(x, y) + change[2] end, x_domain = BALL, y_domain = CUBE, d = 2,
      }
      support.near(0.25 * change[1] + change[2], result.value, result.gap + 1e-15 * result.value)
      support.near({ 0.25, 0.25, 0.25, 0.25 }, em.concat { result.x, result.y }, 1e-3)
    end
  end))

  it("certifies kinks, entropies and functions that branch", function()
    local function solve(f, domain, d)
      return em.saddle.solve { f = f, x_domain = domain, y_domain = domain, d = d }
    end
    local function kinked(x, y)
      return (em.abs(x - 0.1) + x * y - em.abs(y - 0.2)):sum()
    end
    assert_brackets(0.06, solve(kinked, CUBE, 3), 1e-7)
    local weights = em.array { 0, 1, 3 }
    local function entropic(x, y)
      return x:dot(em.log(x)) + weights:dot(x) - y:dot(em.log(y))
    end
    assert_brackets(math.log(3) - math.log(em.exp(-weights):sum()), solve(entropic, SIMPLEX, 3), 1e-7)
    for _, plain in ipairs { false, true } do
      local branching = solve(function(x, y)
        local left = plain and em.lt(x[1], 0.3) == 1 or not plain and x[1] < 0.3
        return (left and 0.6 - 2 * x[1] or x[1] - 0.3) + x[1] * y[1] - y[1] ^ 2
      end, CUBE, 1)
      assert_brackets(0.0225, branching, 1e-7)
      assert.equal(plain, tostring(branching.notes[1]):find "plain Lua" ~= nil)
    end
  end)

  it("certifies an ill-conditioned function", function()
    local weights = em.geomspace(1, 1e-6, 30)
    local result = em.saddle.solve {
      f = function(x, y) return weights:dot((x - 0.1) ^ 2 + 2 * x * y - y ^ 2) end,
      x_domain = BALL, y_domain = BALL, d = 30,
    }
    assert_brackets(0.005 * weights:sum(), result, 1e-7)
  end)

  it("needs few passes where both sides are curved, however unequally", function()
    local n = 1000
    local A = em.rng(3):normal(n, 8) + 0.2
    local function f(w, q)
      return q:dot((A:dot(w) - 1) ^ 2) - n * q:dot(q)
    end
    local result = em.saddle.solve { f = f, x_domain = em.ball { radius = 5 }, y_domain = SIMPLEX, d = { 8, n } }
    local worst_q = SIMPLEX:project((A:dot(result.x) - 1) ^ 2 / (2 * n))
    assert_brackets(f(result.x, worst_q), result, 1e-7)
    support.near(1, result.y:sum(), 1e-12)
    assert.is_true(result.passes < 100)
  end)

  it("takes the user's gradient, and checks it", function()
    local o = { f = quadratic, x_domain = BALL, y_domain = BALL, d = 2 }
    o.gradient = function(x, y) return 2 * (x - 0.5) + 2 * y, 2 * x - 2 * y end
    assert_brackets(0.25, em.saddle.solve(o), 1e-7)
    o.gradient = function(x, y) return 2 * x, -2 * y end
    support.raises(function() em.saddle.solve(o) end, "gradient does not match")
  end)

  it("keeps the gap true under a budget", function()
    for _, method in ipairs { "auto", "mirror_prox", "mirror_descent" } do
      local result = em.saddle.solve {
        f = quadratic, x_domain = BALL, y_domain = BALL, d = 2, method = method, max_iterations = 3,
      }
      assert.is_false(result.converged)
      assert.is_true(quadratic(result.x, result.x) <= result.value + 1e-12)
      assert_brackets(0.25, result, 10)
    end
  end)

  it("names what is wrong with its input", function()
    for message, o in pairs {
      ["not convex in x"] = { f = function(x, y) return x:dot(y) - x:dot(x) end },
      ["not concave in y"] = { f = function(x, y) return x:dot(y) + y:dot(y) end },
      ["not finite"] = { f = function(x) return em.log(x):sum() end },
      ["must return a number"] = { f = function(x) return x end },
      ["my own error"] = { f = function() error "my own error" end },
      ["x_domain is unbounded"] = { f = quadratic, x_domain = em.box {} },
      ["y_domain has dimension 3"] = { f = quadratic, y_domain = em.box { lower = 0, upper = { 1, 1, 1 } } },
    } do
      o.x_domain, o.y_domain, o.d = o.x_domain or BALL, o.y_domain or BALL, 2
      support.raises(function() em.saddle.solve(o) end, message)
    end
    support.raises(function() em.saddle.solve { f = quadratic, x_domain = BALL, y_domain = BALL } end, "d is missing")
  end)
end)

describe("em.saddle.minimize_max", function()
  it("finds smallest enclosing balls, from a list of functions or from one", function()
    for _, case in ipairs(support.reference "saddle_max_smooth") do
      local points, list = em.array(case.points), {}
      for i, point in ipairs(case.points) do
        list[i] = function(x) return ((x - em.array(point)) ^ 2):sum() / 2 end
      end
      local squares = em.concat { (points ^ 2):sum(2) }
      for _, f in ipairs { list, function(x) return (squares + x:dot(x)) / 2 - points:dot(x) end } do
        local result = em.saddle.minimize_max { f = f, domain = CUBE, d = points.cols }
        assert_brackets(case.value, result, 1e-7)
        support.near(case.x, result.x, 1e-3)
        support.near(case.x, points:transpose():dot(result.y), 1e-3)
      end
    end
  end)

  it("is as accurate on a generous domain as on a snug one", function()
    local f = { function(x) return (x[1] - 2) ^ 2 end, function(x) return em.exp(x[1] - 1) end }
    for _, radius in ipairs { 3, 50, 600 } do
      assert_brackets(1, em.saddle.minimize_max { f = f, d = 1, domain = em.ball { radius = radius } }, 1e-7)
    end
  end)

  it("finds Chebyshev's polynomial, with or without a deadline", function()
    local nodes = em.cos(em.linspace(0, math.pi, 61))
    local powers = em.hstack { nodes ^ 0, nodes, nodes ^ 2, nodes ^ 3, nodes ^ 4 }
    local target = nodes ^ 5
    for power, value in ipairs { 2 ^ -4, 2 ^ -8 } do
      local o = {
        f = function(x) return em.abs(powers:dot(x) - target) ^ power end, d = 5, domain = em.ball { radius = 9 },
      }
      local result = em.saddle.minimize_max(o)
      assert_brackets(value, result, 1e-7)
      o.max_seconds = 1000
      assert.equal(result.passes, em.saddle.minimize_max(o).passes)
    end
  end)

  it("certifies a maximum whose pieces differ widely in steepness", function()
    local rng = em.rng(47)
    local M, _, targets = rng:normal(6, 4), rng:normal(6), rng:normal(4)
    local function f(x)
      return 50 * (x:dot(M) - targets) ^ 2 + x:dot(M) + 0.01 * x:dot(x)
    end
    local result = em.saddle.minimize_max { f = f, domain = em.box { lower = -1, upper = 2 }, d = 6 }
    assert.is_true(result.converged)
    assert_brackets(f(result.x):max(), result, 1e-4)
  end)

  it("handles one function, and refuses none", function()
    local function least(f)
      return em.saddle.minimize_max { f = f, domain = CUBE, d = 1 }
    end
    assert_brackets(1, least { function(x) return (x[1] - 2) ^ 2 end }, 1e-7)
    support.raises(function() least(function() return {} end) end, "empty")
  end)
end)
