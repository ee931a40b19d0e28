-- Runs code from a session, and reports a failure with the lines that it came from.
local hint = require "ermine.repl.hint"
local protect = require "ermine.cli.protect"
local terminal = require "ermine.terminal"

---@param session em.Session
---@param place string such as "input 3:2"
---@return string?
local function source_line(session, place)
  local name, wanted = place:match "^(.-):(%d+)"
  local number = 0
  for line in ((session.sources[name] or "") .. "\n"):gmatch "[ \t]*(.-)\n" do
    number = number + 1
    if number == tonumber(wanted) and line ~= "" then
      return line
    end
  end
end

---@param session em.Session
---@param action function
---@return integer status as from `protect`
return function(session, action)
  local status, message = protect(action)
  if message then
    message = message:gsub("^ermine/[%w_/]+%.lua:%d+: ", ""):gsub("[^\n]+", function(line)
      local caller = line:match "^  from (.*)"
      local style = not caller and status ~= 0 and "red" or nil
      local code = source_line(session, caller or line)
      line = code and not caller and line .. hint(session, line, code) or line
      return terminal.paint(style, line, io.stderr) .. (code and "\n    " .. code or "")
    end)
    io.stdout:flush()
    io.stderr:write(message, "\n")
  end
  return status
end
