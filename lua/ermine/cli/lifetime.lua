-- The start and end of a run: joining the other ranks, opening the journal, and leaving both.
local core = require "ermine.core"
local exit = require "ermine.cli.exit"
local settings = require "ermine.settings"
local state = require "ermine.runner.state"

local lifetime = {}

local FIRST_SIGNAL_STATUS = 128

function lifetime.join_ranks()
  local link, rank, size = core.join_ranks()
  state.ranks = link and require "ermine.runner.ranks"(link, rank, size)
end

---What makes this run the one it is, besides the files that it reads.
---@param plan table
---@param text string?
---@return table<string, string|integer>
local function facts(plan, text)
  local found = { ["the script"] = core.digest { plan.code, text }, ["--seed"] = tostring(settings.seed) }
  for position, word in ipairs(plan.words) do
    local name, value = word:match "^([^=]+)=(.*)"
    found[name and "parameter " .. name or "argument " .. position] = value or word
  end
  return found
end

---Saves the journal and, after a success, waits for the other ranks.
---@return string? failure
local function wind_down(succeeded)
  local failure
  if state.ranks then
    state.ranks.link:halt()
  end
  if state.journal then
    failure, state.journal = state.journal.file:close() or state.journal.refusal, nil
  end
  if state.ranks and succeeded and not failure then
    local met, why = pcall(state.ranks.once, state.ranks, "end", function() end)
    failure = not met and tostring(why) or nil
  end
  return failure
end

---Reports how the run ended. Under MPI a failure ends every rank.
---@param status integer
---@param message string?
---@return integer status
function lifetime.finish(status, message)
  if message and status == 0 then
    print(message)
    message = nil
  end
  local failure = wind_down(status == 0)
  if failure and not (message or ""):find(failure, 1, true) then
    status, message = math.max(status, 1), message and message .. "\nermine: " .. failure or failure
  end
  if state.ranks and status ~= 0 and status < FIRST_SIGNAL_STATUS then
    message = state.ranks:outlast(message)
  end
  if message then
    io.stdout:flush()
    io.stderr:write("ermine: " .. message .. "\n")
  end
  if state.ranks then
    state.ranks.link:finish(status)
  end
  return status
end

local function finish_on_exit()
  local leave = os.exit
  rawset(os, "exit", function(code, close)
    local status = math.tointeger(code) or code == false and 1 or 0
    leave(state.is_fork and status or lifetime.finish(status), close and not state.is_fork)
  end)
end

---@param plan table
---@param text string? the script
---@param version string
function lifetime.start(plan, text, version)
  if not settings.journal and not state.ranks then
    return
  elseif plan.interactive then
    exit.with(2, ("%s needs a script, and cannot run the REPL"):format(state.ranks and "mpirun" or "--journal"))
  end
  if settings.journal and (not state.ranks or state.ranks.rank == 0) then
    local build = ("ermine %s on %s with %s BLAS"):format(version, core.cpu_level(), core.blas_kernel())
    local name = require("ermine.files").destination(settings.journal)
    state.journal = require("ermine.runner.journal").open(name, facts(plan, text), build)
  end
  require "ermine.runner.standard"
  finish_on_exit()
end

return lifetime
