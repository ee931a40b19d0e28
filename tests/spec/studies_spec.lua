local batch = require "ermine.studies.batch"
local em = require "ermine"
local support = require "support"

local P, ERM = em.problems, em.offline.erm()
local EXACT = support.reference "stochastic_sample_size"

describe("sample sizes", function()
  it("use the reference ranks", function()
    for _, case in ipairs(support.reference "stochastic_ranks") do
      assert.same({ low = case.l, quantile = case.k, high = case.u }, batch.ranks(case.T, case.sigma, case.level, 1))
    end
  end)

  it("bracket the exact N of every family that has a law", function()
    local checked = 0
    for i, case in ipairs(EXACT) do
      if case.N * (case.d or case.k or 1) < 3000 and (case.n or 0) < 10 and case.sigma > 0.01 then
        local problem = P[case.family] {
          d = case.d or case.k, p = case.p, gamma = case.gamma, s = case.s, a = case.a, n = case.n, rho = case.rho,
        }
        local found = em.sample_size {
          problem = problem, method = ERM, eps = case.eps or 0.01, sigma = case.sigma, confidence = 0.9999, seed = i,
          max_n = 2 * case.N + 20,
        }
        assert(found.low <= case.N and (case.N_first or case.N) <= found.high, problem.name .. ": " .. tostring(found))
        checked = checked + 1
      end
    end
    assert.is_true(checked >= 20)
  end)

  it("have 95% intervals that cover at that rate from N = 1 up, and are narrow", function()
    local CHI_SQUARE, widths, misses = 6.251388631170325, {}, 0 -- its 0.9 quantile with 3 degrees of freedom
    for seed = 1, 300 do
      local gamma, eps = ({ 1.5, 2, 4 })[seed % 3 + 1], 0.9 * 0.97 ^ (seed // 3)
      local exact = math.ceil(0.09 * CHI_SQUARE / eps ^ (2 * (gamma - 1) / gamma))
      local found = em.sample_size {
        problem = P.growth { d = 3, gamma = gamma, s = 0.3 }, method = ERM, eps = eps, seed = seed,
        max_n = 4 * exact + 8,
      }
      misses, widths[seed] = misses + ((found.low > exact or found.high < exact) and 1 or 0), found.high / found.low
    end
    assert(misses <= 27, misses) -- at 5%, more than 27 of 300 has probability 0.001
    assert.is_true(em.array(widths):quantile(0.8) < 1.6)
  end)

  it("show ERM paying for the dimension, and the regulariser not", function()
    local by_words = { [16] = P.feldman { n = 4 }, [256] = P.feldman { n = 8 }, [1024] = P.hidden { d = 1024 } }
    for words, problem in pairs(by_words) do
      local law = math.ceil(math.log(1 - 0.9 ^ (1 / words)) / math.log(0.5))
      local setup = { problem = problem, method = ERM, eps = 0.125, max_n = 32, seed = 1, confidence = 0.999 }
      local plain = em.sample_size(setup)
      assert(plain.low <= law and law <= plain.high, tostring(plain))
      setup.method = em.offline.regularized()
      support.near(3.5, em.sample_size(setup).n, 0.5)
    end
  end)

  it("never turn an unreached target into a number", function()
    local study = em.scaling { problem = P.growth(), methods = ERM, eps = { 0.1, 0.05, 1e-9 }, max_n = 256, seed = 1 }
    assert.equal(math.huge, study.table.n[3])
    assert.is_true(study.fits.erm.exponent < 2)
    assert.matches("not reached", tostring(study))
  end)

  it("refuse what cannot be measured", function()
    local function size(o)
      o.problem, o.method, o.eps = P.growth(), o.method or ERM, 0.1
      return function() em.sample_size(o) end
    end
    support.raises(size { sigma = 1 }, "em.sample_size", "sigma must be")
    support.raises(size { sigma = 0.01, trials = 200 }, "at least 368")
    support.raises(size { method = em.online.sgd }, "call it")
    support.raises(size { trails = 10 }, "trails", "trials")
  end)
end)

describe("studies", function()
  it("fit the exponent 2 (gamma - 1) / gamma", function()
    local study = em.learning_curve {
      problem = P.growth { d = 2, gamma = 2.5 }, methods = ERM, n = { 16, 64, 256, 1024 }, seed = 1, confidence = 0.999,
    }
    support.near(1.2, study.fits.erm.theory, 1e-12)
    assert.is_true(study.fits.erm.agrees)
    assert.is_true(study.fits.erm.high - study.fits.erm.low < 0.35)
  end)

  it("take the worst of a list", function()
    local function curve(problem)
      return em.learning_curve { problem = problem, methods = ERM, n = { 8, 512 }, seed = 2 }.table.excess
    end
    local list = { P.rademacher { d = 4, b = 0.5 }, P.rademacher { d = 4, b = 0.05 } }
    support.near(em.max(curve(list[1]), curve(list[2])), curve(list), 0)
  end)

  it("give a trial the same draws in a study, alone and beside other methods", function()
    local problem = P.absreg { d = 3 }
    for _, method in ipairs { em.online.sgd(), ERM } do
      local excess = em.trials { problem = problem, method = method, n = 50, trials = 43, seed = 4 }
      assert.equal(excess[42], em.run { problem = problem, method = method, n = 50, trial = 42, seed = 4 }.excess)
      local study = em.learning_curve {
        problem = problem, methods = { a = method, b = em.online.restarted() }, n = { 7, 50 }, trials = 43, seed = 4,
      }
      assert.equal(excess:sort()[39], study.table.excess[2])
    end
  end)

  it("give the same bytes on one and three workers", function()
    local script = "local s = em.scaling{problem = em.problems.growth{d = 3}, eps = {0.1, 0.02}, "
      .. "methods = {em.online.sgd(), em.offline.erm()}} print(s, ('%a'):format(s.fits.sgd.low))"
    local one, _, status = support.run { "--jobs", 1, "-e", script }
    assert.equal(0, status)
    assert.equal(one, (support.run { "--jobs", 3, "-e", script }))
  end)
end)
