-- The types that schemas give to options and arguments.
local core = require "ermine.core"
local errors = require "ermine.errors"

---@class em.Type
---@field description string completes "x must be ..."
---@field annotation string the LuaLS type
---@field convert fun(value: any): any, string? the value to use; or nil and, if there is more to say, why

local types = {}

---@param description string
---@param annotation string
---@param convert fun(value: any): any, string?
---@return em.Type
function types.new(description, annotation, convert)
  return { description = description, annotation = annotation, convert = convert }
end

---A number that passes `accepts`. Write the test so that NaN fails it.
---@param description string
---@param accepts fun(value: number): boolean
---@return em.Type
function types.number_where(description, accepts)
  return types.new(description, "number", function(value)
    return type(value) == "number" and accepts(value + 0.0) and value + 0.0 or nil
  end)
end

---A whole number from `least` to `most`; 1e3 counts as one.
---@param least integer
---@param most integer
---@param description string?
---@return em.Type
function types.integer_in(least, most, description)
  return types.new(description or ("a whole number from %d to %d"):format(least, most), "integer", function(value)
    local whole = type(value) == "number" and math.tointeger(value)
    return whole and whole >= least and whole <= most and whole or nil
  end)
end

types.number = types.number_where("a finite number", function(x) return math.abs(x) < math.huge end)
types.positive = types.number_where("a finite positive number", function(x) return x > 0 and x < math.huge end)
types.nonnegative = types.number_where("a finite number, at least 0", function(x) return x >= 0 and x < math.huge end)
types.probability = types.number_where("a number strictly between 0 and 1", function(x) return x > 0 and x < 1 end)
types.exponent = types.number_where("at least 1 (math.huge for the max norm)", function(x) return x >= 1 end)
types.integer = types.integer_in(math.mininteger, math.maxinteger, "a whole number")
types.count = types.integer_in(1, 1 << 53, "a whole number from 1 to 2^53")

---@param name string what `type` returns
---@param description string
---@return em.Type
local function primitive(name, description)
  return types.new(description, name, function(value)
    if type(value) == name then
      return value
    end
  end)
end

types.boolean = primitive("boolean", "true or false")
types.string = primitive("string", "text")
types.table = primitive("table", "a table")
types.callback = primitive("function", "a function")
types.any = types.new("a value", "any", function(value) return value end)

---One of the given strings.
---@param ... string
---@return em.Type
function types.one_of(...)
  local names = { ... }
  local quoted = '"' .. table.concat(names, '"|"') .. '"'
  return types.new("one of " .. table.concat(names, ", "), quoted, function(value)
    for _, name in ipairs(names) do
      if value == name then
        return value
      end
    end
    local hint = errors.suggest(value, names):match "^; did.*" or ""
    return nil, ("got %s%s"):format(errors.describe(value), hint)
  end)
end

---The first of the given types that fits.
---@param ... em.Type
---@return em.Type
function types.either(...)
  local choices, descriptions, annotations = { ... }, {}, {}
  for i, choice in ipairs(choices) do
    descriptions[i], annotations[i] = choice.description, choice.annotation
  end
  return types.new(table.concat(descriptions, ", or "), table.concat(annotations, "|"), function(value)
    local reason
    for _, choice in ipairs(choices) do
      local converted, why = choice.convert(value)
      if converted ~= nil then
        return converted
      end
      reason = reason or why
    end
    return nil, reason
  end)
end

---A list, or a vector, with at least one entry.
---@param item em.Type
---@return em.Type
function types.list_of(item)
  local description = "a list with each entry " .. item.description
  return types.new(description, ("(%s)[]"):format(item.annotation), function(value)
    if core.array_kind(value) ~= "vector" and (type(value) ~= "table" or getmetatable(value)) then
      return nil
    end
    local list = {}
    for i = 1, #value do
      local converted, why = item.convert(value[i])
      if converted == nil then
        return nil, ("entry %d: %s"):format(i, why or ("got " .. errors.describe(value[i])))
      end
      list[i] = converted
    end
    return #list > 0 and list or nil, "the list is empty"
  end)
end

---An object made with the metatable `class`.
---@param class table
---@param description string
---@return em.Type
function types.instance(class, description)
  return types.new(description, "table", function(value)
    return getmetatable(value) == class and value or nil
  end)
end

---An array, or a table that converts to one. An array is passed on as it is, not copied.
---@param kind "vector"|"matrix"|nil nil for either
---@param allow { infinite: boolean?, nan: boolean?, empty: boolean? }?
---@return em.Type
function types.array_of(kind, allow)
  allow = allow or {}
  local description = "a " .. (kind or "vector or matrix")
  local annotation = "em.Array|" .. (({ vector = "number[]", matrix = "number[][]" })[kind] or "number[]|number[][]")
  return types.new(description, annotation, function(value)
    if type(value) == "table" and not getmetatable(value) then
      if #value == 0 and next(value) ~= nil then
        return nil, "got a table with named keys"
      end
      local why
      value, why = core.to_array(value)
      if not value then
        return nil, why
      end
    end
    local found = core.array_kind(value)
    if not found then
      return nil
    elseif not allow.empty and value.rows * value.cols == 0 then
      return nil, "it is empty"
    elseif found ~= (kind or found) then
      return nil, "got " .. errors.describe(value)
    elseif not allow.nan then
      local row, col, entry = core.first_nonfinite(value, allow.infinite)
      if row then
        local place = found == "matrix" and ("[%d][%d]"):format(row, col) or row
        return nil, ("entry %s is %s"):format(place, errors.describe(entry))
      end
    end
    return value
  end)
end

types.array = types.array_of()
types.vector = types.array_of "vector"
types.matrix = types.array_of "matrix"

return types
