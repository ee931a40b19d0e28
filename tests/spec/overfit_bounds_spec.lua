local em = require "ermine"
local support = require "support"

local near, raises, with, overfit = support.near, support.raises, support.with, em.overfit
local PROVEN = { "mcdiarmid", "theorem1", "subgaussian", "bousquet" }

local function at_most(small, large, label)
  assert.is_true(small <= large + 1e-12, ("%s: %.17g is above %.17g"):format(label, small, large))
end

local function repeated(rows, counts)
  local numbers = {}
  for i, count in ipairs(counts) do
    numbers[i] = em.zeros(count) + i
  end
  return em.array(rows):take(em.concat(numbers))
end

-- Few distinct rows keep the truth exact at sizes where the bounds say something.
local function random_population(rng, real)
  local rows = real and em.square(rng:uniform(3, 6)) or rng:bernoulli(0.4, 3, 6)
  return repeated(rows, rng:integer(3, 70, 3))
end

describe("bounds on the probability of overfitting", function()
  it("match the reference", function()
    for _, case in ipairs(support.reference "overfit_enumerated") do
      local found = overfit.bounds { losses = case.losses, train = case.train, eps = case.eps }
      near({ case.union, case.sc }, { found.union, found.sc }, 1e-10, case.name)
    end
  end)

  it("are in order and never below the truth", function()
    local rng = em.rng(1)
    for _ = 1, 200 do
      local objects = rng:integer(2, 12)
      local losses = rng:bernoulli(rng:uniform(), objects, rng:integer(1, 30))
      local o = { losses = losses, train = rng:integer(1, objects - 1), eps = rng:integer(-1, 12) / 20 }
      local truth, found = overfit.analyze(o), overfit.bounds(o)
      at_most(truth.probability, found.sc, "sc")
      at_most(math.max(found.sc, truth.uniform), found.union, "union")
      at_most(found.union, found.vc, "vc")
      at_most(found.vc, found.vc_exponential, "vc_exponential")
    end
  end)

  it("need binary losses", function()
    raises(function() overfit.bounds { losses = { { 0.5 }, { 1 } }, eps = 0.1 } end, "em.overfit.bounds", "0 or 1")
  end)
end)

describe("em.overfit.concentration", function()
  it("gives the exact tail and Theorem 1 for one column", function()
    local losses = repeated({ { 1 }, { 0 } }, { 4, 6 })
    local found = overfit.concentration { losses = losses, z = { 0, 0.2, 0.4 } }
    near({ 132 / 252, 12 / 252, 0 }, found.table.probability, 1e-12)
    near(math.exp(-5 * (0.4 - 4 / 35) ^ 2 / (16 * 0.4)), found.table.theorem1[3], 1e-12)
  end)

  it("has no bound below the true tail, even from few splits", function()
    local rng = em.rng(2)
    for trial = 1, 40 do
      local losses = trial % 4 == 0 and rng:bernoulli(0.3, 10, 8) or random_population(rng, trial % 2 == 1)
      local o = { losses = losses, train = rng:integer(1, losses.rows - 1) }
      local exact = overfit.concentration(o).table
      local rough = overfit.concentration(with(o, { splits = 5, seed = 1 })).table
      for _, name in ipairs(PROVEN) do
        at_most((exact.probability - em.min(exact[name], rough[name])):max(), 0, name)
      end
    end
  end)
end)

