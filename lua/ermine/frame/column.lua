-- A column is a vector, with NaN where missing, or a list of strings, with "" where missing.
local core = require "ermine.core"
local errors = require "ermine.errors"
local types = require "ermine.types"

---@alias em.Values em.Array|string[]

local column = {}

---@param values em.Values
---@return boolean
function column.is_text(values)
  return type(values) == "table"
end

---A column from a list in which nil is missing. Booleans become text.
---@param list any[]
---@param count integer
---@return em.Values?, string?
function column.from_list(list, count)
  local first = 1
  while first < count and (list[first] == nil or list[first] ~= list[first]) do
    first = first + 1
  end
  local text = type(list[first]) == "string" or type(list[first]) == "boolean"
  local values, missing = {}, text and "" or 0 / 0
  for i = 1, count do
    local value = list[i]
    local kind = type(value)
    if value == nil or value ~= value then
      values[i] = missing
    elseif kind == (text and "string" or "number") then
      values[i] = value
    elseif text and kind == "boolean" then
      values[i] = tostring(value)
    else
      return nil, ("row %d holds %s"):format(i, errors.describe(value))
    end
  end
  return text and values or core.to_array(values)
end

column.type = types.new("a vector, or a list of only numbers or only text", "em.Array|any[]", function(value)
  if core.array_kind(value) == "vector" then
    return value:copy()
  elseif type(value) ~= "table" or getmetatable(value) then
    return nil
  end
  local count, filled = 0, 0
  for key in pairs(value) do
    if math.type(key) ~= "integer" or key < 1 or key >= 1 << 31 then
      return nil, "got a table with other keys"
    end
    count, filled = key > count and key or count, filled + 1
  end
  if count - filled > 1e7 then
    return nil, ("it has %d gaps, over the limit of 1e7"):format(count - filled)
  end
  return column.from_list(value, count)
end)

---@param values em.Values
---@param positions em.Array
---@return em.Values
function column.take(values, positions)
  return column.is_text(values) and core.take_texts(values, positions) or core.shape.take(values, positions)
end

---A vector that sorts as the column does, and the distinct texts that it numbers.
---@param values em.Values
---@return em.Array codes, string[]? levels
function column.codes(values)
  if not column.is_text(values) then
    return values
  end
  return core.text_codes(values)
end

---The positions of the rows, in stable order of some vectors of codes. The first decides first.
---@param count integer
---@param codes em.Array[]
---@return em.Array
function column.order(count, codes)
  local order = #codes > 0 and codes[#codes]:argsort() or core.shape.ones(count):cumsum()
  for k = #codes - 1, 1, -1 do
    order = order:take(codes[k]:take(order):argsort())
  end
  return order
end

return column
