-- One task, run away from the process that collects it.
local path = require "ermine.runner.path"

---@param transport any
---@param job em.Job
---@param index integer
local function run_and_submit(transport, job, index)
  transport:submit(index, path.run(job.key, index, job.task))
end

---Submits the task's value, or else its error.
---@param transport any
---@param job em.Job
---@param index integer
---@return boolean ok
---@return any failure
return function(transport, job, index)
  local ok, failure = pcall(run_and_submit, transport, job, index)
  if not ok and not pcall(transport.submit, transport, index, failure, true) then
    transport:submit(index, tostring(failure), true)
  end
  return ok, failure
end
