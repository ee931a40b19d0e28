-- Errors that point at the user's line and name the public function that was called.
local core = require "ermine.core"

local errors = {}

---The name of each public function.
---@type table<function, string>
errors.names = setmetatable({}, { __mode = "k" })

local LIBRARY = debug.getinfo(1, "S").source:match "^(.*[/@]ermine/)"

---Whether a stack frame runs the user's Lua, not C or this library.
---@param frame debuginfo
---@return boolean
function errors.is_user_frame(frame)
  return frame.what ~= "C" and frame.source:sub(1, #LIBRARY) ~= LIBRARY
end

---Raises "file:line: em.name: message". With further arguments the message is a format.
---@param message string
---@param ... any
---@return any never so that it may follow an `or`
function errors.fail(message, ...)
  if select("#", ...) > 0 then
    message = message:format(...)
  end
  local name
  local level, frame = 2, debug.getinfo(2, "Sf")
  while frame and not errors.is_user_frame(frame) do
    name = errors.names[frame.func] or name
    level = level + 1
    frame = debug.getinfo(level, "Sf")
  end
  error(name and name .. ": " .. message or message, level)
end

---Edits, counting a swap of neighbours as one, that turn `a` into `b`.
---@param a string
---@param b string
---@return integer
local function distance(a, b)
  local older, above = {}, {}
  for j = 0, #b do
    above[j] = j
  end
  for i = 1, #a do
    local row = { [0] = i }
    for j = 1, #b do
      row[j] = math.min(above[j] + 1, row[j - 1] + 1, above[j - 1] + (a:byte(i) == b:byte(j) and 0 or 1))
      if i > 1 and j > 1 and a:byte(i) == b:byte(j - 1) and a:byte(i - 1) == b:byte(j) then
        row[j] = math.min(row[j], older[j - 2] + 1)
      end
    end
    older, above = above, row
  end
  return above[#b]
end

---The end of a message about an unknown name: the nearest known one, or else the list.
---@param name any
---@param known string[]
---@return string
function errors.suggest(name, known)
  name = tostring(name):sub(1, 80):lower()
  local nearest, least = nil, math.max(1, #name // 3) + 1
  for _, candidate in ipairs(known) do
    local lower = candidate:lower()
    local edits = distance(name, lower)
    if math.min(#name, #lower) >= 3 and (lower:find(name, 1, true) or name:find(lower, 1, true)) then
      edits = math.min(edits, 1)
    end
    if edits < least then
      nearest, least = candidate, edits
    end
  end
  if nearest then
    return ("; did you mean '%s'?"):format(nearest)
  end
  return #known > 0 and #known <= 30 and "; choose from " .. table.concat(known, ", ") or ""
end

---A short description of a value, for "got ...".
---@param value any
---@return string
function errors.describe(value)
  local kind = core.array_kind(value)
  if kind then
    return kind == "vector" and ("a vector of %d"):format(#value)
      or ("a %d by %d matrix"):format(value.rows, value.cols)
  elseif type(value) == "string" then
    return ("the text '%s'"):format(#value > 40 and value:sub(1, 37) .. "..." or value)
  elseif value ~= value then
    return "NaN"
  elseif type(value) == "number" or type(value) == "boolean" or value == nil then
    return tostring(value)
  end
  local class = getmetatable(value)
  local name = type(class) == "table" and class.__name or type(value)
  return (name:find "^[aeio]" and "an " or "a ") .. name
end

core.raise_with(errors.fail)

return errors