describe("em.overfit.localize", function()
  it("matches the reference", function()
    for _, case in ipairs(support.reference "overfit_localised") do
      local o = { losses = repeated(case.rows, case.counts), train = case.train }
      local found = overfit.localize(with(o, { eta = case.eta, differences = { "pairs", "anchored" } }))
      near(case.levels, found.levels, 1e-10)
      near(case.excess_pmf, overfit.analyze(o).excess_pmf, 1e-10)
      assert.equal(8, #found.table)
      for _, row in ipairs(found.table) do
        local expected = case[row.differences]
        for _, name in ipairs { "mean", "mean_iid", "diam2", "variance" } do
          near(expected[name], found.profiles[row.differences][name], 1e-10, name)
        end
        expected = expected[row.inequality]
        near(expected.u_at_t3, found:limit { t = 3, inequality = row.inequality, differences = row.differences }, 1e-10)
        near({ expected.global, expected.localised }, { row.global, row.localized }, 1e-10, row.inequality)
        at_most(found.bound, row.localized, "the least bound")
      end
    end
  end)

  it("is never below the true quantile", function()
    local rng, narrowed = em.rng(3), 0
    for trial = 1, 90 do
      local losses = random_population(rng, trial % 2 == 1)
      local o = {
        losses = losses, train = rng:integer(1, losses.rows - 1), eta = rng:uniform(),
        differences = { "pairs", "anchored" }, sampling = trial % 3 == 0 and "iid" or "split",
      }
      local exact = overfit.localize(o)
      at_most(exact.truth, exact.bound, "exact")
      narrowed = narrowed + (exact.bound < exact.levels:max() and 1 or 0)
      for _, mean in ipairs { "direct", "rademacher" } do
        local simulated = overfit.localize(with(o, { splits = 64, seed = trial, mean = mean }))
        at_most(exact.bound, simulated.bound, mean)
        at_most((exact.profiles.pairs.mean_iid - simulated.profiles.pairs.mean_iid):max(), 0, mean)
      end
    end
    assert.is_true(narrowed > 45)
  end)

  it("has the same local Rademacher averages from bits and from real numbers", support.at_every_level(function()
    local o = { losses = em.rng(4):bernoulli(0.3, 90, 40), train = 300, sampling = "iid", mean = "rademacher",
      splits = 200, seed = 1 }
    local binary = overfit.localize(o).profiles.anchored.mean
    local real = overfit.localize(with(o, { losses = o.losses / 2 })).profiles.anchored.mean
    near(binary - binary[1], 2 * (real - real[1]), 1e-12)
    assert.is_true(binary:max() > binary[1])
  end))

  it("labels a heuristic, and prefers a proven bound", function()
    local o = { losses = repeated({ { 0, 1 }, { 0, 0 } }, { 5, 45 }), K = 0.01 }
    local alone = overfit.localize(with(o, { inequality = "talagrand" }))
    assert.same({ 0, "heuristic" }, { alone.bound, alone.label })
    assert.equal("proven", overfit.localize(with(o, { inequality = { "talagrand", "theorem1" } })).label)
    raises(function() overfit.localize(with(o, { inequality = "theorem1", sampling = "iid" })) end, "for splits")
  end)
end)

describe("bounds from the training sample", function()
  it("have the reference's Rademacher averages, exactly and within their intervals", function()
    for _, case in ipairs(support.reference "overfit_enumerated") do
      for _, name in ipairs { "rademacher", "permutational" } do
        local o = { losses = em.array(case.losses):slice(1, case.train), permutational = name == "permutational" }
        if case[name] then
          near(case[name], overfit.rademacher(o).value, 1e-10, case.name)
          local drawn = overfit.rademacher(with(o, { signs = 20000, seed = 1, confidence = 0.999 }))
          assert.is_true(drawn.low <= case[name] and case[name] <= drawn.high, case.name)
        end
      end
    end
  end)

  it("follow their formulas", function()
    local losses = repeated({ { 0, 1 }, { 0, 0 } }, { 2, 98 })
    local found, t = overfit.sample_bounds { losses = losses }, math.log(4 / 0.05)
    near(-0.02 + math.sqrt(2 * t * 0.02 / 100) + 8 * t / 300, found.local_bernstein, 1e-12)
    near(2 * 0.005 + 4 * math.sqrt(math.log(3 / 0.05) / 200), found.rademacher, 1e-12)
  end)

  it("fail no more often than they may", function()
    local rng, failures = em.rng(5), 0
    local population = rng:bernoulli(0.3, 400, 30)
    local risks = population:mean(1)
    for seed = 1, 100 do
      local sample = population:take(rng:permutation(400):slice(1, 200))
      local found = overfit.sample_bounds { losses = sample, objects = 400, eta = 0.2, signs = 256, seed = seed }
      local failed = risks[found.best] - risks:min() > found.local_bernstein
        or 2 * (risks - sample:mean(1)):max() > found.permutational
      failures = failures + (failed and 1 or 0)
    end
    assert.is_true(failures <= 20)
  end)
end)

describe("the script model_selection", function()
  it("reads a spreadsheet's CSV, and names a column that holds no losses", function()
    local folder <close> = support.scratch_folder()
    local path = folder.path .. "/losses.csv"
    local text = "id;ridge;name;forest\r\n7;0,5;a;0,25\r\n8;0;b;0,5\r\n9;1;c;0\r\n"
    assert(io.open(path, "w")):write(text):close()
    local output = support.run { "--out", folder.path, "model_selection", "file=" .. path, "drop=id", "splits=64" }
    assert.matches("is 'forest', with mean loss 0.25", output, 1, true)
    assert.matches("column 'id' is 9", select(2, support.run { "model_selection", "file=" .. path }), 1, true)
  end)
end)

describe("em.problems.finite_class", function()
  local losses = repeated({ { 1, 0, 0, 1 }, { 0, 1, 1, 1 }, { 0, 0, 1, 0 }, { 0, 0, 0, 0 } }, { 2, 3, 4, 11 })

  it("gives ERM the excess that enumeration does", support.at_every_level(function()
    for _, ties in ipairs { "pessimistic", "optimistic", "first" } do
      local problem = em.problems.finite_class { losses = losses, ties = ties }
      local excess = em.trials { problem = problem, method = em.offline.erm(), n = 6, trials = 4000, seed = 1 }
      local exact = overfit.analyze { losses = losses, train = 6, sampling = "iid", ties = ties }
      near(exact.mean_excess, excess:mean(), 4 * excess:std() / math.sqrt(4000), ties)
    end
  end))

  it("serves online, regularised and user methods", function()
    local problem = em.problems.finite_class { losses = losses }
    near({ 0.1, 0.15, 0.35, 0.25 }, problem:risk_gradient(problem.start), 1e-15)
    near(0.125, problem:risk { 0.5, 0.5, 0, 0 }, 1e-15)
    local oracle = problem:oracle(em.rng(1))
    for _ = 1, 20 do
      local draw = oracle:draw()
      near(losses[draw[1]], oracle:gradient_at(problem.start, draw), 0)
      near(losses[draw[1]]:mean(), oracle:loss_at(problem.start, draw), 1e-15)
    end
    for _, method in ipairs { em.online.mirror_descent(), em.offline.regularized { mu = 0.01 } } do
      at_most(em.run { problem = problem, method = method, n = 20000, seed = 1 }.excess, 0.02, tostring(method))
    end
  end)
end)
