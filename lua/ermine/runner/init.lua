-- Runs independent tasks on all cores or ranks, with results that do not depend on how many there are.
local core = require "ermine.core"
local forked = require "ermine.runner.forked"
local path = require "ermine.runner.path"
local progress = require "ermine.progress"
local settings = require "ermine.settings"
local state = require "ermine.runner.state"

---@class em.Map
---@field count integer
---@field label string? names the work in the progress line, and is part of its signature
---@field task fun(index: integer): any must be pure; returns numbers, text, booleans, arrays or plain tables
---@field collect fun(index: integer, value: any)? called in this process, in index order
---@field layout (fun(): any[])? what em.read.journal needs to make rows of the tasks; lists only, no keys.
---Without it the tasks make no rows

---What a transport is given. It runs the tasks from some index on through `path.run`, passes each
---value to `collect` in order, and raises the error of the lowest index.
---@class em.Job
---@field key integer the same on every run of the script
---@field count integer
---@field task fun(index: integer): any
---@field collect fun(index: integer, value: any)
---@field progress em.Progress
---@field signature integer? tells this work from other work, between ranks and between runs
---@field finished any the ledger of tasks that need not run again, if any
---@field journal any takes each new result, if there is one

local runner = {}

---Work shorter than this is done sooner than workers are started and ended.
local FORK_SECONDS = 3e-3

---What a task took the last time, for each place in the source that defines one.
---@type table<string, number>
local task_seconds = {}

local idle_on_close = setmetatable({}, { __close = function() state.running = false end })

---A hash of the seeds used so far outside maps. Each study takes one seed.
local seed_trail = 0

---`given`, or else a seed that differs at each call and follows from `--seed`.
---@param given integer?
---@return integer
function runner.seed(given)
  local seed = given or path.next_seed()
  seed_trail = state.running and seed_trail or path.mix(seed_trail, seed)
  return seed
end

local cores

---How many processes a map started here could use.
---@return integer
function runner.jobs()
  cores = cores or core.usable_cores()
  return state.running and 1 or state.ranks and state.ranks.size or settings.jobs or cores
end

---False where output is dropped: on ranks other than 0, outside tasks.
---@return boolean
function runner.is_heard()
  return not state.ranks or state.ranks.rank == 0 or state.running
end

---Whether tasks are saved or sent between ranks, and should therefore be small.
---@return boolean
function runner.wants_small_tasks()
  return not state.running and (settings.journal or state.ranks) ~= nil
end

---Calls `action`. Under MPI and outside tasks only rank 0 does, and every rank gets the outcome.
---@param purpose string
---@param action function returns what a task may
---@param ... any
---@return any ...
function runner.once(purpose, action, ...)
  if state.ranks and not state.running then
    return state.ranks:once(purpose, action, ...)
  end
  return action(...)
end

---A function that stores, for em.read.journal, what was later worked out from the last map's values.
---@return fun(value: any)
function runner.sequel()
  local journal = not state.running and state.journal
  local call = journal and journal.call
  return function(value)
    if journal then
      journal:record({ "sequel", call }, value)
    end
  end
end

---A copy of a task's value, as any transport would deliver it.
---@param job em.Job
---@param index integer
---@return any
local function result(job, index)
  if not job.journal then
    return core.copy_result(path.run(job.key, index, job.task))
  elseif job.finished then
    local found, value = job.finished:find(index)
    if found then
      return value
    end
  end
  local start = core.clock()
  local value = path.run(job.key, index, job.task)
  return job.journal:add(core.clock() - start, index, value)
end

---Runs tasks in this process until, if `may_fork`, the rest look worth forking for.
---@param job em.Job
---@param may_fork boolean
---@return integer done
---@return number seconds what a task took on average
local function inline(job, may_fork)
  local start, count = core.clock(), job.count
  for index = 1, count do
    job.collect(index, result(job, index))
    job.progress:update(index)
    if may_fork and count - index > 1 then
      local spent = core.clock() - start
      if spent > FORK_SECONDS or spent > FORK_SECONDS / 10 and spent / index * (count - index) > FORK_SECONDS then
        return index, spent / index
      end
    end
  end
  return count, (core.clock() - start) / math.max(count, 1)
end

---A task cannot be timed without running it, and running a long one first would idle the other
---cores. So a map starts inline only when its last run says that it will be short.
---@param job em.Job
---@param jobs integer
local function schedule(job, jobs)
  local defined = debug.getinfo(job.task, "S")
  local place = defined.short_src .. defined.linedefined
  local done, seconds = 0, task_seconds[place] or math.huge
  if seconds * job.count < FORK_SECONDS then
    done, seconds = inline(job, true)
  end
  task_seconds[place] = done < job.count and forked(job, done + 1, math.min(jobs, job.count - done)) or seconds
end

---Runs `task(1)` to `task(count)`. A map inside another runs inline and shows no progress.
---@param map em.Map
---@return any[]? values in order, unless there is a `collect`
function runner.map(map)
  local jobs, nested = runner.jobs(), state.running
  local key, _ <close> = path.next_map()
  local _ <close> = not nested and idle_on_close
  local meter <close> = progress.new(map.label or "working", map.count, nested or not runner.is_heard())
  state.running = true

  local values = not map.collect and {} or nil
  local collect = map.collect or function(index, value) values[index] = value end
  local job = { key = key, count = map.count, task = map.task, collect = collect, progress = meter }
  if not nested and (state.journal or state.ranks) then
    local layout = map.layout and map.layout()
    job.signature = core.digest { key, job.count, seed_trail, map.label or "", layout }
    if state.journal then
      state.journal:begin(job, layout, seed_trail)
    end
  end
  local finished <close> = job.finished
  if state.ranks and not nested then
    state.ranks:map(job)
  elseif jobs > 1 and job.count - #(finished or {}) > 1 then
    schedule(job, jobs)
  else
    inline(job, false)
  end
  return values
end

return runner
