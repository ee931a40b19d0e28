-- The methods that choose or reorder a frame's rows and columns. Each new frame is a copy.
local column = require "ermine.frame.column"
local core = require "ermine.core"
local errors = require "ermine.errors"
local frame = require "ermine.frame"
local types = require "ermine.types"

---@param self em.Frame
---@param positions em.Array
---@return em.Frame
local function take(self, positions)
  local names, columns = frame.parts(self)
  for j, values in ipairs(columns) do
    columns[j] = column.take(values, positions)
  end
  return frame.adopt(names, columns)
end

frame.method {
  name = "names",
  summary = "The names of the columns, in order.",
  returns = "a list",
  example = 'print(table.concat(f:names(), ", "))',
  run = function(self) return (frame.parts(self)) end,
}

frame.method {
  name = "column",
  summary = "One column, not copied; also one that is named like a method.",
  args = { { "name", types.string, "which column" } },
  returns = "a vector, or a list of text",
  example = 'print(f:column "n")',
  run = frame.column,
}

frame.method {
  name = "select",
  summary = "The named columns, in the given order.",
  args = { { "names", frame.names, "the columns to keep" } },
  returns = "a frame",
  example = 'print(f:select { "n", "method" })',
  run = function(self, names)
    local columns = {}
    for j, name in ipairs(names) do
      columns[j] = frame.column(self, name)
    end
    return frame.new(names, columns)
  end,
}

frame.method {
  name = "take",
  summary = "The listed rows.",
  args = { { "positions", types.array_of("vector", { empty = true }), "in any order, repeats allowed" } },
  returns = "a frame",
  example = "print(f:take { 3, 1 })",
  run = take,
}

frame.method {
  name = "head",
  summary = "The first rows.",
  args = { { "count", types.count, "at most this many", default = 10 } },
  returns = "a frame",
  example = "print(f:head(2))",
  run = function(self, count) return take(self, core.shape.ones(math.min(count, #self)):cumsum()) end,
}

---@param self em.Frame
---@param test fun(row: table): any
---@return em.Array
local function passing(self, test)
  local names, columns = frame.parts(self)
  local Row = { __index = function(_, name) frame.column(self, name) end } -- raises for a misspelt name
  return core.test_rows(#self, names, columns, Row, test):find()
end

frame.method {
  name = "where",
  summary = "The rows that pass a test.",
  args = { { "test", types.either(types.callback, types.vector), "function(row), or a mask such as em.gt(f.n, 5)" } },
  returns = "a frame",
  example = "print(f:where(function(row) return row.n > 20 end))",
  run = function(self, test)
    if type(test) == "function" then
      return take(self, passing(self, test))
    elseif #test ~= #self then
      errors.fail("the mask has %d entries, but the frame has %d rows", #test, #self)
    end
    return take(self, test:find())
  end,
}

frame.method {
  name = "sort",
  summary = "The rows in order of some columns. Ties keep their order, and missing values come last.",
  args = { { "by", frame.names, "the first decides first" } },
  options = { { "descending", types.either(types.boolean, frame.names), "for all, or those named", default = false } },
  returns = "a frame",
  example = 'print(f:sort({ "method", "n" }, { descending = "n" }))',
  run = function(self, by, o)
    local codes, place = {}, {}
    for k, name in ipairs(by) do
      codes[k], place[name] = column.codes(frame.column(self, name)), place[name] or k
    end
    for _, name in ipairs(o.descending == true and by or o.descending or {}) do
      if not place[name] then
        errors.fail("descending names '%s' twice, or it is not in by", name)
      end
      codes[place[name]] = -codes[place[name]]
      place[name] = nil
    end
    return take(self, column.order(#self, codes))
  end,
}
