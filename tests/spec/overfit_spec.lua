local em = require "ermine"
local support = require "support"

local near, raises, with, overfit = support.near, support.raises, support.with, em.overfit
local ENUMERATED = support.reference "overfit_enumerated"
local RULES = { "pessimistic", "optimistic", "random", "first" }
local NUMBERS = { "probability", "uniform", "mean_excess", "mean_train", "mean_test", "ez", "ez_upper", "sigma2" }

-- Halving the losses sends them down the real path, and halves every mean.
local function compare_with_halved(o)
  local binary, real = overfit.analyze(o), overfit.analyze(with(o, { losses = o.losses / 2, eps = o.eps / 2 }))
  for name, factor in pairs { probability = 1, uniform = 1, excess_pmf = 1, mean_test = 2, ez = 2, phi = 2, psi = 2 } do
    near(binary[name], factor * real[name], 1e-11, name)
  end
  near(binary.diam2, 4 * real.diam2, 1e-12)
  near(binary.sigma2 or 0, 4 * (real.sigma2 or 0), 1e-12)
  local want = { "probability", "uniform", "mean_train", "excess_pmf" }
  local quick = overfit.analyze(with(o, { want = want }))
  for _, name in ipairs(want) do
    near(binary[name], quick[name], 1e-12, name)
  end
end

