-- em.read.journal: the finished work of a run, as a frame.
local column = require "ermine.frame.column"
local core = require "ermine.core"
local errors = require "ermine.errors"
local files = require "ermine.files"
local frame = require "ermine.frame"
local keys = require "ermine.keys"
local schema = require "ermine.schema"
local state = require "ermine.runner.state"
local types = require "ermine.types"

---Lists of cells by name, which grow by a row at a time and may have gaps.
---@class em.Rows
---@field names string[]
---@field lists table<string, any[]>
---@field count integer
local Rows = {}
Rows.__index = Rows

function Rows:set(name, value)
  if not self.lists[name] then
    self.names[#self.names + 1], self.lists[name] = name, {}
  end
  self.lists[name][self.count] = value
end

function Rows:start(call)
  self.count = self.count + 1
  self:set("call", call)
end

---A name that is text in one call and a number in another becomes text.
---@return em.Frame
function Rows:frame()
  local columns = {}
  for j, name in ipairs(self.names) do
    local list = self.lists[name]
    columns[j] = column.from_list(list, self.count)
    if not columns[j] then
      for row, value in next, list do
        list[row] = value == value and tostring(value) or ""
      end
      columns[j] = column.from_list(list, self.count)
    end
  end
  return frame.adopt(self.names, columns)
end

---A finished task, with what its call's sequel holds if there is one.
---@class em.Task
---@field call integer
---@field index integer
---@field value any
---@field sequel any

---How one task becomes rows, by the first entry of its call's layout. Users' journals hold these layouts
---for good: one may gain entries at its end, which must then be optional, and none may change or go.
---@type table<string, fun(rows: em.Rows, task: em.Task, ...: any)>
local VIEWS = {}

---The script's own name, unless that is taken.
local function own(name)
  return name == "call" and "sweep_call" or name
end

function VIEWS.sweep(rows, task, length, total, trials, axes)
  local first, names = (task.index - 1) * length, keys(task.value)
  for row = first, math.min(first + length, total) - 1 do
    rows:start(task.call)
    for _, axis in ipairs(axes) do
      local name, stride, labels = table.unpack(axis)
      rows:set(own(name), labels[row // trials // stride % #labels + 1])
    end
    rows:set("trial", row % trials + 1)
    for _, name in ipairs(names) do
      rows:set(own(name), task.value[name][row - first + 1])
    end
  end
end

---Where the risk has no formula a block holds answers, and the sequel their excess.
function VIEWS.trials(rows, task, lanes, problems, series, answer_widths)
  local problem, before = (task.index - 1) % #problems + 1, (task.index - 1) // #problems * lanes
  local width, scores = answer_widths and answer_widths[problem], task.sequel and task.sequel[problem]
  for i, entry in ipairs(series) do
    local method, n, eps = table.unpack(entry)
    local block = task.value[i]
    for lane = 1, #block // (width or 1) do
      rows:start(task.call)
      rows:set("problem", problems[problem])
      rows:set("method", method)
      rows:set("n", n)
      rows:set("trial", before + lane)
      rows:set("excess", not width and block[lane] or scores and scores[i][before + lane] or 0 / 0)
      if eps then
        rows:set("eps", eps)
      end
    end
  end
end

---Sums over some training samples, shown as means.
function VIEWS.sums(rows, task)
  rows:start(task.call)
  rows:set("task", task.index)
  for _, name in ipairs(keys(task.value)) do
    local sum = task.value[name]
    if type(sum) == "number" then
      rows:set(name, name == "weight" and sum or sum / task.value.weight)
    end
  end
end

---@param file any
---@param call integer?
---@return any
local function only_value(file, call)
  local finished <close> = call and file:load(call)
  return finished and #finished > 0 and finished:value(1) or nil
end

---@param name string
---@param o table
---@return em.Frame
local function read(name, o)
  if state.journal and not state.is_fork then
    state.journal.file:save()
  end
  local file <close>, why = core.open_journal(name, false)
  if not file then
    errors.fail("%s%s", why, files.hint(name))
  end
  local calls = require("ermine.runner.journal").notes(file).calls
  if o.call and not calls[o.call] then
    errors.fail("call must be at most %d, the last that %s holds; got %d", #calls, name, o.call)
  end
  local rows, sequels = setmetatable({ names = { "call" }, lists = { call = {} }, count = 0 }, Rows), {}
  for call, note in ipairs(calls) do
    if note.layout and note.layout[1] == "sequel" then
      sequels[note.layout[2]], note.layout = call, nil
    end
  end
  for call = o.call or 1, o.call or #calls do
    local layout = calls[call].layout
    if layout then
      local view = VIEWS[layout[1]] or errors.fail("call %d of %s needs a newer ermine", call, name)
      local finished <close>, sequel = file:load(call), only_value(file, sequels[call])
      for position = 1, #finished do
        local task = { call = call, index = finished:at(position), value = finished:value(position), sequel = sequel }
        view(rows, task, table.unpack(layout, 2))
      end
    end
  end
  return rows:frame()
end

schema.define {
  name = "em.read.journal",
  summary = "The finished work in a --journal file, even while its run goes on. A sweep shows its own columns, "
    .. "and a study `problem`, `method`, `n`, `trial` and `excess`. `call` numbers the run's parallel steps.",
  args = { { "path", files.path, "the journal" } },
  options = { { "call", types.count, "only this step", optional = true } },
  returns = "a frame with a row for each finished trial",
  example = "local path = os.tmpname() -- stands for the FILE of --journal\n"
    .. "print(em.read.journal(path)); os.remove(path)",
  run = read,
}
