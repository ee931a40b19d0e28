local em = require "ermine"
local settings = require "ermine.settings"
local support = require "support"

local function with_jobs(jobs, body)
  local before = settings.jobs
  local _ <close> = setmetatable({}, { __close = function() settings.jobs = before end })
  settings.jobs = jobs
  return body()
end

local function draws(_, rng)
  return { given = rng:uniform(), stock = math.random(), unseeded = em.rng():uniform() }
end

describe("em.sweep", function()
  it("has a row for each point and trial, with names in sorted order", function()
    local f = em.sweep {
      grid = { b = { "x", "y" }, a = em.array { 1, 2 }, c = { double = function(x) return 2 * x end } },
      trials = 2,
      run = function(point, _, trial)
        return { sum = point.c(point.a) + trial, text = point.b .. "!", odd = trial == 1,
          rare = point.a == 2 and 7 or nil }
      end,
    }
    assert.same({ 1, 1, 1, 1, 2, 2, 2, 2 }, f.a:totable())
    assert.same({ "x", "x", "y", "y", "x", "x", "y", "y" }, f.b)
    assert.same({ 3, 4, 3, 4, 5, 6, 5, 6 }, f.sum:totable())
    assert.same({ a = 2, b = "y", c = "double", trial = 2, sum = 6, text = "y!", odd = 0, rare = 7 }, f[8])
    assert.is_true(f.rare[1] ~= f.rare[1])
  end)

  it("gives the same bits for any number of jobs, and leaves math.random the same", function()
    local function run()
      math.randomseed(5)
      local f = em.sweep { grid = { a = { 1, 2, 3 } }, trials = 700, seed = 4, run = draws }
      return { f.given:totable(), f.stock:totable(), f.unseeded:totable(), math.random() }
    end
    local alone = with_jobs(1, run)
    assert.same(alone, with_jobs(3, run))
    for k = 1, 3 do
      local sorted = em.array(alone[k]):sort()
      assert.is_true((sorted:slice(2, 2100) - sorted:slice(1, 2099)):min() > 0)
      support.near(0.5, sorted:mean(), 4 / math.sqrt(12 * 2100))
    end
  end)

  it("keeps a point's draws when the grid grows, and shares them when paired", function()
    local small = em.sweep { grid = { a = { 3 } }, trials = 2, seed = 1, run = draws }
    local large = em.sweep { grid = { a = { 1, 3.0 } }, trials = 3, seed = 1, run = draws }
    assert.same(small[2], large[5])
    local paired = em.sweep { grid = { a = { 1, 2 } }, trials = 2, paired = true, run = draws }
    assert.equal(paired.given[2], paired.given[4])
    assert.not_equal(paired.given[1], paired.given[2])
    assert.not_equal(em.sweep { run = draws }.given[1], em.sweep { run = draws }.given[1])
  end)

  it("keeps no more memory than its result", function()
    local peak = 0
    collectgarbage()
    local before = collectgarbage "count"
    with_jobs(1, function()
      em.sweep { trials = 50000, run = function(_, _, trial)
        if trial == 50000 then
          collectgarbage()
          peak = collectgarbage "count"
        end
        return trial
      end }
    end)
    assert.is_true((peak - before) * 1024 < 1.5 * 8 * 50000)
  end)

  it("refuses impure trials, in a sweep and in a study", function()
    local outside, calls, problem = em.rng(1), 0, em.problems.growth { d = 1 }
    local oracle = problem:oracle()
    local function count()
      calls = calls + 1
      return 1 / calls
    end
    for _, jobs in ipairs { 1, 2 } do
      with_jobs(jobs, function()
        for cause, draw in pairs {
          ["generator was made outside"] = function() return outside:uniform() end,
          ["oracle was made outside"] = function() return oracle:draw()[1] end,
          ["must be pure"] = count,
        } do
          support.raises(function() em.sweep { trials = 4, run = draw } end, cause)
          support.raises(function()
            em.trials { problem = problem, method = function() return { draw() } end, n = 1, trials = 16 }
          end, cause)
        end
      end)
    end
    assert.is_number(outside:uniform())
    assert.equal(2, #em.sweep { trials = 2, run = function() return { seconds = em.clock() } end })
  end)

  it("lets em.run replay a method that calls math.random", function()
    local problem, method = em.problems.growth { d = 1 }, function() return { math.random() } end
    local excess = em.trials { problem = problem, method = method, n = 1, trials = 12, seed = 3 }
    assert.equal(excess[11], em.run { problem = problem, method = method, n = 1, trial = 11, seed = 3 }.excess)
    assert.not_equal(excess[1], excess[2])
  end)

  it("names the grid point at which the function failed", function()
    local function run(point, _, trial) return 1 + ((point.d < 8 or point.way == "a" or trial < 2) and 1) end
    for jobs = 1, 2 do
      support.raises(function()
        with_jobs(jobs, function() em.sweep { grid = { d = { 4, 8 }, way = { "a", "b" } }, trials = 2, run = run } end)
      end, "arithmetic", "at d = 8, way = b, trial 2")
    end
  end)

  it("names what is wrong with its input", function()
    local function refuses(grid, result, cause)
      support.raises(function() em.sweep { grid = grid, run = function() return result end } end, "em.sweep", cause)
    end
    refuses({ a = {} }, 1, "grid.a is empty")
    refuses({ a = { 1, 1 } }, 1, "twice")
    refuses({ a = { 1, "x" } }, 1, "mixes")
    refuses({ a = { 0 / 0 } }, 1, "NaN")
    refuses({ 1, 2 }, 1, "name = values")
    refuses({ a = { 1 } }, nil, "must return a table")
    refuses({ a = { 1 } }, { a = 2 }, "column of the grid")
    refuses({ a = { 1 } }, { x = { 1 } }, "a result is a number")
    refuses({ a = em.linspace(0, 1, 1e5), b = em.linspace(0, 1, 1e5) }, 1, "over the limit")
  end)
end)
