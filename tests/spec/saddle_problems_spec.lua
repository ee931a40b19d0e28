local em = require "ermine"
local support = require "support"

local P = em.problems

describe("stochastic saddles", function()
  it("score a pair by its duality gap", support.at_every_level(function()
    for _, case in ipairs(support.reference "saddle_gap") do
      support.near(case.gap, P[case.family](case.params):excess(em.concat { case.x, case.y }), 1e-12)
    end
  end))

  local mixed = P.saddle { d = { 2, 3 }, p = { 1.5, 1 }, gamma = { 3, 2 }, b = 0.7 }
  local point = em.array { 0.3, -0.4, 0.2, 0.1, -0.5 }

  it("give each side its own norm, power and dimension", function()
    local x, y = point:slice(1, 2), point:slice(3, 5)
    local function F(u, v)
      return u:norm(1.5) ^ 3 - v:norm(1) ^ 2 + 0.7 * u:dot(v:slice(1, 2))
    end
    support.near(F(x, y), mixed:risk(point), 1e-14)
    local function least(f, d, p)
      return em.saddle.minimize_max { f = { f }, d = d, domain = em.ball { p = p } }.value
    end
    local gap = -least(function(v) return -F(x, v) end, 3, 1) - least(function(u) return F(u, y) end, 2, 1.5)
    support.near(gap, mixed:excess(point), 1e-7)
  end)

  it("draw unbiased losses and fields", support.at_every_level(function()
    for problem, z in pairs { [mixed] = point, [P.game { d = 2 }] = em.array { 0.3, 0.7, 0.9, 0.1 } } do
      local oracle = problem:oracle(em.rng(1))
      support.near(problem:risk_gradient(z), oracle:gradient(z, 40000), 0.04)
      local draw, move = oracle:draw(), em.zeros(#z)
      local field = oracle:gradient_at(z, draw)
      for i, sign in pairs { [1] = 1, [#z] = -1 } do
        move[i] = 1e-6
        support.near(sign * field[i], (oracle:loss_at(z + move, draw) - oracle:loss_at(z - move, draw)) / 2e-6, 1e-7)
        move[i] = 0
      end
    end
  end))

  it("are solved offline as the sample's optimality equations say", function()
    -- With gamma = 2 the field is linear, so the sample's own vanishes at an answer inside the balls.
    local problem, n = P.saddle { d = 3, b = 2, s = 0.3 }, 16
    for _, mu in ipairs { 0, 0.5 } do
      local method = mu == 0 and em.offline.erm() or em.offline.regularized { mu = mu }
      local z, pull = em.run { problem = problem, method = method, n = n, seed = 5 }.x, nil
      em.run { problem = problem, n = n, seed = 5, method = function(oracle)
        pull = oracle:gradient(z, n) + mu * (z - problem.start)
        return z
      end }
      support.near(em.zeros(6), pull, 1e-4)
    end
  end)

  it("are solved offline on simplices and other balls", function()
    for _, problem in ipairs { P.game(), mixed } do
      local function gaps(method)
        return em.trials { problem = problem, method = method, n = 50, trials = 4, seed = 1 }
      end
      support.near(gaps(em.offline.erm()), gaps(em.offline.regularized { mu = 1e-7, delta = 1e-7 }), 2e-3)
    end
  end)

  it("need the samples that theory says", function()
    for _, case in ipairs {
      { P.saddle(), em.online.sgd(), 2e-2, 1e-3, 1 },
      { P.game(), em.online.mirror_descent(), 0.1, 0.025, 2 },
    } do
      local problem, online, loose, tight, exponent = table.unpack(case)
      local study = em.scaling {
        problem = problem, methods = { online = online, offline = em.offline.erm() },
        eps = em.geomspace(loose, tight, 4), seed = 1, max_n = 1 << 14,
      }
      for _, fit in pairs(study.fits) do
        assert.equal(exponent, fit.theory)
        support.near(exponent, fit.exponent, 0.2 * exponent)
      end
    end
  end)

  it("give em.theory.saddle the constants of each side", function()
    local problem = P.saddle { d = { 3, 9 }, gamma = { 2, 4 }, b = 0 }
    local by_hand = em.theory.saddle {
      d = 3, gamma = 2, mu = 1, lambda = 1, M = math.sqrt(4 + 3), eps = 0.01,
      y = { d = 9, gamma = 4, lambda = 2, M = math.sqrt(16 + 36) },
    }
    support.near(by_hand.n, em.theory.saddle { problem = problem, eps = 0.01 }.n, 1e-9 * by_hand.n)
  end)

  it("are solved exactly offline when sharp", function()
    local problem = P.saddle { gamma = 1, b = 0.5 }
    assert.equal(0, em.trials { problem = problem, method = em.offline.erm(), n = 64, trials = 50, seed = 1 }:max())
  end)
end)

describe("em.saddle.problem", function()
  local function own(changes)
    local o = {
      d = 2, x_domain = em.ball(), y_domain = em.ball(), start = { 1, 0, 1, 0 }, constants = { strong_mu = 2 },
      sample = function(rng) return rng:normal(2), rng:normal(2) end,
      loss = function(x, y, xi, zeta) return x:dot(x) - y:dot(y) + x:dot(y) - xi:dot(x) + zeta:dot(y) end,
      risk = function(x, y) return x:dot(x) - y:dot(y) + x:dot(y) end,
    }
    for key, value in pairs(changes or {}) do
      o[key] = value or nil
    end
    return em.saddle.problem(o)
  end

  it("agrees with the built-in saddle that it spells out, trial by trial", function()
    local function gaps(problem, method)
      return em.trials { problem = problem, method = method, n = 30, trials = 10, seed = 3 }
    end
    local gradient = function(x, y, xi, zeta) return 2 * x + y - xi, x - 2 * y + zeta end
    for _, method in ipairs { em.online.sgd(), em.offline.erm() } do
      local expected = gaps(P.saddle { d = 2 }, method)
      support.near(expected, gaps(own(), method), 1e-5)
      support.near(expected, gaps(own { gradient = gradient }, method), 1e-5)
    end
    support.near(0.3 ^ 2 - 0.5 ^ 2 + 0.15, own():risk { 0.3, 0, 0.5, 0 }, 1e-15)
  end)

  it("is scored on a large sample if the risk has no formula", function()
    local estimated, z = own { risk = false }, { 0.3, 0, 0.5, 0 }
    -- The gap is 5 |z|^2 / 4, and the mean of 102400 draws errs by about 0.003.
    support.near({ 0.425, -0.01 }, { estimated:excess(z), estimated:risk(z) }, 0.015)
    local function gaps(problem)
      return em.trials { problem = problem, method = em.offline.erm(), n = 8, trials = 20, seed = 3 }
    end
    support.near(gaps(own()), gaps(estimated), 0.04)
  end)

  it("has its growth checked", function()
    local found = em.check.growth { problem = own(), side = "y", seed = 1 }
    support.near({ 2, 1 }, { found.gamma, found.mu }, 0.01)
  end)

  it("scores a game on simplices", function()
    local game = own {
      x_domain = em.simplex(), y_domain = em.simplex(), constants = false, risk = function(x, y) return x:dot(y) end,
      loss = function(x, y, xi) return (x + xi):dot(y) end,
    }
    support.near(0.7 - 0.1, game:excess { 0.3, 0.7, 0.9, 0.1 }, 1e-9)
    assert.is_true(em.run { problem = game, method = em.online.mirror_descent(), n = 20000, seed = 1 }.excess < 0.1)
  end)

  it("names what is wrong with its input", function()
    support.raises(function() em.check.growth { problem = own { risk = false } } end, "give it `risk`")
    support.raises(function() own { y_domain = em.box {} } end, "y_domain is unbounded")
    local wrong = own { risk = function(x, y) return y:dot(y) + x:dot(x) end }
    support.raises(function() wrong:excess { 0, 0, 0, 0 } end, "not concave in y")
  end)
end)

describe("em.check.growth on a saddle", function()
  it("finds each side's power, and the constant for the worst point of the other", function()
    local problem = P.saddle { d = 3, gamma = { 2, 4 } }
    local x = em.check.growth { problem = problem, side = "x", seed = 1 }
    support.near({ 2, 1 }, { x.gamma, x.mu }, 1e-3)
    -- (1 + t)^4 - 1 - 4 t over t^4 is least, at 1/3, for t = -3.
    support.near(1 / 3, em.check.growth { problem = problem, side = "y", gamma = 4 }.mu, 1e-4)
  end)

  it("refutes growth where the coupling spoils it", function()
    local function holds(b)
      return em.check.growth { problem = P.saddle { gamma = 1.5, b = b }, side = "x", gamma = 1.5, mu = 0.5 }.holds
    end
    assert.is_true(holds(0))
    assert.is_false(holds(1))
    assert.equal(0, em.check.growth { problem = P.game(), side = "y", seed = 1 }.mu)
  end)

  it("refuses what has no meaning", function()
    support.raises(function() em.check.growth { problem = P.growth(), side = "x" } end, "side is for saddles")
    support.raises(function() em.check.convexity { problem = P.saddle() } end, "a saddle has one check")
  end)
end)
