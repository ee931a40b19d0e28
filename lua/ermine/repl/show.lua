-- How the REPL prints values: plain tables by their contents, all else as `print` does.
local keys = require "ermine.keys"
local schema = require "ermine.schema"
local syntax = require "ermine.syntax"
local terminal = require "ermine.terminal"

local MOST_ENTRIES, DEEPEST, LONGEST_TEXT = 40, 3, 200

local function is_plain(value)
  local class = getmetatable(value)
  return type(value) == "table" and not (type(class) == "table" and class.__tostring)
end

---@param value any
---@return string
local function brief(value)
  if type(value) == "string" then
    local cut = #value > LONGEST_TEXT and value:sub(1, LONGEST_TEXT):gsub("[\194-\244][\128-\191]*$", "") .. "..."
    return (("%q"):format(cut or value):gsub("\\\n", "\\n"))
  end
  return type(value) == "function" and "function" or tostring(value)
end

---@param value any
---@param room integer the columns left
---@param within table<table, boolean> the tables that hold this one
---@param depth integer
---@return string
local function render(value, room, within, depth)
  if not is_plain(value) then
    return brief(value)
  elseif within[value] or depth > DEEPEST then
    return next(value) == nil and "{}" or "{...}"
  end
  within[value] = true
  local all, entries, is_list = keys(value), {}, true
  for i = 1, math.min(#all, MOST_ENTRIES // depth) do
    local key = all[i]
    local is_name = type(key) == "string" and key:find "^[%a_][%w_]*$" and not syntax.keywords[key]
    local label = key == i and "" or is_name and key .. " = " or ("[%s] = "):format(brief(key))
    entries[i] = label .. render(value[key], room - 2 - #label, within, depth + 1)
    is_list = is_list and key == i and type(value[key]) == "number"
  end
  within[value] = nil
  entries[#entries + 1] = #all > #entries and ("... (%d entries)"):format(#all) or nil
  local line = "{" .. table.concat(entries, ", ") .. "}"
  if terminal.width(line) <= room and not line:find "\n" then
    return line
  end
  return is_list and terminal.wrap(line:sub(2), "{")
    or "{\n  " .. table.concat(entries, ",\n"):gsub("\n", "\n  ") .. "\n}"
end

---@param value any
---@return string
local function text_of(value)
  local spec = type(value) == "function" and schema.specs[value]
  if spec then
    return terminal.wrap(("%s: %s Type ?%s for more."):format(spec.name, spec.summary, spec.name))
  end
  return is_plain(value) and render(value, terminal.columns() or 100, {}, 1) or tostring(value)
end

---@param ... any
return function(...)
  local texts, separator = table.pack(...), "\t"
  for i = 1, texts.n do
    texts[i] = text_of(texts[i])
    separator = texts[i]:find "\n" and "\n" or separator
  end
  if texts.n > 0 then
    print(table.concat(texts, separator))
  end
end