describe("em.overfit.analyze", function()
  it("matches enumeration from the definitions", support.at_every_level(function()
    for _, case in ipairs(ENUMERATED) do
      for _, ties in ipairs(RULES) do
        local result = overfit.analyze { losses = case.losses, train = case.train, eps = case.eps, ties = ties }
        near(case.overfit_probability[ties], result.probability, 1e-10, case.name .. ", " .. ties)
        near(case.mean_excess[ties], result.mean_excess, 1e-10, case.name)
        near(case.mean_test[ties], result.mean_test, 1e-10, case.name)
        for _, name in ipairs { "mean_train", "ez", "ez_upper", "uniform", "sigma2", "levels", "size", "diam2", "phi",
          "psi", ties == "pessimistic" and "excess_pmf" or nil } do
          near(case[name], result[name], 1e-10, case.name .. ", " .. name)
        end
      end
    end
  end))

  it("matches enumeration for sampling with replacement", function()
    for _, case in ipairs(ENUMERATED) do
      local result = case.iid and overfit.analyze { losses = case.losses, train = case.train, sampling = "iid" }
      for name, value in pairs(case.iid or {}) do
        near(value, result[name], 1e-10, case.name .. ", " .. name)
      end
    end
  end)

  it("gives the same answers from bits and from real numbers", support.at_every_level(function()
    local rng = em.rng(1)
    for i, shape in ipairs { { 15, 40, 9 }, { 70, 9, 68 }, { 300, 12, 1 }, { 14, 1100, 4 } } do
      local losses = rng:bernoulli(0.4, shape[1], shape[2])
      compare_with_halved { losses = losses, train = shape[3], eps = 0.1, ties = RULES[i] }
    end
    local x = rng:normal(330)
    local chained = overfit.thresholds { x = x, y = em.gt(x + rng:normal(330), 0), cuts = em.linspace(-1, 1, 70) }
    for i, losses in ipairs { chained, rng:bernoulli(0.5, 700, 130), rng:bernoulli(0.9, 9000, 3), chained } do
      for _, sampling in ipairs { "split", "iid" } do
        compare_with_halved {
          losses = losses, train = losses.rows * i // 5, eps = 0.02, ties = RULES[i], sampling = sampling,
          splits = i == 1 and 2100 or 70, seed = i,
        }
      end
    end
  end))

  it("finds the diameter that a scan of all pairs finds", function()
    local rng = em.rng(2)
    local X = rng:normal(1100, 3)
    local planes = em.ne(em.gt(X:dot(rng:normal(3, 40)), 0), em.gt(X:col(1), 0):reshape(1100, 1))
    for _, losses in ipairs { planes, planes * rng:uniform(1100, 1) } do
      local found, widest = overfit.analyze { losses = losses, want = "diam2" }, em.zeros(losses.cols)
      local order = losses:sum(1):argsort()
      for a = 2, #order do
        widest[a] = widest[a - 1]
        for b = 1, a - 1 do
          widest[a] = math.max(widest[a], ((losses:col(order[a]) - losses:col(order[b])) ^ 2):mean())
        end
      end
      near(widest:take(found.size), found.diam2, 1e-12)
    end
  end)

  it("takes decimal sums that are equal as ties, and a gap of exactly eps as overfitting", function()
    local losses = { { 0.1, 0.3 }, { 0.2, 0 }, { 0, 0.6 } }
    near(0.2 / 3, overfit.analyze { losses = losses, train = 2 }.mean_excess, 1e-15)
    near(0, overfit.analyze { losses = losses, train = 2, ties = "optimistic" }.mean_excess, 0)
    near(0.5, overfit.analyze { losses = { { 0.1 }, { 0.3 } }, train = 1, eps = 0.2 }.probability, 0)
    near(0, overfit.analyze { losses = { { 0.1 }, { 0.3 } }, train = 1, eps = 0.2000001 }.probability, 0)
  end)

  it("covers the exact values with its intervals", function()
    for _, changes in ipairs { { train = 3 }, { train = 9, ties = "random" }, { train = 4, sampling = "iid" } } do
      local o = with({ losses = em.rng(4):bernoulli(0.4, 13, 9), eps = 0.2, confidence = 0.9 }, changes)
      local exact, misses = overfit.analyze(o), {}
      for seed = 1, 100 do
        local intervals = overfit.analyze(with(o, { splits = 300, seed = seed })).intervals
        for _, name in ipairs(NUMBERS) do
          local missed = exact[name] and (exact[name] < intervals[name][1] or exact[name] > intervals[name][2])
          misses[name] = (misses[name] or 0) + (missed and 1 or 0)
          assert.is_true(misses[name] <= 20, name)
        end
      end
    end
  end)

  it("draws uniform splits of any size", function()
    for _, train in ipairs { 2, 170, 500, 930 } do
      local o = { objects = 1000, errors = 300, length = 20 }
      local expected = overfit.closed_form(with(o, { family = "monotone_chain", train = train, eps = 0.01 }))
      local result = overfit.analyze {
        losses = overfit.monotone_chain(o), train = train, eps = 0.01, splits = 40000, seed = 1, confidence = 0.9999,
        want = "probability",
      }
      assert.is_true(result.low <= expected and expected <= result.high)
    end
  end)

  it("gives Clopper-Pearson limits", function()
    local never = overfit.analyze { losses = { { 0 }, { 0 } }, eps = 0.5, splits = 50 }
    near({ 0, 1 - 0.025 ^ (1 / 50) }, { never.low, never.high }, 1e-10)
    -- scipy.stats.beta.ppf(0.025, 30, 71) and (0.975, 31, 70)
    near({ 0.2124064, 0.3998147 }, { require("ermine.overfit.margins").of_event(0.3, 100, 0.05) }, 1e-7)
  end)

  it("gives quantiles of the excess, and the minimal sets", function()
    local chain = ENUMERATED[2]
    local result = overfit.analyze { losses = chain.losses, train = 7 }
    near({ 0, 1 / 14, 2 / 14 }, { result:quantile(0.5), result:quantile(0.51), (result:quantile(0.9)) }, 1e-15)
    near(chain.phi, result:profile().phi, 1e-10)
    near({ 1, 2, 3 }, overfit.minimal_set { losses = chain.losses, delta = 2 / 14 }, 0)
  end)

  it("gives the same bits for any number of jobs", function()
    local code = [[local r = em.overfit.analyze{losses = em.rng(1):uniform(60, 300), eps = 0.1, splits = 40000}
      print(("%a %a %a"):format(r.probability, r.ez, r.phi:sum()))]]
    local serial = support.run { "--jobs", "1", "-e", code }
    assert.matches("^0x", serial)
    assert.equal(serial, (support.run { "--jobs", "3", "-e", code }))
  end)

  it("refuses bad input, and enumerations that would not finish", function()
    local function refuses(changes, ...)
      raises(function() overfit.analyze(with({ losses = em.eye(4), eps = 0.1 }, changes)) end, "analyze", ...)
    end
    refuses({ losses = { { 0, 1 }, { 1.5, 0 } } }, "[0, 1]", "[2][1] is 1.5")
    refuses({ losses = { { 0, 0 / 0 }, { 1, 0 } } }, "[1][2]")
    refuses({ losses = em.frame { a = { 0, 1 }, b = { 0, 0 / 0 } } }, "row 2 of column 'b' is missing")
    refuses({ losses = em.frame { a = { 0, 1 }, id = { "x", "y" } } }, "column 'id' is text")
    refuses({ losses = { { 0, 1 } } }, "at least 2 objects")
    refuses({ train = 4 }, "from 1 to 3")
    refuses({ train = 0 }, "train must be")
    refuses({ want = { "probabilty" } }, "did you mean 'probability'")
    refuses({ losses = em.eye(100) }, "1.01e29 splits", "pass splits")
    refuses({ losses = em.eye(100) / 2, sampling = "iid" }, "samples, too many")
  end)
end)

