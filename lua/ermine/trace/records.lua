-- C stores a draw as numbers. A sample that returns records, booleans or text is wrapped to give those,
-- and the functions that take its values are wrapped to get them back.
local core = require "ermine.core"
local errors = require "ermine.errors"
local keys = require "ermine.keys"

local records = {}

---@param value any
---@return boolean
local function is_numeric(value)
  if type(value) == "table" and not getmetatable(value) and #value > 0 and #value == #keys(value) then
    return core.to_array(value) ~= nil
  end
  return type(value) == "number" or core.array_kind(value) ~= nil and #value > 0
end

---How one value is appended to a list of numeric ones, and read back from position `at` of one.
---@param example any
---@return fun(value: any, list: any[]) put
---@return fun(list: any[], at: integer): any, integer get
local function codec(example)
  if is_numeric(example) then
    return function(value, list) list[#list + 1] = value or false end, function(list, at) return list[at], at + 1 end
  elseif type(example) == "boolean" or type(example) == "string" then
    local codes, labels = {}, {}
    return function(value, list)
      if type(value) == type(example) and not codes[value] then
        labels[#labels + 1], codes[value] = value, #labels + 1
      end
      list[#list + 1] = codes[value] or false
    end, function(list, at)
      local code = list[at]
      if core.traced.shape(code) then
        code = core.traced.value(code, "takes text or a boolean from the draw; use numbers, such as 0 and 1")
      end
      return labels[code], at + 1
    end
  elseif core.array_kind(example) then
    errors.fail "sample returned an empty array. In rng:normal(n, m) and its like, n and m are sizes"
  elseif type(example) ~= "table" or getmetatable(example) or not next(example) then
    errors.fail("sample must return numbers, arrays, booleans, text or tables of those; got %s",
      errors.describe(example))
  end
  local names, puts, gets = keys(example), {}, {}
  for i, name in ipairs(names) do
    puts[i], gets[i] = codec(example[name])
  end
  return function(value, list)
    for i, name in ipairs(names) do
      puts[i](value[name], list)
    end
  end, function(list, at)
    local value = {}
    for i, name in ipairs(names) do
      value[name], at = gets[i](list, at)
    end
    return value, at
  end
end

---@param sample function
---@param first table the packed results of one call
---@return function sample one that returns only numbers and arrays
---@return fun(f: function?, vectors: integer?): function? adapt for f, whose draw follows that many vectors
---@return table first as the new sample would have returned it
function records.flatten(sample, first)
  local plain = first.n > 0 or errors.fail "sample must return a draw; it returned nothing"
  for i = 1, first.n do
    plain = plain and is_numeric(first[i])
    if first[i] == nil then
      errors.fail("sample must return a draw; its value %d is nil", i)
    end
  end
  if plain then
    return sample, function(f) return f end, first
  end
  local put, get = codec(first) -- its field n makes it a record, whatever its values
  local function flat(values)
    local list = {}
    put(values, list)
    return table.unpack(list)
  end
  local function adapt(f, vectors)
    vectors = vectors or 1
    return f and function(...)
      local list = { ... }
      table.move(get(list, vectors + 1), 1, first.n, vectors + 1, list)
      return f(table.unpack(list, 1, vectors + first.n))
    end
  end
  return function(rng) return flat(table.pack(sample(rng))) end, adapt, table.pack(flat(first))
end

return records
