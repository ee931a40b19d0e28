-- The product grid of em.sweep. Points are numbered from 0, with the last name changing fastest.
local column = require "ermine.frame.column"
local core = require "ermine.core"
local errors = require "ermine.errors"
local keys = require "ermine.keys"
local path = require "ermine.runner.path"

---@class em.GridAxis
---@field name string
---@field values any[]|em.Array what the user's function is given
---@field labels em.Column what the frame shows
---@field stride integer the points from one value to the next

---@class em.Grid
---@field axes em.GridAxis[]
---@field size number
local Grid = {}
Grid.__index = Grid

local PLAIN = { number = true, string = true, boolean = true }

---An object is shown by its key, or else by its name or position.
---@param key any
---@param value any
---@return number|string|boolean
local function label_of(key, value)
  if type(key) == "string" then
    return key
  elseif PLAIN[type(value)] then
    return value
  end
  local class = type(value) == "table" and getmetatable(value)
  return type(value) == "table" and type(value.name) == "string" and value.name
    or class and class.__tostring and tostring(value):match "[^\n]*"
    or key
end

---@param name string
---@param given any
---@return any[]|em.Array values
---@return em.Column labels
local function read_axis(name, given)
  if core.array_kind(given) == "vector" then
    return given, given
  elseif type(given) ~= "table" or getmetatable(given) then
    given = { given }
  elseif #given > 0 and next(given, #given) == nil and type(given[1]) == "number" then
    return given, column.type.convert(given) or errors.fail("grid.%s mixes numbers with other values", name)
  end
  local values, labels = {}, {}
  for i, key in ipairs(keys(given)) do
    values[i], labels[i] = given[key], label_of(key, given[key])
  end
  return values, column.from_list(labels, #labels) or errors.fail("grid.%s mixes numbers with other values", name)
end

---@param name string
---@param labels em.Column
local function require_distinct(name, labels)
  if #labels == 0 then
    errors.fail("grid.%s is empty", name)
  elseif not column.is_text(labels) and core.first_nonfinite(labels, true) then
    errors.fail("grid.%s holds NaN, or has a gap", name)
  elseif #core.run_starts(#labels, { column.codes(labels):sort() }) < #labels then
    errors.fail("grid.%s lists a value twice; to repeat a point, give trials", name)
  end
end

---@param hash integer
---@param label number|string
---@return integer
local function mix_label(hash, label)
  if type(label) == "number" then
    return path.mix(hash, (string.unpack("j", string.pack("n", label + 0.0))))
  end
  for i = 1, #label do
    hash = path.mix(hash, label:byte(i))
  end
  return path.mix(hash, -1)
end

---@param number integer
---@return table<string, any> point
function Grid:point(number)
  local point = {}
  for _, axis in ipairs(self.axes) do
    point[axis.name] = axis.values[number // axis.stride % #axis.labels + 1]
  end
  return point
end

---@param number integer
---@return string text such as "d = 4, method = sgd, "
function Grid:describe(number)
  local parts = {}
  for k, axis in ipairs(self.axes) do
    local label = axis.labels[number // axis.stride % #axis.labels + 1]
    parts[k] = ("%s = %s, "):format(axis.name, type(label) == "number" and ("%.14g"):format(label) or label)
  end
  return table.concat(parts)
end

---A seed that follows from a point's values, so that it survives changes to the rest of the grid.
---@param number integer
---@param seed integer
---@return integer
function Grid:seed(number, seed)
  for _, axis in ipairs(self.axes) do
    seed = mix_label(seed, axis.labels[number // axis.stride % #axis.labels + 1])
  end
  return seed
end

---A column that runs through `labels` again and again, each for `run` rows.
---@param labels em.Column
---@param run integer
---@param rows integer
---@return em.Column
function Grid.cycle(labels, run, rows)
  local values, count = column.is_text(labels) and {} or core.shape.zeros(rows), #labels
  for row = 1, rows do
    values[row] = labels[(row - 1) // run % count + 1]
  end
  return values
end

---@param given table<string, any>
---@return em.Grid
return function(given)
  local axes, size, names = {}, 1.0, keys(given)
  for k = #names, 1, -1 do
    local name = names[k]
    if type(name) ~= "string" or name == "" or name == "trial" then
      errors.fail("grid takes name = values, as in {d = {4, 16}}, with any name but 'trial'; got the key %s", name)
    end
    local values, labels = read_axis(name, given[name])
    require_distinct(name, labels)
    axes[k] = { name = name, values = values, labels = labels, stride = math.tointeger(size) }
    size = size * #labels
  end
  return setmetatable({ axes = axes, size = size }, Grid)
end
