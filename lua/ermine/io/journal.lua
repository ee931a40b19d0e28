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

---How one task becomes rows, by the first entry of its call's layout.
---@type table<string, fun(rows: em.Rows, call: integer, task: integer, value: any, ...: any)>
local VIEWS = {}

function VIEWS.sweep(rows, call, task, block, length, total, trials, axes)
  local first, names = (task - 1) * length, keys(block)
  for row = first, math.min(first + length, total) - 1 do
    rows:start(call)
    for _, axis in ipairs(axes) do
      local name, stride, labels = table.unpack(axis)
      rows:set(name, labels[row // trials // stride % #labels + 1])
    end
    rows:set("trial", row % trials + 1)
    for _, name in ipairs(names) do
      rows:set(name, block[name][row - first + 1])
    end
  end
end

function VIEWS.trials(rows, call, task, block, lanes, problems, series)
  local before = (task - 1) // #problems * lanes
  for i, method_and_n in ipairs(series) do
    for lane = 1, block.cols do
      rows:start(call)
      rows:set("problem", problems[(task - 1) % #problems + 1])
      rows:set("method", method_and_n[1])
      rows:set("n", method_and_n[2])
      rows:set("trial", before + lane)
      rows:set("excess", block[i][lane])
    end
  end
end

local function plain_view(rows, call, task, value)
  rows:start(call)
  rows:set("task", task)
  local cells = type(value) == "table" and value or { value = value }
  for _, name in ipairs(keys(cells)) do
    if type(name) == "string" and name ~= "" and type(cells[name]) ~= "table" and not core.array_kind(cells[name]) then
      rows:set(name, cells[name])
    end
  end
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
  local rows = setmetatable({ names = { "call" }, lists = { call = {} }, count = 0 }, Rows)
  for call = o.call or 1, o.call or #calls do
    local finished <close> = file:load(call)
    local layout = calls[call].layout or {}
    local view = VIEWS[layout[1]] or plain_view
    for position = 1, #finished do
      view(rows, call, finished:at(position), finished:value(position), table.unpack(layout, 2))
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
