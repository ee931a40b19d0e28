-- Drives ermine in a real terminal: a tmux server of the test's own.
local support = require "support"

local Screen = {}
Screen.__index = Screen

local PATIENCE_SECONDS = 20

function Screen:tmux(...)
  return (support.shell(support.command { "tmux", "-u", "-f", "/dev/null", "-S", self.folder.path .. "/socket", ... }))
end

-- Types text, then presses the named keys.
function Screen:type(text, ...)
  self:tmux("send-keys", "-l", "--", (text:gsub(";$", "\\;")))
  return ... and self:tmux("send-keys", ...)
end

function Screen:paste(text, bracketed)
  self:tmux("set-buffer", text, ";", "paste-buffer", bracketed and "-pd" or "-d")
end

-- All that was shown, without trailing blanks; with "-e", with its colours.
function Screen:text(flag)
  return (self:tmux("capture-pane", flag or "-p", "-p", "-S", "-"):gsub("%s+$", ""))
end

-- Waits until the screen matches a pattern, and returns its text.
function Screen:await(pattern)
  local deadline = os.time() + PATIENCE_SECONDS
  repeat
    local text = self:text()
    if text:find(pattern) then
      return text
    end
    os.execute "sleep 0.02"
  until os.time() > deadline
  error(("the screen never matched '%s':\n%s"):format(pattern, self:text()), 2)
end

-- Enters a line, and waits for a new prompt after `pattern`.
function Screen:enter(line, pattern)
  self:type(line, "Enter")
  return self:await(pattern .. "\nem>$")
end

function Screen:__close()
  local _ <close> = self.folder
  self:tmux "kill-server"
end

-- Starts ermine with these arguments. `words.env` is a list of NAME=value, and `words.columns` the width.
return function(words)
  local screen = setmetatable({ folder = support.scratch_folder() }, Screen)
  local home = screen.folder.path
  local environment = { "env", "-u", "NO_COLOR", "-u", "DISPLAY", "-u", "WAYLAND_DISPLAY", "-u", "ERMINE_HISTORY",
    "HOME=" .. home, "LC_ALL=C.UTF-8", table.unpack(words.env or {}) }
  -- The shell outlives Ctrl-C, to report how ermine ended.
  local command = ("trap : INT; %s %s; echo status $?; read x")
    :format(support.command(environment), support.command { support.ermine, table.unpack(words) })
  screen:tmux("new-session", "-d", "-x", words.columns or 80, "-y", 40, "-c", home, "sh", "-c", command)
  return screen
end