describe("the families of em.overfit", function()
  it("have the reference's closed forms", function()
    for _, case in ipairs(support.reference "overfit_formulas") do
      local o = { objects = case.objects, train = case.train, eps = case.eps, errors = case.errors }
      for name, changes in pairs {
        single = { family = "single" },
        monotone = { family = "monotone_chain", length = case.length },
        unimodal = { family = "unimodal_chain", length = case.length },
        ball = { family = "ball", radius = case.radius },
      } do
        near(case[name], overfit.closed_form(with(o, changes)), 1e-10 * case[name], name)
      end
    end
  end)

  it("have closed forms that match enumeration", function()
    local rng = em.rng(2)
    for _ = 1, 40 do
      local objects = rng:integer(2, 12)
      local base = { objects = objects, errors = rng:integer(0, objects) }
      local split = { train = rng:integer(1, objects - 1), eps = rng:integer(-2, 10) / 20 }
      local length = { length = rng:integer(0, (objects - base.errors) // 2) }
      local shapes = { monotone_chain = length, unimodal_chain = length, layer = {}, ball = { radius = objects // 4 } }
      for family, shape in pairs(shapes) do
        for _, ties in ipairs { "pessimistic", family ~= "ball" and "optimistic" or nil } do
          local o = with(base, shape)
          local result = overfit.analyze(with(split, { losses = overfit[family](o), ties = ties }))
          local probability, pmf = overfit.closed_form(with(with(o, split), { family = family, ties = ties }))
          near(result.probability, probability, 1e-12, family)
          near(pmf or 0, pmf and result.excess_pmf or 0, 1e-12)
        end
      end
    end
  end)

  it("are enumerated through their repeated rows when the splits are too many", function()
    local o = { objects = 200, errors = 30, length = 5 }
    local result = overfit.analyze { losses = overfit.unimodal_chain(o), train = 60, eps = 0.1 }
    near(support.reference("overfit_formulas")[4].unimodal, result.probability, 1e-12)
  end)

  it("keep each column's errors when random or shuffled", function()
    local chain = overfit.monotone_chain { objects = 30, errors = 5, length = 6 }
    local shuffled = overfit.shuffle { losses = chain, seed = 1 }
    near(chain:sum(1), shuffled:sum(1), 0)
    assert.is_true(em.abs(chain - shuffled):sum() > 0)
    near({ 4, 4, 4 }, overfit.random { objects = 9, classifiers = 3, errors = 4 }:sum(1), 0)
    near(0.2, overfit.random { objects = 100, classifiers = 100, p = 0.2, seed = 1 }:mean(), 0.02)
  end)

  it("list thresholds and stumps", function()
    local losses, cuts = overfit.thresholds { x = { 3, 1, 3 }, y = { 1, -1, -1 } }
    assert.same({ { 0, 0, 1 }, { 1, 0, 0 }, { 1, 1, 0 } }, losses:totable())
    assert.same({ -math.huge, 1, 3 }, cuts:totable())
    assert.equal(6, overfit.stumps { X = { { 1, 9 }, { 2, 8 }, { 3, 7 } }, y = { 0, 1, 0 } }.cols)
  end)

  it("list every linear classifier in the plane, also for points on a line", function()
    local rng, grid, line = em.rng(3), {}, { { 0, 0 }, { 1, 1 }, { 1, 1 }, { 2, 2 } }
    for i = 0, 8 do
      grid[i + 1] = { 0.7 + i % 3 * 0.1, 0.1 + i // 3 * 0.3 }
    end
    -- Cover's count, the threshold functions of a 3 by 3 grid, and a line with a repeated point.
    for count, X in pairs { [92] = rng:normal(10, 2), [58] = grid, [6] = line } do
      local y = em.sign(em.sin(em.linspace(1, 9, #X)))
      local all = overfit.linear { X = X, y = y }
      assert.equal(count, all.cols)
      local some = overfit.linear { X = X, y = y, classifiers = 2000, seed = 1 }
      assert.equal(count, overfit.distinct { losses = em.hstack { all, some } }.cols)
    end
  end)

  it("refuse what cannot be built", function()
    raises(function() overfit.layer { objects = 100, errors = 50 } end, "1.01e29 classifiers")
    raises(function() overfit.unimodal_chain { objects = 6, errors = 1, length = 3 } end, "errors + 2 length")
    raises(function() overfit.stumps { X = { 1, 2, 3 }, y = { 1, 2, 3 } } end, "two labels")
    raises(function() overfit.linear { X = em.eye(3), y = { 0, 1, 1 } } end, "pass classifiers")
    raises(function() overfit.closed_form { family = "ball", objects = 9, eps = 0, errors = 1 } end, "needs a radius")
  end)
end)
