-- Runs the user's code and says how it ended.
local errors = require "ermine.errors"
local exit = require "ermine.cli.exit"
local host = require "ermine.host"

local MAX_LEVELS = 40

---Adds the user's lines, and none of the library's, to a message.
---@param failure any
---@return any
local function with_trace(failure)
  if exit.is_exit(failure) then
    return failure
  end
  local lines = { tostring(failure) }
  for level = 2, MAX_LEVELS do
    local frame = debug.getinfo(level, "Sl")
    if frame and errors.is_user_frame(frame) then
      local place = ("%s:%d"):format(frame.short_src, frame.currentline)
      if not table.concat(lines, ":"):find(place .. ":", 1, true) and lines[#lines] ~= "  from " .. place then
        lines[#lines + 1] = "  from " .. place
      end
    end
  end
  return table.concat(lines, "\n")
end

---@param action function
---@param ... any
---@return integer status 0, 1 for an error, 2 for bad usage, or 128 plus a signal
---@return string? message
return function(action, ...)
  local ok, failure = xpcall(action, with_trace, ...)
  local signal = host.take_signal()
  if ok and not signal then
    return 0
  end
  local status = signal and 128 + signal or exit.is_exit(failure) and failure.status or 1
  return status, signal and "interrupted" or tostring(failure)
end
