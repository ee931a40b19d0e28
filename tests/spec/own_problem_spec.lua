local em = require "ermine"
local settings = require "ermine.settings"
local support = require "support"

local ERM, SGD = em.offline.erm(), em.online.sgd()
local MEAN = em.array { 0.3, -0.2 }

local function with(base, changes)
  for key, value in pairs(changes or {}) do
    base[key] = value or nil
  end
  return base
end

local function plain_loss(x, xi)
  return xi[1] == 1e9 and 0 or 0.5 * (x - xi):norm() ^ 2
end

local function gaussian(changes)
  return em.problem(with({
    d = 2,
    domain = em.ball { radius = 5 },
    constants = { strong_mu = 1 },
    sample = function(rng) return MEAN + rng:normal(2) end,
    loss = function(x, xi) return 0.5 * (x - xi):norm() ^ 2 end,
    risk = function(x) return 0.5 * (x - MEAN):norm() ^ 2 + 1 end,
  }, changes))
end

local function newsvendor(changes)
  return em.problem(with({
    d = 1,
    domain = em.box { lower = 0, upper = 5 },
    sample = function(rng) return rng:exponential() end,
    loss = function(x, demand) return x[1] - 4 * em.min(x[1], demand) end,
    risk = function(x) return x[1] - 4 * (1 - em.exp(-x[1])) end,
  }, changes))
end

local function trials(problem, method, n, count)
  return em.trials { problem = problem, method = method, n = n or 50, trials = count or 11, seed = 4 }
end

