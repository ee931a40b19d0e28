local em = require "ermine"
local support = require "support"

local P = em.problems
local SMALL = {
  P.coin { d = 4, p = 3, k = 3, b = 0.4 },
  P.rademacher { d = 5, p = 1.5, k = 2, b = 0.4 },
  P.feldman { n = 3 },
  P.hidden { d = 5 },
  P.hidden_max { d = 5 },
  P.strong { d = 4, p = 1.5 },
  P.regression { d = 5, k = 3, p = 1 },
  P.pl_sine { d = 3 },
  P.growth { d = 3, p = 3, gamma = 2.5 },
  P.flat { d = 4 },
  P.median { d = 4 },
  P.absreg { d = 3 },
}

local function somewhere(problem, seed)
  return problem.domain:project(problem.start + 0.2 * em.rng(seed):normal(problem.d))
end

describe("problem families", function()
  it("match the reference risks", support.at_every_level(function()
    for _, case in ipairs(support.reference "stochastic_risk") do
      local problem = P[case.family](case.params)
      support.near(case.risk, problem:risk(case.x), 1e-12, problem.name)
      support.near(case.excess, problem:excess(case.x), 1e-12, problem.name)
    end
  end))

  for _, problem in ipairs(SMALL) do
    it(problem.name .. " has draws whose mean loss and gradient are the risk's", support.at_every_level(function()
      local x, oracle, count = somewhere(problem, 1), problem:oracle(em.rng(2)), 1500
      local losses, gradients = em.zeros(count), em.zeros(count, problem.d)
      for i = 1, count do
        local xi = oracle:draw()
        losses[i], gradients[i] = oracle:loss_at(x, xi), oracle:gradient_at(x, xi)
      end
      local errors = 5 / math.sqrt(count)
      support.near(problem:risk(x), losses:mean(), errors * losses:std() + 1e-12)
      support.near(problem:risk_gradient(x), gradients:mean(1), errors * gradients:std(1):max() + 1e-12)
    end))

    it(problem.name .. " is least at its solution, and starts elsewhere", function()
      support.near(0, problem:excess(problem.solution), 1e-15)
      assert.is_true(problem:excess(problem.start) > 1e-3)
      for seed = 1, 20 do
        assert.is_true(problem:excess(somewhere(problem, seed)) >= 0)
      end
    end)
  end

  it("refuse bad parameters by name", function()
    support.raises(function() P.growth { p = 0.5 } end, "em.problems.growth", "p must be at least 1")
    support.raises(function() P.growth { gama = 2 } end, "gama", "gamma")
    support.raises(function() P.coin { d = 3, k = 4 } end, "k must be at most d")
    support.raises(function() P.regression { s = 0 / 0 } end, "s must be")
    support.raises(function() P.growth { d = 3 }:excess { 1, 2 } end, "x has 2 entries, but the problem")
  end)
end)

describe("the signs of `strong`, which are unpacked from words,", function()
  it("are fair, uncorrelated, and the same for an oracle and in the lanes", support.at_every_level(function()
    local problem, n = em.problems.strong { d = 130, s = 0.5 }, 400
    local rows = {}
    local function by_hand(oracle)
      for k = 1, n do
        rows[k] = oracle:draw()
      end
      return em.vstack(rows):mean(1) * (0.5 / math.sqrt(130))
    end
    support.near(em.run { problem = problem, method = by_hand, n = n, seed = 1 }.x,
      em.run { problem = problem, method = em.offline.erm(), n = n, seed = 1 }.x, 1e-14)
    local signs = em.hstack { em.vstack(rows), em.ones(n, 1) }
    assert.is_true(em.abs(signs:transpose():dot(signs) / n - em.eye(131)):max() < 5.5 / math.sqrt(n))
  end))
end)
