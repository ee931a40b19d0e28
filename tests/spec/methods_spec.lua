local em = require "ermine"
local support = require "support"

local P = em.problems

local function answer(problem, method, n, trial)
  return em.run { problem = problem, method = method, n = n, seed = 7, trial = trial or 3 }.x
end

describe("online methods", function()
  it("take the steps that plain Lua takes on the same draws", support.at_every_level(function()
    local problem, h, clip, momentum, batch = P.regression { d = 5, p = 3 }, 0.3, 0.8, 0.5, 3
    local function by_hand(oracle, n)
      local x, velocity, total = oracle.start, em.zeros(5), em.zeros(5)
      for k = 1, n // batch do
        local g = oracle:gradient(x, batch)
        velocity = momentum * velocity + g * math.min(1, clip / g:norm(2))
        total, x = total + x, oracle.domain:project(x - h / math.sqrt(k) * velocity)
      end
      return total / (n // batch)
    end
    local sgd = em.online.sgd {
      step = function(k) return h / math.sqrt(k) end, clip = clip, momentum = momentum, batch = batch,
    }
    support.near(answer(problem, by_hand, 100), answer(problem, sgd, 100), 1e-10)
  end))

  it("follow the closed forms of the lazy mirror maps", support.at_every_level(function()
    local maps = {
      [1] = function(theta) return (em.exp(theta) - em.exp(-theta)) / (em.exp(theta) + em.exp(-theta)):sum() end,
      [1.5] = function(theta) return theta * em.abs(theta) * math.min(1, theta:norm(3) / 2) / theta:norm(3) ^ 2 end,
      [2] = function(theta) return theta / math.max(1, theta:norm(2)) end,
    }
    for p, map in pairs(maps) do
      local function by_hand(oracle, n)
        local theta, x = em.zeros(7), em.zeros(7)
        for _ = 1, n do
          theta = theta - 0.4 * oracle:gradient(x)
          x = map(theta)
        end
        return x
      end
      local problem, method = P.regression { d = 7, p = p }, em.online.mirror_descent { step = 0.4, average = false }
      support.near(answer(problem, by_hand, 40), answer(problem, method, 40), 1e-9, "p = " .. p)
    end
  end))

  it("restart without leaving a trial behind, at and near a sharp minimum", function()
    for _, gamma in ipairs { 1, 1.001, 1.02, 1.1 } do
      local problem = P.growth { d = 1, gamma = gamma, s = 2 }
      local excess = em.trials { problem = problem, method = em.online.restarted(), n = 8000, trials = 200, seed = 1 }
      assert.is_true(excess:quantile(0.98) < math.min(1e-4, 30 * excess:quantile(0.5)), "gamma = " .. gamma)
    end
  end)

  it("keep no draws", function()
    local script = "em.trials{problem = em.problems.growth{d = 4}, method = em.%s(), n = %d, trials = 8}"
      .. "print(io.open('/proc/self/status'):read('a'):match('VmHWM:%%s*(%%d+)'))"
    for _, method in ipairs { "online.sgd", "offline.erm" } do
      local short = tonumber((support.run { "-e", script:format(method, 100) }))
      local long = tonumber((support.run { "-e", script:format(method, 200000) })) -- 50 MB of draws
      assert.is_true(long - short < 5000)
    end
  end)
end)

describe("offline methods", function()
  -- The objective on the draws of the trial that `answer` runs.
  local function sample_risk(problem, n, points)
    local values = em.zeros(#points)
    answer(problem, function(oracle)
      for _ = 1, n do
        local xi = oracle:draw()
        for i, x in ipairs(points) do
          values[i] = values[i] + oracle:loss_at(x, xi) / n
        end
      end
      return oracle.start
    end, n)
    return values
  end

  local CONVEX = {
    P.coin { d = 4, p = 3, b = 0.4 },
    P.rademacher { d = 5, p = 1, k = 2, b = 0.4 },
    P.feldman { n = 2 },
    P.hidden { d = 6 },
    P.hidden_max { d = 4 },
    P.strong { d = 4, p = 1.5 },
    P.regression { d = 5, k = 3, p = 1, s = 2 },
    P.regression { d = 9, p = 3 },
    P.growth { d = 3, p = 1.5, gamma = 2.5 },
    P.flat { d = 4 },
    P.median { d = 4 },
    P.absreg { d = 1 },
    P.absreg { d = 3 },
  }
  for _, problem in ipairs(CONVEX) do
    it("find no better point nearby on " .. problem.name, support.at_every_level(function()
      local rng, n = em.rng(5), 6
      local center = problem.domain:project(0.2 * rng:normal(problem.d))
      for _, mu in ipairs { 0, 0.3 } do
        local method = mu == 0 and em.offline.erm()
          or em.offline.regularized { mu = mu, prox = "euclid", center = center }
        local points = { answer(problem, method, n) }
        assert.is_true(problem.domain:contains(points[1]))
        for i = 2, 30 do
          points[i] = problem.domain:project(points[1] + 10 ^ -(i % 3 + 1) * rng:normal(problem.d))
        end
        local values = sample_risk(problem, n, points)
        for i, x in ipairs(points) do
          values[i] = values[i] + mu / 2 * (x - center):norm(2) ^ 2
        end
        support.near(values:min(), values[1], 1e-8, "mu = " .. mu)
      end
    end))
  end

  it("solve least squares as LAPACK does, from sums and from a stored sample", function()
    for _, case in ipairs { { d = 6, n = 40 }, { d = 37, n = 300 }, { d = 130, n = 600 } } do
      local problem = P.regression { d = case.d, s = 0.1 }
      local function by_qr(oracle, n)
        local X, y = em.zeros(n, case.d), em.zeros(n)
        for i = 1, n do
          local xi = oracle:draw()
          X[i], y[i] = xi:slice(1, case.d), xi[case.d + 1]
        end
        return (em.linalg.lstsq(X, y))
      end
      support.near(answer(problem, by_qr, case.n), answer(problem, em.offline.erm(), case.n), 1e-5)
    end
  end)

  it("need an eps or a mu to regularise", function()
    support.raises(function() answer(P.hidden(), em.offline.regularized(), 5) end, "needs mu")
  end)
end)
