-- Frames: named columns of one length. The methods are added by the other files of this folder.
local column = require "ermine.frame.column"
local errors = require "ermine.errors"
local keys = require "ermine.keys"
local schema = require "ermine.schema"
local text = require "ermine.frame.text"
local types = require "ermine.types"

---@class em.Frame
---@field [string] any
---@field [integer] table<string, number|string>
---@operator len: integer
local Frame = schema.class("frame", "Named columns of numbers or text: f.name is a column, f[i] a row, #f the rows.")

-- Private keys, so that any name is free for a column.
local NAMES, COLUMNS = {}, {}

local frame = { class = Frame, type = types.instance(Frame, "a frame") }

---@param self em.Frame
---@param name any
---@param values em.Values
local function set_column(self, name, values)
  local names, columns = self[NAMES], self[COLUMNS]
  if type(name) ~= "string" or name == "" then
    errors.fail("a column's name must be text that is not empty; got %s", errors.describe(name))
  elseif names[1] and #values ~= #self then
    errors.fail("column '%s' has %d rows, but '%s' has %d", name, #values, names[1], #self)
  elseif not columns[name] then
    names[#names + 1] = name
  end
  columns[name] = values
end

---@param name any
---@param given any
---@param count integer? the length of a list that may end in nil
---@return em.Values
local function checked(name, given, count)
  local values, why
  if count then
    values, why = column.from_list(given, count)
  else
    values, why = column.type.convert(given)
  end
  if not values then
    why = why or ("got " .. errors.describe(given))
    errors.fail("column '%s' must be %s; %s", name, column.type.description, why)
  end
  return values --[[@as em.Values]]
end

---A frame that takes over ready columns, without a copy.
---@param names string[]
---@param columns em.Values[]
---@return em.Frame
function frame.adopt(names, columns)
  local self = setmetatable({ [NAMES] = {}, [COLUMNS] = {} }, Frame)
  for j, name in ipairs(names) do
    if self[COLUMNS][name] then
      errors.fail("two columns are named '%s'", name)
    end
    set_column(self, name, columns[j])
  end
  return self
end

---A frame with copies of the columns, in the order of `names`.
---@param names string[]
---@param columns table vectors or lists, by position or by name
---@return em.Frame
function frame.new(names, columns)
  local copies = {}
  for j, name in ipairs(names) do
    copies[j] = checked(name, columns[name] or columns[j])
  end
  return frame.adopt(names, copies)
end

---@param names string[]
---@param rows table[] each with its values by name or by position; nil is missing
---@return em.Frame
function frame.from_rows(names, rows)
  local columns = {}
  for j, name in ipairs(names) do
    local list = {}
    for i, row in ipairs(rows) do
      list[i] = row[row[name] == nil and j or name]
    end
    columns[j] = checked(name, list, #rows)
  end
  return frame.adopt(names, columns)
end

---New lists of the names and of the columns, which are not copied.
---@param self em.Frame
---@return string[], em.Values[]
function frame.parts(self)
  local names, columns = {}, {}
  for j, name in ipairs(self[NAMES]) do
    names[j], columns[j] = name, self[COLUMNS][name]
  end
  return names, columns
end

---@param self em.Frame
---@param name string
---@return em.Values
function frame.column(self, name)
  if not self[COLUMNS][name] then
    errors.fail("there is no column '%s'%s", name, errors.suggest(name, self[NAMES]))
  end
  return self[COLUMNS][name]
end

local name_list = types.list_of(types.string)
frame.names = types.new("a column's name, or a list of them", "string|string[]", function(value)
  if type(value) == "table" and next(value) == nil then
    return {}
  end
  return name_list.convert(type(value) == "string" and { value } or value)
end)

function Frame:__len()
  return self[NAMES][1] and #self[COLUMNS][self[NAMES][1]] or 0
end

function Frame:__index(key)
  if type(key) ~= "number" then
    return Frame[key] or self[COLUMNS][key]
  elseif key >= 1 and key <= #self then
    local row = {}
    for name, values in next, self[COLUMNS] do
      row[name] = values[key]
    end
    return row
  end
end

function Frame:__newindex(name, values)
  set_column(self, name, checked(name, values))
end

function Frame:__pairs()
  local j = 0
  return function()
    j = j + 1
    return self[NAMES][j], self[COLUMNS][self[NAMES][j]]
  end
end

function Frame:__tostring()
  return text.plain(frame.parts(self))
end

schema.define {
  name = "em.frame",
  summary = "Named columns of numbers or text. NaN and empty text are missing values.",
  args = {
    { "columns", types.table, "name = vector or list, for each column" },
    { "order", frame.names, "names to put first; the rest follow in sorted order", optional = true },
  },
  returns = "a frame",
  example = 'print(em.frame { method = { "sgd", "erm" }, n = { 4096, 512 } })',
  run = function(columns, order)
    local names, placed = order or {}, {}
    for _, name in ipairs(names) do
      placed[name] = true
    end
    for _, name in ipairs(keys(columns)) do
      if type(name) ~= "string" then
        errors.fail("column [%s] has no name; write name = column", tostring(name))
      elseif not placed[name] then
        names[#names + 1] = name
      end
    end
    return frame.new(names, columns)
  end,
}

---Defines a method whose example may use the small frame `f`.
---@param spec table as for `schema.define`, with the bare name
function frame.method(spec)
  spec.name, spec.self = "frame:" .. spec.name, Frame
  spec.example = 'local f = em.frame { method = { "sgd", "erm", "sgd" }, n = { 40, 12, 90 } }\n' .. spec.example
  schema.define(spec)
end

for name, language in pairs { markdown = "Markdown", latex = "LaTeX" } do
  frame.method {
    name = name,
    summary = ("Every row as a %s table, in which text appears as typed."):format(language),
    options = { { "digits", types.integer_in(1, 17), "significant digits", default = 4 } },
    returns = "text",
    example = ("print(f:%s())"):format(name),
    run = function(self, o)
      local names, columns = frame.parts(self)
      return text[name](names, columns, o.digits)
    end,
  }
end

return frame
