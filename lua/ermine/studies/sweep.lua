-- em.sweep: the user's function at each point of a grid, on all cores.
local column = require "ermine.frame.column"
local core = require "ermine.core"
local errors = require "ermine.errors"
local fields = require "ermine.studies.fields"
local frame = require "ermine.frame"
local keys = require "ermine.keys"
local new_grid = require "ermine.studies.grid"
local path = require "ermine.runner.path"
local purity = require "ermine.studies.purity"
local runner = require "ermine.runner"
local same = require "ermine.runner.same"
local schema = require "ermine.schema"
local types = require "ermine.types"

local MAX_ROWS = 1e8
---Rows travel in blocks, so that cheap ones cost no message each. Up to this many, each is its own.
local BLOCKS, SMALL_BLOCKS = 1024, 16384

---A kill loses a block, and each rank needs several, so those runs get smaller ones. The advantage
---fades in a very long sweep, whose rows must be cheap.
---@param rows integer
---@return integer
local function block_length(rows)
  local excess = rows / SMALL_BLOCKS
  local small = runner.wants_small_tasks() and math.ceil(excess * math.sqrt(excess)) or BLOCKS
  return math.min((rows + BLOCKS - 1) // BLOCKS, BLOCKS, small)
end

---@param result any
---@return table<string, number|string|boolean>
local function checked_result(result)
  if type(result) == "number" or type(result) == "boolean" then
    return { value = result }
  elseif type(result) ~= "table" or getmetatable(result) then
    errors.fail("run must return a table, as in {error = 0.1}, or one number; got %s", errors.describe(result))
  end
  return result
end

---@param o table
---@param grid em.Grid
---@param number integer the point's
---@param seed integer the point's
---@param trial integer
---@return table<string, any>
local function run_trial(o, grid, number, seed, trial)
  local ok, result = pcall(path.run, seed, trial, function()
    return o.run(grid:point(number), core.rng(seed, trial), trial)
  end)
  if not ok then
    local is_fault = type(result) == "string" and result ~= "interrupted"
    error(is_fault and ("%s (in em.sweep at %strial %d)"):format(result, grid:describe(number), trial) or result, 0)
  end
  return checked_result(result)
end

---Runs the first trial, twice. Timings may differ.
---@param ... any as for `run_trial`
---@return table<string, any>
local function run_first_trial(...)
  local first = {}
  for name, value in pairs(run_trial(...)) do
    first[name] = value
  end
  local second = run_trial(...)
  for _, name in ipairs(keys(first)) do
    local kind, text = type(first[name]), tostring(name)
    if kind ~= "table" and kind ~= "userdata" and not same.is_timing(name) then
      purity.require_same(text, first[name], second[name], ". A timing needs 'seconds' or 'time' in its name")
    end
  end
  return first
end

---@param name any
---@param o table
local function check_name(name, o)
  if type(name) ~= "string" or name == "" then
    errors.fail("run must name its results, as in {error = 0.1}; got the key %s", errors.describe(name))
  elseif name == "trial" or o.grid[name] ~= nil then
    errors.fail("run returns '%s', which is a column of the grid already", name)
  end
end

---The results of the rows from `first` to `last`, counted from 0.
---@param o table
---@param grid em.Grid
---@param first integer
---@param last integer
---@return table<string, em.Column>
local function run_block(o, grid, first, last)
  local lists, seed = {}, nil
  for row = first, last do
    local number, trial = row // o.trials, row % o.trials + 1
    if trial == 1 or not seed then
      seed = o.paired and o.seed or grid:seed(number, o.seed)
    end
    for name, value in next, (row == 0 and run_first_trial or run_trial)(o, grid, number, seed, trial) do
      if not lists[name] then
        check_name(name, o)
        lists[name] = {}
      end
      if type(value) ~= "number" and type(value) ~= "string" and type(value) ~= "boolean" then
        errors.fail("run returns %s as '%s'; a result is a number, text or a boolean", errors.describe(value), name)
      end
      lists[name][row - first + 1] = value == true and 1 or value or 0
    end
  end
  for name, list in pairs(lists) do
    lists[name] = column.from_list(list, last - first + 1)
      or errors.fail("run returns '%s' both as a number and as text", name)
  end
  return lists
end

---Copies a block into the result's columns, which start out missing.
---@param results table<string, em.Column>
---@param block table<string, em.Column>
---@param first integer
---@param rows integer
local function store(results, block, first, rows)
  for name, values in pairs(block) do
    local text = column.is_text(values)
    if not results[name] then
      results[name] = text and {} or core.shape.zeros(rows)
      for row = 1, rows do
        results[name][row] = text and "" or 0 / 0
      end
    elseif text ~= column.is_text(results[name]) then
      errors.fail("run returns '%s' both as a number and as text", name)
    end
    table.move(values, 1, #values, first + 1, results[name])
  end
end

---@param o table
---@return em.Frame
local function sweep(o)
  local grid, results = new_grid(o.grid), {}
  if grid.size * o.trials > MAX_ROWS then
    errors.fail("the grid and trials make %.3g rows, over the limit of %g", grid.size * o.trials, MAX_ROWS)
  end
  o.seed = path.mix(0, runner.seed(o.seed))
  local rows = math.floor(grid.size * o.trials)
  local length = block_length(rows)
  runner.map {
    label = ("sweep of %d rows"):format(rows),
    count = (rows + length - 1) // length,
    task = function(task) return run_block(o, grid, (task - 1) * length, math.min(task * length, rows) - 1) end,
    collect = function(task, block) store(results, block, (task - 1) * length, rows) end,
    layout = function()
      local axes = {}
      for k, axis in ipairs(grid.axes) do
        axes[k] = { axis.name, axis.stride, axis.labels }
      end
      return { "sweep", length, rows, o.trials, axes }
    end,
  }
  local names, columns = {}, {}
  for k, axis in ipairs(grid.axes) do
    names[k], columns[k] = axis.name, grid.cycle(axis.labels, axis.stride * o.trials, rows)
  end
  names[#names + 1], columns[#names + 1] = "trial", grid.cycle(core.shape.ones(o.trials):cumsum(), 1, rows)
  for _, name in ipairs(keys(results)) do
    names[#names + 1], columns[#names + 1] = name, results[name]
  end
  return frame.adopt(names, columns)
end

schema.define {
  name = "em.sweep",
  summary = "Runs a function at each point of a product grid, in parallel. The function must be pure: it may read the "
    .. "script's variables but not change them, and it draws from `rng` or math.random.",
  options = {
    { "grid", types.table, "name = values; objects such as methods may come by name, as in {sgd = ...}", default = {} },
    { "run", types.callback, "function(point, rng, trial) that returns {name = number}; booleans become 1 and 0" },
    { "trials", fields.trials_type, "how many at each point", default = 1 },
    { "paired", types.boolean, "trial k has the same draws at every point, for sharper comparisons", default = false },
    schema.SEED,
  },
  returns = "a frame with the grid's names, `trial` and the results, and a row for each point and trial",
  example = "print(em.sweep{grid = {n = {10, 1000}}, trials = 3, "
    .. "run = function(point, rng) return {mean = rng:normal(point.n):mean()} end})",
  run = sweep,
}
