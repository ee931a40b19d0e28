local core = require "ermine.core"
local lfs = require "lfs"
local runner = require "ermine.runner"
local settings = require "ermine.settings"
local support = require "support"

local function pid()
  local file <close> = assert(io.open "/proc/self/stat")
  return file:read "n"
end

local function spin(seconds)
  local stop = core.clock() + seconds
  repeat until core.clock() > stop
end

local function descriptors()
  local count = 0
  for _ in lfs.dir "/proc/self/fd" do
    count = count + 1
  end
  return count
end

for _, jobs in ipairs { 1, 3 } do
  describe(("a map on %d process(es)"):format(jobs), function()
    local before = settings.jobs
    before_each(function() settings.jobs = jobs end)
    after_each(function() settings.jobs = before end)

    it("returns each kind of value unchanged", function()
      local values = { 1, 2.5, "a\0b", false, math.mininteger, { 1, { x = true }, y = "" }, ("x"):rep(300000) }
      local got = runner.map { count = #values, task = function(i) return values[i] end }
      assert.same(values, got)
      assert.equal("integer", math.type(got[1]))
      assert.same({}, runner.map { count = 0, task = error })
    end)

    it("copies arrays, so that a task may reuse one", function()
      local matrix = core.to_array { { 0, 2 }, { 3, 4 } }
      local got = runner.map { count = 3, task = function(i)
        matrix[1][1] = i
        return { matrix, matrix[2] }
      end }
      support.near({ { { 1, 2 }, { 3, 4 } }, { 3, 4 } }, got[1], 0)
    end)

    it("collects many cheap tasks in order", function()
      local seen = 0
      runner.map { count = 50000, task = function(i) return -i end, collect = function(i, value)
        seen = i == seen + 1 and value == -i and i or error "out of order"
      end }
      assert.equal(50000, seen)
    end)

    it("raises the error of the lowest index, and leaves nothing behind", function()
      local open = descriptors()
      support.raises(function()
        runner.map { count = 100, task = function(i)
          spin(i == 2 and 0.02 or 0)
          return i < 2 or error("task " .. i .. " failed")
        end }
      end, "task 2 failed")
      support.raises(function()
        runner.map { count = 1000000, task = function(i) return i end, collect = function() error "stop" end }
      end, "stop")
      assert.equal(open, descriptors())
      assert.equal(jobs, runner.jobs())
    end)

    it("refuses a value that cannot travel", function()
      local loop = {}
      loop[1] = loop
      support.raises(function() runner.map { count = 2, task = function() return print end } end, "got a function")
      support.raises(function() runner.map { count = 2, task = function() return loop end } end, "contains itself")
    end)

    it("gives every unseeded call its own seed", function()
      local seen = {}
      for _ = 1, 2 do
        for _, seeds in ipairs(runner.map { count = 4, task = function()
          local inner = runner.map { count = 2, task = function() return runner.seed() end }
          return { runner.seed(), runner.seed(), inner[1], inner[2] }
        end }) do
          for _, seed in ipairs { runner.seed(), table.unpack(seeds) } do
            assert.is_nil(seen[seed])
            seen[seed] = true
          end
        end
      end
      assert.equal(7, runner.seed(7))
    end)
  end)
end

describe("forked workers", function()
  local before = settings.jobs
  before_each(function() settings.jobs = 2 end)
  after_each(function() settings.jobs = before end)

  it("run the tasks, with nested maps inline, and are gone afterwards", function()
    for _, pids in ipairs(runner.map { count = 4, task = function()
      return { pid(), runner.map { count = 2, task = pid }[2] }
    end }) do
      assert.not_equal(pid(), pids[1])
      assert.equal(pids[1], pids[2])
      assert.is_nil(lfs.attributes("/proc/" .. pids[1]))
    end
  end)

  it("are not started for a map known to be short", function()
    local ran_here = false
    for _ = 1, 20 do
      runner.map { count = 4, task = function() ran_here = true end }
    end
    assert.is_true(ran_here)
  end)

  it("are reported with their task when they die", function()
    local parent = pid()
    support.raises(function()
      runner.map { count = 5, task = function(i)
        return i == 4 and pid() ~= parent and os.execute("kill -KILL " .. pid())
      end }
    end, "a worker died in task 4 of 5: Killed")
  end)
end)
