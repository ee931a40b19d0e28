local em = require "ermine"
local support = require "support"

local P, theory, near, ln = em.problems, em.theory, support.near, math.log

describe("em.theory", function()
  local sigma = math.exp(-3)

  it("has kappa", function()
    for p, kappa in pairs { [1] = 5.298, [1.001] = 20.29, [1.1] = 5, [1.5] = 1, [2] = 0.5, [7] = 0.5 } do
      near(kappa, theory.kappa { p = p, d = 100 }, 5e-4 * kappa)
    end
  end)

  for _, case in ipairs {
    { "online_convex", { M = 2, R = 5, p = 3, d = 1e9, eps = 1 }, 1e3 * 3, 3 },
    { "online_convex", { M = 2, R = 5, p = 3, d = 8, eps = 1 }, 2 * 100 * 3, 2 },
    { "online_convex", { M = 2, p = math.huge, d = 8, eps = 0.2, scale = 2 }, 2 * 8 * 100 * 3, 2 },
    { "online_convex", { M = 1, p = 1, d = 50, eps = 0.1 }, 2 * ln(100) * 100 * 3, 2 },
    { "offline_convex", { M = 1, d = 7, eps = 0.3, delta = 0.2 }, 100 * (7 * ln(10) + 3), 2 },
    { "online_strongly_convex", { M = 2, mu = 4, p = 1.5, d = 9, eps = 0.01 }, 2 * 100 * (ln(ln(100)) + 3), 1 },
    { "offline_strongly_convex", { M = 2, mu = 4, eps = 0.01 }, 100 * (ln(100) + ln(3)) * 3, 1, 1e-4 },
    { "regularized", { M = 0.8, R = 2, d = 5, eps = 0.4 }, 50 * (ln(50) + ln(3)) * 3, 2, 0.004 },
    { "offline_pl", { B = 1, mu = 1, L = 5, optimum = 0, eps = 0.02 }, 30, 0.5 },
    { "offline_pl", { B = 1, mu = 1, L = 1, optimum = 1, eps = 1 }, 6, 1 },
    { "online_interpolation", { L = 6, mu = 2, initial = 1, eps = 1e-4 }, 3 * ln(1e4), 0 },
    { "offline_growth", { lambda = 2, M = 5, gamma = 1, mu = 0.5, d = 3, eps = 1e-9 }, 16 * (3 * ln(40) + 3), 0 },
    { "offline_growth", { lambda = 1, M = 5, gamma = 4, mu = 4, d = 3, eps = 0.01, unique = false },
      500 * (3 * ln(1000) + 3), 1.5, 0.005 },
    { "online_growth", { M = 2, gamma = 1, mu = 0.5, d = 3, eps = 0.02 }, 16 * 3 * ln(100), 0 },
    { "saddle", { lambda = 1, M = 1, gamma = 2, mu = 1, d = 2, eps = 0.01, y = { gamma = 4, d = 5 } },
      100 * (2 * ln(200) + 3) + 1000 * (5 * ln(200) + 3), 1.5, 0.0025 },
  } do
    local name, options, n, exponent, delta = table.unpack(case)
    it(("gives %s = %.4g"):format(name, n), function()
      options.sigma = sigma
      local bound = theory[name](options)
      near({ 1, exponent, delta }, { bound.n / n, bound.exponent, delta and bound.delta }, 1e-12)
      assert.matches("order of magnitude", tostring(bound))
    end)
  end

  it("reads a problem's constants, and names one that is missing", function()
    assert.same(theory.online_growth { M = 3, gamma = 1, mu = 0.2, d = 9, eps = 0.1 },
      theory.online_growth { problem = P.median { d = 9 }, eps = 0.1 })
    support.raises(function() theory.offline_growth { problem = P.coin(), eps = 0.1 } end, "no constant gamma")
    support.raises(function() theory.offline_convex { d = 1, eps = 0.1 } end, "offline_convex: M is missing")
    support.raises(function() theory.offline_convex { M = 1, d = 1, eps = 0.1, delta = 0.1 } end, "below eps")
    support.raises(function() theory.regularized { M = 1, d = 1, p = 3, eps = 0.1 } end, "at most 2")
  end)
end)

describe("a study's exponent", function()
  local erm, sgd, descent = em.offline.erm(), em.online.sgd(), em.online.mirror_descent()

  -- Medians, since a higher quantile's margin shrinks as the worst coin widens, which biases the slope.
  local function fit(problem, method, first, last, trials)
    return em.learning_curve { problem = problem, methods = { m = method }, n = em.geomspace(first, last, 4),
      sigma = 0.5, trials = trials or 200, seed = 1 }.fits.m
  end

  local coins, signs = {}, {}
  for j = 1, 8 do
    coins[j] = P.coin { d = 4 << j, p = 2.5, b = 1 }
    signs[j] = P.rademacher { d = 6, p = 1.7, b = 2 ^ (-1 - j / 1.5) }
  end
  for _, case in ipairs {
    { coins, descent, 32, 256, 2.5, 40 },
    { signs, descent, 64, 2048, 2 },
    { signs, erm, 64, 2048, 2 },
    { P.strong { d = 5, p = 1.25, mu = 2 }, descent, 64, 2048, 1 },
    { P.regression { d = 7, k = 3, s = 0.2 }, sgd, 256, 8192, 1 },
    { P.pl_sine { d = 3, s = 1 }, erm, 128, 4096, 1 },
    { P.growth { d = 3, gamma = 1.15, s = 0.3 }, em.online.restarted(), 256, 8192, 0.3 / 1.15 },
    { P.growth { d = 5, gamma = 1.35 }, em.online.restarted(), 256, 8192, 0.7 / 1.35 },
    { P.growth { d = 4, gamma = 2.5, p = 1.5 }, erm, 64, 4096, 1.2 },
    { P.flat { d = 3 }, erm, 1024, 32768, 1.5 },
  } do
    local problem, method, first, last, exponent, trials = table.unpack(case)
    it(("is near %.3g for %s on %s"):format(exponent, method, (problem[1] or problem).name), function()
      local found = fit(problem, method, first, last, trials)
      near(exponent, found.theory, 1e-12)
      near(exponent, found.exponent, 0.1 * exponent)
    end)
  end

  it("has no theory where no theorem applies", function()
    for _, case in ipairs {
      { P.pl_sine(), em.online.sgd { step = "constant" } },
      { P.growth { df = 1.5 }, erm },
      { P.growth(), em.online.sgd { step = 0.01 } },
      { P.coin(), em.online.sgd { mu = 1 } },
    } do
      assert.is_nil(fit(case[1], case[2], 8, 64, 40).theory)
    end
    local study = em.scaling { problem = P.coin { p = 4 }, methods = em.offline.regularized(), eps = { 0.1, 0.05 } }
    assert.is_nil(study.fits.regularized.theory)
  end)

  it("is not fitted to rounding, and a logarithm is called one", function()
    assert.is_number(fit(P.regression { d = 3, s = 0 }, erm, 2, 128, 40).threshold)
    assert.is_number(fit(P.growth { gamma = 1 }, em.online.restarted(), 64, 8192, 40).threshold)
    assert.matches("logarithm", fit(P.growth { gamma = 1 }, em.online.restarted(), 64, 256, 40).verdict)
  end)
end)
