-- What workers, the journal and MPI cost, in wall time: these need an idle machine with two cores.
local core = require "ermine.core"
local runs = require "runs"

local STUDY = [[
print(em.scaling{problem = em.problems.growth{d = 8, gamma = 3, s = 0.5}, eps = em.geomspace(2e-2, 2e-3, 6),
  methods = {online = em.online.restarted(), offline = em.offline.erm()}, trials = %d})]]

-- With no formula for the risk, so that scoring counts too.
local OWN = [[
local problem = em.problem{d = 5, domain = em.ball{radius = 2},
  sample = function(rng) local a = rng:normal(5) return a, a[1] + rng:laplace() end,
  loss = function(x, a, b) return em.abs(a:dot(x) - b) end}
print(em.sample_size{problem = problem, method = em.offline.erm(), eps = 0.01})]]

local SWEEP = [[
print(#em.sweep{grid = {d = {5, 20, 80}}, trials = 2000, run = function(point, rng)
  return em.erm.solve{X = rng:normal(400, point.d), y = rng:rademacher(400), loss = "logistic", l2 = 0.01}.value
end})]]

local MILLION = [[
local function peak() return io.open("/proc/self/status"):read("a"):match "VmHWM:%s*(%d+)" * 1024 end
local before = peak()
local rows = em.sweep{grid = {x = em.linspace(0, 1, 1000)}, trials = 1000, run = function(point, rng)
  return {y = point.x + rng:normal()}
end}
print((peak() - before) / (3 * 8 * #rows))]]

-- The median seconds of a step that the ranks take together.
local STEP = [[
local runner, seconds = require "ermine.runner", em.zeros(%d)
local block = em.zeros(1 << 20)
for i = 1, #seconds do
  local start = em.clock()
  %s
  seconds[i] = em.clock() - start
end
print(seconds:quantile(0.5))]]

local function printed(words)
  local folder <close> = runs.folder {}
  local output, messages, status = folder:run(words)
  assert(status == 0, messages)
  return output
end

-- The best wall times of two commands, which take turns.
local function race(first, second)
  local best = { math.huge, math.huge }
  for _ = 1, 3 do
    for side, words in ipairs { first, second } do
      local start = core.clock()
      printed(words)
      best[side] = math.min(best[side], core.clock() - start)
    end
  end
  return best[1], best[2]
end

local function journal_cost(name, script)
  return { name = name, unit = "% more time", most = 3, figure = function()
    local without, with = race({ "--jobs=1", "-e", script }, { "--jobs=1", "--journal=j", "-e", script })
    return 100 * (with / without - 1)
  end }
end

local function two_workers(name, script)
  return { name = "two_workers_" .. name, unit = "times one worker", least = 1.7, figure = function()
    local one, two = race({ "--jobs=1", "-e", script }, { "--jobs=2", "-e", script })
    return one / two
  end }
end

local function step_cost(name, unit, scale, repeats, step)
  return { name = name, unit = unit, figure = function()
    return scale * printed { "-e", STEP:format(repeats, step), ranks = 2 }
  end }
end

return {
  journal_cost("journal_of_a_study", STUDY:format(1500)),
  journal_cost("journal_of_a_million_rows", MILLION),
  two_workers("study", STUDY:format(600)),
  two_workers("own_problem", OWN),
  two_workers("sweep", SWEEP),
  { name = "two_ranks", unit = "times one rank", least = 1.7, figure = function()
    local study = STUDY:format(4000) -- long beside the start of mpirun
    local one, two = race({ "--jobs=1", "-e", study, ranks = 1 }, { "-e", study, ranks = 2 })
    return one / two
  end },
  { name = "memory_of_a_million_rows", unit = "times the result", most = 1.5, figure = function()
    return tonumber(printed { "--journal=j", "-e", MILLION })
  end },
  step_cost("exchange", "µs", 1e6, 2000, "runner.once('', os.clock)"),
  step_cost("empty_map", "µs", 1e6, 2000, "runner.map{count = 2, task = os.clock}"),
  step_cost("sharing", "ms a MB", 1e3 / 33.55, 15, "runner.map{count = 4, task = function() return block end}"),
}
