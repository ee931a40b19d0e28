-- Statistics of a frame's columns and groups. Missing values are left out.
local column = require "ermine.frame.column"
local core = require "ermine.core"
local errors = require "ermine.errors"
local frame = require "ermine.frame"
local keys = require "ermine.keys"
local types = require "ermine.types"

local statistic = types.either(
  types.one_of("count", "sum", "mean", "std", "var", "min", "max", "median"),
  types.number_where("a quantile's level from 0 to 1", function(q) return q >= 0 and q <= 1 end),
  types.callback
)

---@param values em.Array
---@param starts em.Array where each run of values begins
---@param how string|number|function
---@return em.Array|any[] results one for each run, missing if it has too few values
local function summarise(values, starts, how)
  if type(how) ~= "function" then
    return core.summarise_runs(values, starts, how == "median" and 0.5 or how)
  end
  local results = {}
  for k = 1, #starts do
    local present = core.present_entries(values, starts[k], (starts[k + 1] or #values + 1) - 1)
    results[k] = #present > 0 and how(present) or (0 / 0)
  end
  return results
end

---One value for each run of rows in `order`.
---@return em.Array|any[]
local function summarise_runs(self, name, request, order, starts)
  if type(request) ~= "table" or type(request[1]) ~= "string" or #request ~= 2 then
    errors.fail("option '%s' must be {column, statistic}", name)
  end
  local values = frame.column(self, request[1])
  local how, why = statistic.convert(request[2])
  if not how then
    errors.fail("the statistic of '%s' must be %s; %s", name, statistic.description, why)
  elseif column.is_text(values) and how ~= "count" then
    errors.fail("column '%s' is text, which can only be counted", request[1])
  end
  return summarise(column.take(column.codes(values), order), starts, how)
end

frame.method {
  name = "group",
  summary = "One row for each distinct value of the `by` columns, in sorted order. A statistic is count, sum, mean, "
    .. "std, var, min, max, median, a quantile's level, or a function of a vector.",
  args = { { "request", types.table, "by = names, and name = {column, statistic} for each result" } },
  returns = "a frame",
  example = 'print(f:group { by = "method", mean = { "n", "mean" }, runs = { "n", "count" } })',
  run = function(self, request)
    local names = frame.names.convert(request.by)
      or errors.fail("by must be %s; got %s", frame.names.description, errors.describe(request.by))
    local codes, columns = {}, {}
    for k, name in ipairs(names) do
      codes[k] = column.codes(frame.column(self, name))
    end
    local order = column.order(#self, codes)
    for k = 1, #codes do
      codes[k] = column.take(codes[k], order)
    end
    local starts = core.run_starts(#self, codes)
    for k, name in ipairs(names) do
      columns[k] = column.take(frame.column(self, name), column.take(order, starts))
    end
    for _, name in ipairs(keys(request)) do
      if name ~= "by" then
        names[#names + 1], columns[#names + 1] = name, summarise_runs(self, name, request[name], order, starts)
      end
    end
    return frame.new(names, columns)
  end,
}

frame.method {
  name = "describe",
  summary = "One row for each column: how many values it has and lacks and, for numbers, their spread.",
  returns = "a frame",
  example = "print(f:describe())",
  run = function(self)
    local fields, rows = { "name", "count", "missing", "mean", "std", "min", "median", "max" }, {}
    local whole = core.shape.ones(1)
    for name, values in pairs(self) do
      local codes = column.codes(values)
      local count = summarise(codes, whole, "count")[1]
      local row = { name, count, #self - count }
      for k = 4, column.is_text(values) and 0 or #fields do
        row[k] = summarise(codes, whole, fields[k])[1]
      end
      rows[#rows + 1] = row
    end
    return frame.from_rows(fields, rows)
  end,
}
