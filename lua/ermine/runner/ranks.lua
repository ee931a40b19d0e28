-- The transport for MPI. Every rank runs the script; they share the tasks of each map and all
-- receive every result, so they stay in step.
local attempt = require "ermine.runner.attempt"
local core = require "ermine.core"
local state = require "ermine.runner.state"

---@class em.Ranks
---@field link any
---@field rank integer from 0
---@field size integer
---@field abandoned boolean? it gave up waiting for the others
local Ranks = {}
Ranks.__index = Ranks

---How long a rank with an error gives the others to get there too, so that rank 0 reports it once.
local GRACE_SECONDS = 2

---Whether an error raised here could be caught by more than the host's own xpcall.
---@return boolean
local function is_catchable()
  local handlers, level, frame = 0, 1, debug.getinfo(1, "f")
  while frame do
    handlers = handlers + ((frame.func == pcall or frame.func == xpcall) and 1 or 0)
    level = level + 1
    frame = debug.getinfo(level, "f")
  end
  return handlers > 1 or not select(2, coroutine.running())
end

---Only rank 0 is heard, except from within tasks.
---@param muted boolean
function Ranks:mute(muted)
  if self.rank > 0 then
    self.link:mute(muted)
  end
end

---Runs this rank's share of the tasks, and returns when every rank has.
---@param job table an em.Job; with a count of 0, only its `signature` and `finished`
function Ranks:work(job)
  local failure, deadline = nil, math.huge
  self.link:begin(job)
  repeat
    local task, done = self.link:claim()
    if math.type(task) then
      local ok, why = attempt(self.link, job, task)
      failure = not ok and why or failure
    elseif task == "lost" and not is_catchable() then
      deadline = core.clock() + GRACE_SECONDS
    elseif task == "wait" and core.clock() > deadline then
      self.abandoned = true -- the others are deep in tasks whose results nobody needs
      error(failure, 0)
    end
    if job.progress then
      job.progress:update(done)
    end
  until task == "over"
end

function Ranks:__close()
  state.outlet = nil
  self.link:halt()
  self:mute(true)
end

---@param job em.Job
function Ranks:map(job)
  local finished <close> = job.finished or core.ledger()
  job.finished = finished
  do
    local _ <close> = self
    state.outlet = self.link
    self:mute(false)
    self:work(job)
  end
  self.link:share()
  for index = 1, job.count do
    local value = finished:value(index)
    if select(3, finished:at(index)) then
      error(value, 0)
    end
    job.collect(index, value)
  end
end

---Waits for all ranks, runs `action` on rank 0 alone, and gives each what it returned or raised.
---@param purpose string the same on every rank
---@param action function
---@param ... any
---@return any ...
function Ranks:once(purpose, action, ...)
  local outcome <close> = core.ledger()
  self:work { count = 0, signature = core.digest(purpose), finished = outcome }
  if self.rank == 0 then
    outcome:append(1, table.pack(pcall(action, ...)))
  end
  self.link:share()
  local values = outcome:value(1)
  if not values[1] then
    error(values[2], 0)
  end
  return table.unpack(values, 2, values.n)
end

---A failed rank other than 0 waits to be ended, since rank 0 most likely has the same error.
---@param message string?
---@return string? message to show if it is not
function Ranks:outlast(message)
  if self.rank == 0 then
    return message
  end
  self.link:rest(self.abandoned and 0 or GRACE_SECONDS + self.rank / self.size)
  self:mute(false)
  return message and ("rank %d: %s"):format(self.rank, message)
end

---@param link any
---@param rank integer
---@param size integer
---@return em.Ranks
return function(link, rank, size)
  local ranks = setmetatable({ link = link, rank = rank, size = size }, Ranks)
  ranks:mute(true)
  return ranks
end