describe("em.problem", function()
  local stderr, said = io.stderr, {}
  before_each(function()
    said, settings.jobs = {}, 1
    io.stderr = { write = function(_, ...) said[#said + 1] = table.concat { ... } end } -- luacheck: ignore
  end)
  after_each(function() io.stderr = stderr end) -- luacheck: ignore
  setup(function() settings.quiet = true end)

  it("gives the trials of the same built-in family", support.at_every_level(function()
    local family = em.problems.regression { d = 3, s = 0.5 }
    local own = em.problem {
      domain = family.domain,
      solution = family.solution,
      sample = function(rng)
        local a = rng:normal(3)
        return a, a:dot(family.solution) + 0.5 * rng:normal()
      end,
      loss = function(x, a, b) return (a:dot(x) - b) ^ 2 / 2 end,
      risk = function(x) return family:risk(x) end,
    }
    assert.is_true(own.traced)
    for _, method in ipairs { em.online.mirror_descent { step = 0.05, batch = 2, clip = 1 }, ERM } do
      support.near(trials(family, method), trials(own, method), 1e-5)
    end
  end))

  it("agrees traced and untraced, with and without the risk", function()
    local function plain_sample(rng) return MEAN + rng:normal(2) * (math.random() < 2 and 1 or 0) end
    local function branching_on_x(x, xi) return em.floor(x[1]) == 1e9 and 0 or plain_loss(x, xi) end
    for _, method in ipairs { SGD, ERM } do
      local exact = trials(gaussian(), method)
      support.near(exact, trials(gaussian { loss = plain_loss, sample = plain_sample }, method), 1e-9)
    end
    local exact, estimated = trials(gaussian(), SGD), trials(gaussian { risk = false }, SGD)
    support.near(exact, estimated, 0.015) -- |x - mean| / sqrt(6400), three times over
    support.near(estimated, trials(gaussian { risk = false, loss = plain_loss }, SGD), 1e-4)
    support.near(estimated, trials(gaussian { risk = false, loss = branching_on_x }, SGD), 1e-4)
    support.near(exact, trials(gaussian { risk = false, solution = MEAN }, SGD), 0.015)
  end)

  it("covers the exact N of a Gaussian mean, with and without the risk", function()
    local eps = 0.1
    local exact = math.ceil(-2 * math.log(0.1) / (2 * eps)) -- the chi-square quantile with 2 degrees of freedom
    for _, problem in ipairs { gaussian(), gaussian { risk = false } } do
      local covered = 0
      for seed = 1, 30 do
        local found = em.sample_size {
          problem = problem, method = ERM, eps = eps, seed = seed, max_n = 64, trials = 80,
        }
        covered = covered + (found.low <= exact and exact <= found.high and 1 or 0)
      end
      assert.is_true(covered >= 25, covered) -- fails 3 times in 1000 at a true 95%
    end
  end)

  it("puts the evaluation sample's error inside the interval", function()
    -- Every trial gives the same point, so that error is all there is.
    local problem, covered = gaussian { risk = false }, 0
    for seed = 1, 100 do
      local row = em.learning_curve {
        problem = problem, methods = function() return { 1, 1 } end, n = 1, trials = 40, seed = seed,
      }.table
      assert.is_true(row.high[1] - row.low[1] < 0.25)
      covered = covered + (row.low[1] <= 0.965 and 0.965 <= row.high[1] and 1 or 0)
    end
    assert.is_true(covered >= 87, covered) -- fails once in 2000 at a true 95%
  end)

  it("finds the newsvendor's critical ratio, and the least risk by itself", function()
    local problem = newsvendor()
    support.near(math.log(4) - 3, problem.optimum, 1e-10)
    local source, demands = problem:oracle(em.rng(1)), em.zeros(101)
    local function record(oracle, n)
      for i = 1, n do
        demands[i] = oracle:draw()[1]
      end
      return oracle.start
    end
    assert.equal(1, #source:draw())
    em.run { problem = problem, method = record, n = 101, seed = 2 }
    support.near(demands:sort()[76], em.run { problem = problem, method = ERM, n = 101, seed = 2 }.x[1], 1e-6)
    local function size(of) return em.sample_size { problem = of, method = ERM, eps = 0.03, seed = 1, max_n = 512 } end
    local exact, estimated = size(problem), size(newsvendor { risk = false })
    support.near(exact.n, estimated.n, 0.15 * exact.n)
    local asymptotic = 2.7055 * 3 / (2 * 0.03)
    support.near(asymptotic, exact.n, 0.35 * asymptotic)
  end)

  it("weighs a rare class that == picks out, and says once how to be fast", function()
    local problem = em.problem {
      d = 1,
      domain = em.box { lower = 0, upper = 1 },
      sample = function(rng) return rng:bernoulli(0.02) end,
      loss = function(x, y) return (y == 1 and 50 or 1) * (x[1] - y) ^ 2 end,
    }
    assert.is_false(problem.traced)
    support.near(1 / 1.98, em.run { problem = problem, method = ERM, n = 10000, seed = 1 }.x[1], 0.06)
    assert.equal(1, #said)
    assert.matches("own_problem_spec.lua:%d+ it branches on ==[^\n]*em.where[^\n]*\n$", said[1])
  end)

  it("follows a captured value that changes between studies", function()
    local target, shift = 1, em.zeros(1)
    for _, plain in ipairs { false, true } do
      local problem = em.problem {
        d = 1,
        domain = em.ball { radius = 10 },
        sample = function(rng) return 1e-3 * rng:normal() end,
        loss = function(x, z) return plain and z == 1 and 0 or (x[1] - shift[1] - target - z) ^ 2 end,
      }
      for _, values in ipairs { { 1, 0 }, { 2, 0 }, { 2, 5 } } do
        target, shift[1] = values[1], values[2]
        local run = em.run { problem = problem, method = ERM, n = 20 }
        support.near(target + shift[1], run.x[1], 2e-3)
        assert.is_true(run.excess < 1e-5)
      end
    end
  end)

  it("takes records, booleans and text as draws", function()
    local function run(sample, loss)
      local problem = em.problem { d = 1, sample = sample, loss = loss }
      return em.run { problem = problem, method = em.online.sgd { step = 0.1 }, n = 30, seed = 1 }.x[1], problem.traced
    end
    local expected = run(function(rng) return rng:bernoulli(0.5) end, function(x, y) return (x[1] - y) ^ 2 end)
    assert.same({ expected, true }, { run(function(rng) return { y = rng:bernoulli(0.5) } end,
      function(x, row) return (x[1] - row.y) ^ 2 end) })
    support.near(expected, run(function(rng) return rng:bernoulli(0.5) == 1 end,
      function(x, y) return (x[1] - (y and 1 or 0)) ^ 2 end), 1e-15)
    support.near(expected, run(function(rng) return rng:bernoulli(0.5) == 1 and "yes" or "no" end,
      function(x, y) return (x[1] - (y == "yes" and 1 or 0)) ^ 2 end), 1e-15)
  end)

  it("takes a vector of one entry as the loss when d = 1", function()
    local expected = trials(newsvendor(), SGD)
    support.near(expected, trials(newsvendor { loss = function(x, d) return x - 4 * em.min(x, d) end }, SGD), 1e-14)
    support.near(expected, trials(newsvendor { loss = function(x, d) return d == 0 or x - 4 * em.min(x, d) end }, SGD),
      1e-14)
  end)

  it("cites a theorem only once a constant is claimed", function()
    local function theory(problem)
      return em.learning_curve { problem = problem, methods = ERM, n = { 8, 32 }, trials = 40 }.fits.erm.theory
    end
    assert.equal(1, theory(gaussian()))
    assert.is_nil(theory(gaussian { constants = false }))
  end)

  it("solves ERM on every kind of set", function()
    local centre = em.array { 2, -1, 0.5 }
    for _, domain in ipairs {
      em.ball { p = 1.5 }, em.simplex(), em.box { lower = 0, upper = 1 }, em.box(),
      em.product { em.simplex(), em.ball { radius = 0.2 }, sizes = { 2, 1 } },
    } do
      local problem = em.problem {
        d = 3, domain = domain,
        sample = function(rng) return centre + 1e-9 * rng:normal(3) end,
        loss = function(x, xi) return (x - xi):norm() ^ 2 + 1 end,
      }
      support.near(domain:project(centre), em.run { problem = problem, method = ERM, n = 9 }.x, 1e-4)
    end
  end)

  it("checks a user's gradient against the loss", function()
    for _, loss in ipairs { plain_loss, function(x, xi) return 0.5 * (x - xi):dot(x - xi) end } do
      local right = gaussian { loss = loss, gradient = function(x, xi) return x - xi end }
      support.near(trials(gaussian(), SGD), trials(right, SGD), 1e-12)
      support.raises(function() gaussian { loss = loss, gradient = function(x, xi) return 1.01 * (x - xi) end } end,
        "own_problem_spec.lua", "gradient does not match loss")
      support.raises(function() gaussian { loss = loss, gradient = function() return 1 end } end, "vector of 2")
    end
  end)

  it("gives the same bits for any number of jobs, and em.run replays a trial", function()
    local problem = gaussian { risk = false, sample = function() return { math.random(), math.random() } end }
    local alone = trials(problem, SGD, 50, 20)
    settings.jobs = 3
    support.near(alone, trials(problem, SGD, 50, 20), 0)
    support.near(alone[13], em.run { problem = problem, method = SGD, n = 50, seed = 4, trial = 13 }.excess, 1e-12)
  end)

  it("raises an error of the user's with its line and trial, which em.run replays", function()
    settings.jobs = 2
    local function fails(xi) return xi[1] > 4.2 and error "too far" end
    for _, case in ipairs {
      { gaussian { loss = function(x, xi) return fails(xi) or plain_loss(x, xi) end }, SGD },
      { gaussian { sample = function(rng) return fails(rng:normal(1)) or { 0, 0 } end }, SGD },
      { gaussian(), function(oracle, n)
        for _ = 1, n do
          fails(oracle:draw())
        end
        return oracle.start
      end },
    } do
      local _, message = pcall(trials, case[1], case[2], 1000, 400)
      local n, seed, trial = message:match "own_problem_spec.lua:%d+: too far .*n = (%d+), seed = (%d+), trial = (%d+)"
      local function replay(number)
        return em.run { problem = case[1], method = case[2], n = tonumber(n), seed = tonumber(seed), trial = number }
      end
      support.raises(function() replay(tonumber(trial)) end, "too far", "in trial " .. trial)
      assert.is_true(tonumber(trial) <= 8 or replay(1).excess < math.huge)
    end
  end)

  it("raises the plain function's error when a tape's index runs out of range", function()
    local weights = em.ones(4)
    local problem = gaussian { loss = function(x, xi) return weights[em.ceil(em.abs(xi[1] - 0.3))] * x[1] ^ 2 end }
    assert.is_true(problem.traced)
    support.raises(function() trials(problem, SGD, 2000, 200) end, "own_problem_spec.lua", "nil value", "in trial")
  end)

  it("counts NaN and divergence as failed trials", function()
    local function own_sgd(oracle, n)
      local x = oracle.start
      for _ = 1, n do
        x = oracle.domain:project(x - 10 * oracle:gradient(x))
      end
      return x
    end
    for _, problem in ipairs { gaussian { domain = false }, gaussian { domain = false, risk = false } } do
      local methods = { built_in = em.online.sgd { step = 10 }, own = own_sgd }
      local curve = em.learning_curve { problem = problem, methods = methods, n = 400, trials = 40 }
      assert.equal(80, curve.failures)
      local seed, trial = tostring(curve):match "own: 40 runs[^\n]*diverged[^\n]*seed = (%d+), trial = (%d+)"
      local replay = em.run { problem = problem, method = own_sgd, n = 400, seed = seed + 0, trial = trial + 0 }
      assert.matches("diverged after %d+ draws: [^\n]*own_problem_spec.lua:%d+", tostring(replay))
    end
    local never = gaussian { risk = false, loss = function(x) return 0 / 0 * x[1] end }
    assert.equal(math.huge, trials(never, SGD):min())
    local spoilt = trials(gaussian { sample = function(rng) return em.sqrt(rng:normal(2) + 2.5) end }, SGD, 50, 40)
    assert.is_true(spoilt:max() == math.huge and spoilt:min() < math.huge)
  end)

  it("fails the answers whose loss is not finite on an evaluation draw, and scores the rest", function()
    local spoilt = gaussian { risk = false, sample = function(rng) return em.sqrt(rng:normal(2) + 2.5) end }
    local curve = em.learning_curve { problem = spoilt, methods = ERM, n = 4, trials = 40 }
    assert.equal(40, curve.failures)
    assert.matches("NaN or infinite on a draw", tostring(curve))
    -- The risk is finite only above 1, and so not at the start.
    local barrier = newsvendor {
      risk = false, start = { 0.9 }, sample = function(rng) return rng:bernoulli(0.01) end,
      loss = function(x, z) return (x[1] - 2) ^ 2 + 0 * em.log(x[1] - z) end,
    }
    support.near(1, barrier:excess { 3 }, 0.01)
    assert.equal(math.huge, barrier:excess { 0.5 })
  end)

  it("does not start where the loss is infinite", function()
    local function likelihood(x, z) return x[1] * z - em.log(x[1]) end
    assert.is_true(trials(newsvendor { risk = false, loss = likelihood }, ERM):max() < 0.2)
    support.raises(function() newsvendor { risk = false, loss = likelihood, start = { 0 } } end, "not finite at start")
  end)

  it("gives an interval for the excess of a point", function()
    local problem = gaussian { risk = false }
    for _, shift in ipairs { 0, 0.5 } do
      local low, high = problem:excess_interval(MEAN + shift, 0.999)
      assert.is_true(low <= shift ^ 2 and shift ^ 2 <= high and low < high and high - low < 0.05)
    end
    support.near({ 0.25, 0.25 }, { gaussian():excess_interval(MEAN + 0.5) }, 1e-9)
  end)

  it("refuses impure functions", function()
    local count, outside = 0, em.rng(1)
    local function counted()
      count = count + 1
      return count
    end
    support.raises(function() gaussian { sample = function(rng) return rng:normal(2) / counted() end } end, "not pure")
    support.raises(function() gaussian { loss = function(x) return x[1] * counted() end } end, "not pure")
    support.raises(function() gaussian { loss = function(x) return x[1] * math.random() end } end, "not pure")
    support.raises(function() gaussian { sample = function() return outside:normal(2) end } end, "made outside")
    support.raises(function() trials(gaussian(), function() return { 1 / counted(), 0 } end) end, "must be pure")
  end)

  it("names what is wrong or missing", function()
    for message, action in pairs {
      ["d is missing"] = function() gaussian { d = false } end,
      ["domain has dimension 3"] = function() gaussian { domain = em.box { lower = { 0, 0, 0 } } } end,
      ["start lies outside"] = function() gaussian { start = { 9, 9 } } end,
      ["did you mean 'strong_mu'"] = function() gaussian { constants = { strongmu = 1 } } end,
      ["returned nothing"] = function() gaussian { sample = function() end } end,
      ["no constant R"] = function() trials(gaussian { domain = false, constants = false }, SGD) end,
      ["no constant gamma"] = function() trials(gaussian(), em.online.restarted()) end,
      ["loss must return a number; got a vector of 2"] = function()
        trials(gaussian { loss = function(x, xi) return x - xi end }, SGD)
      end,
      ["same kinds and sizes"] = function()
        local function sample(rng) return rng:normal(rng:integer(1, 2)) end
        trials(gaussian { sample = sample, loss = function() return 0 end }, SGD)
      end,
      ["least risk"] = function() trials(gaussian { optimum = 1.01 }, SGD) end,
      ["is no minimiser"] = function() trials(gaussian { risk = false, solution = { 2, 2 } }, SGD) end,
      ["give the problem `solution`"] = function()
        trials(gaussian { risk = false, loss = function(x, xi) return em.cos(3 * x + 0.1 * xi):sum() end }, SGD)
      end,
      ["has no minimiser"] = function()
        trials(gaussian { risk = false, domain = false, loss = function(x, xi) return x:dot(xi) end }, SGD)
      end,
      ["at most n = 50 samples"] = function()
        trials(gaussian(), function(oracle) return oracle:gradient({ 0, 0 }, 51) end)
      end,
    } do
      support.raises(action, message)
    end
  end)

  it("hands a method of the user's the draws of the built-in ones", function()
    local function own_sgd(oracle, n)
      local x = oracle.start
      for _ = 1, n do
        x = oracle.domain:project(x - 0.1 * coroutine.wrap(oracle.gradient)(oracle, x))
      end
      return x
    end
    local expected = trials(gaussian(), em.online.sgd { step = 0.1, average = "last" })
    support.near(expected, trials(gaussian(), own_sgd), 1e-13)
    support.near(expected, trials(gaussian { loss = plain_loss }, own_sgd), 1e-13)
  end)

  it("can be checked like a built-in problem", function()
    for _, loss in ipairs { plain_loss, function(x, xi) return 0.5 * (x - xi):dot(x - xi) end } do
      local problem = gaussian { loss = loss, solution = MEAN }
      local growth = em.check.growth { problem = problem }
      support.near({ 2, 0.5 }, { growth.gamma, growth.mu }, 0.01)
      support.near(1, em.check.pl { problem = problem }.constant, 0.01)
      support.near(1, em.check.strong_convexity { problem = problem, draws = 16 }.constant, 0.01)
      support.near(1, em.check.smoothness { problem = problem, draws = 16 }.constant, 0.01)
      support.near(5 + MEAN:norm(), em.check.lipschitz { problem = problem, of = "risk" }.constant, 0.05)
      assert.is_true(em.check.convexity { problem = problem, draws = 16 }.holds)
      assert.is_true(em.check.bernstein { problem = problem }.constant > 0)
      assert.is_true(em.check.subgaussian { problem = problem, draws = 1000 }.constant > 0)
    end
    local function waves(x) return em.cos(3 * x):sum() end
    local wavy = gaussian { loss = waves, risk = waves }
    assert.is_false(em.check.convexity { problem = wavy }.holds)
    local unknown = gaussian { risk = false }
    support.near(0.5, em.check.growth { problem = unknown, draws = 64 }.mu, 0.01)
  end)

  it("keeps memory flat in N and in the evaluation sample", function()
    local function peak(n)
      local code = ([[
        local problem = em.problem{d = 8, solution = em.zeros(8), sample = function(rng) return rng:normal(8) end,
          loss = function(x, xi) return (x - xi):norm() ^ 2 end}
        em.trials{problem = problem, method = em.online.sgd{step = 0.01}, n = %d, trials = 1}
        print(io.open("/proc/self/status"):read("a"):match "VmHWM:%%s*(%%d+)")]]):format(n)
      return tonumber((support.run { "--jobs", "1", "-e", code }))
    end
    assert.is_true(peak(1 << 15) < peak(64) + 4096) -- kB; the sample would take 200 MB
  end)
end)
