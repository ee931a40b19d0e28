-- The transport that runs tasks in forked workers, which inherit closures and data as they are.
local core = require "ermine.core"
local path = require "ermine.runner.path"

---Never returns: `claim` ends the process when no task is left.
---@param workers any
---@param job em.Job
local function serve(workers, job)
  local _, failure = pcall(function()
    while true do
      workers:submit(path.run(job.key, workers:claim(), job.task))
    end
  end)
  if not pcall(workers.submit, workers, failure, true) then
    workers:submit(tostring(failure), true)
  end
  workers:claim()
end

---@param job em.Job
---@param first integer
---@param processes integer
---@return number seconds what a task took on average
return function(job, first, processes)
  local workers <close>, is_worker = core.fork_workers(processes, first, job.count)
  if is_worker then
    serve(workers, job)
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
