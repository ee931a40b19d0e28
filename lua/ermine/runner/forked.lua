-- The transport that runs tasks in forked workers, which inherit closures and data as they are.
local attempt = require "ermine.runner.attempt"
local core = require "ermine.core"
local state = require "ermine.runner.state"

---@param job em.Job
---@param first integer
---@param processes integer
---@return number seconds what a task took on average
return function(job, first, processes)
  local workers <close>, is_worker = core.fork_workers(processes, job, first)
  if is_worker then
    state.is_fork, state.outlet = true, workers
    while true do
      attempt(workers, job, workers:claim()) -- `claim` ends the process when no task is left
    end
  end
  local index = first
  while index <= job.count do
    local arrived, value, failed = workers:receive()
    if failed then
      error(value, 0)
    elseif arrived then
      job.collect(index, value)
      index = index + 1
    end
    job.progress:update(index - 1)
  end
  return workers:close()
end
