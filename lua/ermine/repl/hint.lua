-- What to add to one of Lua's own messages: the name that was meant, or Lua's way to write a Python habit.
local complete = require "ermine.repl.complete"
local errors = require "ermine.errors"
local keys = require "ermine.keys"
local schema = require "ermine.schema"
local syntax = require "ermine.syntax"

---The message, the line that caused it, and the advice.
local HABITS = {
  { "near '%*'$", "%*%*", "a power is written x ^ y" },
  { "near '!'$", "!=", "'not equal' is written ~=" },
  { "near '[-+*/]'$", "[-+*/]=", "write x = x + 1, since Lua has no +=" },
  { "near '%['$", "%[.*%]", "a list is written {1, 2, 3}, and a vector em.array{1, 2, 3}" },
  { "near '='$", "%([^{]*[%w_]%s*=[^=]", "options go in braces, as in em.ball{p = 1}" },
  { "", "^# ", "a comment starts with --" },
  { "", "^import ", "everything is loaded already, in `em`; try help()" },
  { "", "^def ", "a function is written function f(x) return x end" },
}

---@param session em.Session
---@param name string
---@return string
local function for_variable(session, name)
  if schema.em[name] then
    return ("; did you mean 'em.%s'?"):format(name)
  elseif name == "np" or name == "plt" then
    return "; arrays and plots are in `em`; try help()"
  end
  local known = {}
  for _, word in ipairs(complete(session, "=", false) --[[@as table]]) do
    known[#known + 1] = not syntax.keywords[word] and word or nil
  end
  return errors.suggest(name, known)
end

---@param session em.Session
---@param name string
---@param line string
---@return string
local function for_member(session, name, line)
  local before = line:match("^(.-[.:])%s*" .. name .. "%f[^%w_]")
  local known = before and complete(session, before, false)
  if type(known) ~= "table" then
    return ""
  elseif #known == 0 and before:find ":$" then -- of what a call returned
    local methods = {}
    for _, spec in pairs(schema.specs) do
      methods[spec.name:match ":(.*)" or name] = true
    end
    methods[name] = nil
    known = keys(methods)
  end
  return errors.suggest(name, known)
end

---@param session em.Session
---@param message string
---@param line string the code that it is about
---@return string
return function(session, message, line)
  for _, habit in ipairs(HABITS) do
    if message:find(habit[1]) and line:find(habit[2]) then
      return "; " .. habit[3]
    end
  end
  local kind, name = message:match "a nil value %((%a+) '([%w_]+)'%)$"
  if kind == "global" then
    return for_variable(session, name)
  end
  return (kind == "field" or kind == "method") and for_member(session, name, line) or ""
end
