-- Progress on stderr: a bar on a terminal, sparse lines elsewhere, nothing for short work.
local core = require "ermine.core"
local settings = require "ermine.settings"

local progress = {}

local SILENT_SECONDS, BAR_SECONDS, BAR_WIDTH = 1, 0.1, 20

---@class em.Progress
---@field label string
---@field count number
---@field start number
---@field due number when to report next
---@field drawn boolean? a bar is on the screen
local Progress = {}
Progress.__index = Progress

---@param seconds number
---@return string
local function duration(seconds)
  if seconds < 100 then
    return ("%.0f s"):format(math.max(seconds, 1))
  end
  return seconds < 6000 and ("%.0f min"):format(seconds / 60) or ("%.1f h"):format(seconds / 3600)
end

---@param done number how much of `count` is finished
function Progress:update(done)
  local now = core.clock()
  if now < self.due or done >= self.count then
    return
  end
  local spent, share = now - self.start, done / self.count
  local time = done > 0 and ("about %s left"):format(duration(spent / share - spent)) or duration(spent) .. " so far"
  local status = ("%d%%, %s"):format(math.floor(100 * share), time)
  if core.is_terminal(io.stderr) then
    local filled = math.floor(share * BAR_WIDTH)
    local bar = ("#"):rep(filled) .. ("."):rep(BAR_WIDTH - filled)
    -- Wrapping is off while the line is drawn, so that it overwrites itself in a narrow window.
    io.stderr:write(("\r\27[?7l%s [%s] %s\27[K\27[?7h"):format(self.label, bar, status))
    self.due, self.drawn = now + BAR_SECONDS, true
  else
    io.stderr:write(("%s: %s\n"):format(self.label, status))
    self.due = now + math.min(math.max(spent, 5), 300)
  end
end

function Progress:__close()
  if self.drawn then
    io.stderr:write "\r\27[K"
  end
end

---Keep the result in a `<close>` variable, which clears the bar.
---@param label string
---@param count number
---@param hidden boolean?
---@return em.Progress
function progress.new(label, count, hidden)
  local start = core.clock()
  local due = (hidden or settings.quiet) and math.huge or start + SILENT_SECONDS
  return setmetatable({ label = label, count = count, start = start, due = due }, Progress)
end

return progress
