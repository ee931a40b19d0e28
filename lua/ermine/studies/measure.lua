-- Runs bundles of trials on all cores and gathers their excess risks.
local core = require "ermine.core"
local purity = require "ermine.studies.purity"
local run_trials = require "ermine.studies.run_trials"
local runner = require "ermine.runner"
local schema = require "ermine.schema"

---@class em.Request
---@field method em.Method
---@field name string? what the user calls it
---@field sizes integer[] increasing
---@field target em.Target

---What em.read.journal needs to name the entries of a block.
---@param problems em.Problem[]
---@param requests em.Request[]
---@return any[]
local function layout(problems, requests)
  local names, answer_widths, series = {}, {}, {}
  for i, problem in ipairs(problems) do
    names[i], answer_widths[i] = problem.name, problem.hints.estimated_risk and problem.d or false
  end
  for _, request in ipairs(requests) do
    local method = request.method
    local eps = method.depends_on_eps and request.target.eps or false
    for _, n in ipairs(request.sizes) do
      series[#series + 1] = { request.name or method.label, n, eps, method.name }
    end
  end
  return { "trials", core.LANES, names, series, answer_widths }
end

---Runs trials 1 to `trials` of every request, on shared draws.
---@param problems em.Problem[] as problems.ready gives them
---@param requests em.Request[]
---@param trials integer
---@param seed integer
---@return em.Array[][] excess for each problem, a vector for each size of each request; where the risk
---is estimated, it holds the answers instead, one after another
---@return fun(excess: em.Array[][]) scored takes the same, once the answers are scored, for the journal
return function(problems, requests, trials, seed)
  local learners, excess, widths, largest, all_scored = {}, {}, {}, 0, true
  for i, problem in ipairs(problems) do
    learners[i], excess[i], widths[i] = {}, {}, problem.hints.estimated_risk and problem.d or 1
    all_scored = all_scored and not problem.hints.estimated_risk
    for _, request in ipairs(requests) do
      local planned = request.method.plan(problem, request.sizes, request.target)
      table.move(planned, 1, #planned, #learners[i] + 1, learners[i])
      for _, n in ipairs(request.sizes) do
        table.insert(excess[i], schema.em.zeros(trials * widths[i]))
        largest = math.max(largest, n)
      end
    end
  end

  ---Problems alternate, so that the share done is a fair guide to the time left.
  local function locate(task)
    return (task - 1) % #problems + 1, (task - 1) // #problems * core.LANES + 1
  end
  runner.map {
    label = ("%d trials up to N = %d"):format(trials, largest),
    count = #problems * ((trials + core.LANES - 1) // core.LANES),
    task = function(task)
      local i, first = locate(task)
      local block = run_trials(problems[i], learners[i], seed, first, math.min(core.LANES, trials - first + 1))
      if task == 1 then
        purity.check_learners(problems[i], learners[i], seed, block)
      end
      return block
    end,
    collect = function(task, block)
      local i, first = locate(task)
      core.scatter(block, excess[i], (first - 1) * widths[i] + 1)
    end,
    layout = function() return layout(problems, requests) end,
  }
  return excess, all_scored and function() end or runner.sequel()
end
