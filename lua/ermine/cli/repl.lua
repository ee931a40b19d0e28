-- The interactive prompt.
local core = require "ermine.core"
local host = require "ermine.host"
local protect = require "ermine.cli.protect"

local TERMINATED = 143

---@param prompt string
---@return string?
local function read_line(prompt)
  if core.is_terminal(io.stdin) then
    return host.read_line(prompt)
  end
  return io.stdin:read()
end

---Reads lines until they make an expression or a statement, and prints its values.
---@param text string
local function evaluate(text)
  local chunk, why = load("return " .. text, "=stdin")
  if not chunk then
    chunk, why = load(text, "=stdin")
  end
  if chunk then
    local values = table.pack(chunk())
    return values.n > 0 and print(table.unpack(values, 1, values.n))
  end
  local _, as_expression = load("return " .. text, "=stdin")
  local more = (tostring(why):find "<eof>$" or tostring(as_expression):find "near <eof>$") and read_line ">> "
  if not more then
    error(why, 0)
  end
  return not host.take_signal() and evaluate(text .. "\n" .. more)
end

return function()
  host.survive_interrupts()
  local line
  repeat
    local status = protect(function()
      line = "" -- an interrupt at the prompt is not the end of input
      line = read_line "> "
      evaluate(line or "")
    end)
  until not line or status == TERMINATED
end
