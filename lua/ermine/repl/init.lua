-- The interactive prompt.
local complete = require "ermine.repl.complete"
local core = require "ermine.core"
local em = require "ermine"
local host = require "ermine.host"
local report = require "ermine.repl.report"
local show = require "ermine.repl.show"
local terminal = require "ermine.terminal"

local repl = {}

---@class em.Prompt
---@field prompt fun(): string
---@field commands table<string, fun(): boolean?> lines that are not Lua; true ends the REPL

---@type em.Prompt
local PLAIN = { prompt = function() return "em> " end, commands = {} }
local TERMINATED = 143
local FAREWELLS = { exit = true, quit = true }

local history ---@type string|false|nil the file, once it is loaded; false if there is none
local inputs = 0

local function load_history()
  local home = os.getenv "HOME"
  history = os.getenv "ERMINE_HISTORY" or home and home .. "/.ermine_history" or ""
  history = history ~= "" and history
  return history and host.load_history(history)
end

---@param entry string
local function remember(entry)
  local why = core.is_terminal(io.stdin) and entry:find "%S" and host.remember(entry, history or nil)
  if why then
    io.stderr:write(("ermine: history will not be saved to %s: %s\n"):format(history, why))
    history = false
  end
end

---@param prompt string
---@param completer (fun(text: string, hurried: boolean): any)?
---@return string? line nil at the end of input
local function read_line(prompt, completer)
  if not core.is_terminal(io.stdin) then
    return io.stdin:read()
  end
  -- readline must be told which bytes take no room.
  return host.read_line(terminal.paint("green", prompt):gsub("\27%[%d+m", "\1%0\2"), completer)
end

---@param session em.Session
---@param topic string what followed the question mark
local function ask(session, topic)
  if topic:find "^%?" then
    return em.search(topic:sub(2))
  end
  local chunk = topic:find "^[%w_.]+$" and session:compile("return " .. topic, "=?")
  local found, value = pcall(chunk or error)
  local is_object = found and type(value) ~= "string" and type(value) ~= "number"
  em.help(is_object and value or topic ~= "" and topic or nil)
end

---@param session em.Session
---@param ... any
local function show_and_keep(session, ...)
  if ... ~= nil then
    session:set("_", (...))
  end
  show(...)
end

---Reads lines until they are whole, and runs them.
---@param session em.Session
---@param mode em.Prompt
---@return boolean? ended
local function step(session, mode)
  local text, name = "", ("=input %d"):format(inputs + 1)
  local function completer(line, hurried) return complete(session, text .. line, hurried) end
  local function print_values(...) show_and_keep(session, ...) end
  local chunk, why
  repeat
    local line = read_line(text == "" and mode.prompt() or "..> ", completer)
    if not line then
      local _ = core.is_terminal(io.stdin) and print()
      return text == "" or error(why, 0)
    end
    text = text .. line:gsub("^#!", "--"):gsub("\r\n?", "\n") .. "\n"
    local topic, farewell = text:match "^%s*%?%s*(.-)%s*$", text:match "^%s*(%a+)%(?%)?%s*$"
    local command = mode.commands[text:match "^%s*(%a*)%s*$"]
    if command then
      return command()
    elseif not text:find "%S" or FAREWELLS[farewell] and session:get(farewell) == nil then
      return farewell ~= nil
    elseif topic then
      chunk = function() ask(session, topic) end
    else
      chunk, why = session:compile(text:sub(1, -2), name, print_values)
    end
  until chunk or not tostring(why):find "<eof>$"
  inputs = inputs + 1
  remember((text:gsub("%s+$", "")))
  print_values((chunk or error(why, 0))())
  return false
end

---Runs until the end of input, `exit` or SIGTERM.
---@param session em.Session
---@param mode em.Prompt?
function repl.run(session, mode)
  host.survive_interrupts()
  if history == nil and core.is_terminal(io.stdin) then
    load_history()
  end
  local ended
  repeat
    local status = report(session, function() ended = step(session, mode or PLAIN) end)
  until ended or status == TERMINATED
end

return repl
