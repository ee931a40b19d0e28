-- One schema for each public function drives its checks, its defaults and its help.
local errors = require "ermine.errors"
local keys = require "ermine.keys"
local types = require "ermine.types"

---`{name, type, what it means}`. Required, unless it has a default or is optional.
---@class em.Field
---@field [1] string
---@field [2] em.Type
---@field [3] string
---@field default any
---@field optional boolean? may stay nil; the text says what that means

---@class em.Spec
---@field name string "em.ball" is placed in `em`; "set:project" is placed in the class `self`
---@field summary string
---@field formula string?
---@field self table? the class of a method
---@field args em.Field[]? positional arguments
---@field options em.Field[]? the one table of options, after any arguments
---@field items em.Field? the list part of the options table
---@field returns string?
---@field example string runnable, with `em` in scope
---@field run function takes `self`, the checked arguments, then a fresh table of checked options

local schema = {}

---The public namespace.
---@type table<string, any>
schema.em = {}

---The spec of each public function and the description of each class.
---@type table<function|table, em.Spec|{ name: string, summary: string }>
schema.specs = {}

---The options of whatever draws at random, and of whatever gives an interval.
---@type em.Field
schema.SEED = { "seed", types.integer, "of the random draws; by default a new one, from --seed", optional = true }
---@type em.Field
schema.CONFIDENCE = { "confidence", types.probability, "the level of each interval", default = 0.95 }

---Joins lists of fields into a new one.
---@param ... em.Field[]
---@return em.Field[]
function schema.join(...)
  local all = {}
  for _, fields in ipairs { ... } do
    table.move(fields, 1, #fields, #all + 1, all)
  end
  return all
end

---@param field em.Field
---@param value any
---@param name string? what to call it, if not the field's name
---@return any
local function check_field(field, value, name)
  name = name or field[1]
  if value == nil then
    value = field.default
    if value == nil then
      return not field.optional and errors.fail("%s is missing (%s)", name, field[3]) or nil
    end
  end
  local converted, why = field[2].convert(value)
  if converted == nil then
    errors.fail("%s must be %s; %s", name, field[2].description, why or ("got " .. errors.describe(value)))
  end
  return converted
end

---Copies the list part into `checked`, and refuses any other key that names no field.
---@param fields em.Field[]
---@param given table
---@param items em.Field?
---@param checked table
local function check_other_keys(fields, given, items, checked)
  local names, known = {}, {}
  for i, field in ipairs(fields) do
    names[i], known[field[1]] = field[1], true
  end
  for _, key in ipairs(keys(given)) do
    if items and key == #checked + 1 then
      checked[key] = check_field(items, given[key], ("%s %d"):format(items[1], key))
    elseif type(key) ~= "string" then
      errors.fail("option [%s] has no name; write name = value", tostring(key))
    elseif not known[key] then
      errors.fail("unknown option '%s'%s", key, errors.suggest(key, names))
    end
  end
end

---Checks a table of options and returns a new one with the defaults filled in.
---@param fields em.Field[]
---@param given any
---@param items em.Field? the type of its list part, if it may have one
---@return table
function schema.check_options(fields, given, items)
  if given == nil then
    given = {}
  elseif type(given) ~= "table" or getmetatable(given) then
    errors.fail("options come in one table, as in {name = value}; got %s", errors.describe(given))
  end
  local checked, others = {}, 0
  for _ in next, given do
    others = others + 1
  end
  for i = 1, #fields do
    others = given[fields[i][1]] == nil and others or others - 1
  end
  if others ~= 0 then
    check_other_keys(fields, given, items, checked)
  end
  for i = 1, #fields do
    local field = fields[i]
    local value = given[field[1]]
    if value ~= nil or field.default ~= nil or not field.optional then
      checked[field[1]] = check_field(field, value)
    end
  end
  return checked
end

---Keeps the caller's frame on the stack, where `errors.fail` looks for it.
local function returned(...)
  return ...
end

---@param spec em.Spec
---@return string
local function expected(spec)
  local names = {}
  for i, field in ipairs(spec.args or {}) do
    names[i] = field[1]
  end
  names[#names + 1] = spec.options and "one table of options, as in {name = value}"
  return names[1] and table.concat(names, ", then ") or "no arguments"
end

---@param spec em.Spec
---@return function
local function with_checks(spec)
  local args, first = spec.args or {}, spec.self and 1 or 0
  local count = first + #args + (spec.options and 1 or 0)
  return function(...)
    local values = { ... }
    if spec.self and getmetatable(values[1]) ~= spec.self then
      errors.fail("call this method with a colon, as in %s(...)", spec.name)
    end
    for extra = count + 1, select("#", ...) do
      if values[extra] ~= nil then
        errors.fail("takes %s; got %d arguments", expected(spec), select("#", ...) - first)
      end
    end
    for i, field in ipairs(args) do
      values[first + i] = check_field(field, values[first + i])
    end
    if spec.options then
      values[count] = schema.check_options(spec.options, values[count], spec.items)
    end
    return returned(spec.run(table.unpack(values, 1, count)))
  end
end

---Publishes `spec.run` as it is: for a hot function that checks its own arguments.
---@param spec em.Spec
---@param public function? what to publish in its place
---@return function
function schema.publish(spec, public)
  public = public or spec.run
  local parent, key = spec.self, spec.name:match "[%w_]+$"
  if not parent then
    parent = schema.em
    for part in spec.name:sub(#"em." + 1):gmatch "([%w_]+)%." do
      parent[part] = parent[part] or {}
      parent = parent[part]
    end
  end
  parent[key] = public
  schema.specs[public], errors.names[public] = spec, spec.name
  return public
end

---Publishes a function that checks its input against the spec and then calls `spec.run`.
---@param spec em.Spec
---@return function
function schema.define(spec)
  return schema.publish(spec, with_checks(spec))
end

---A metatable for objects, and the table of their methods. Give it a `__tostring`.
---@param name string what users call such an object, such as "set"
---@param summary string for `help(object)`: what it is and which fields it has
---@param class table? an existing metatable to describe
---@return table
function schema.class(name, summary, class)
  class = class or {}
  class.__name = name
  class.__index = class.__index or class
  schema.specs[class] = { name = name, summary = summary }
  return class
end

return schema
