-- The journal of a run: refuses one that belongs to other work, and hands back finished tasks.
--
-- The outermost maps of a script are its calls, numbered from 1. Besides their tasks the file
-- holds notes: the run's facts, each file it read, and a description of each call.
local core = require "ermine.core"
local exit = require "ermine.cli.exit"
local keys = require "ermine.keys"
local path = require "ermine.runner.path"
local same = require "ermine.runner.same"
local state = require "ermine.runner.state"

---@class em.CallNote
---@field call integer
---@field count integer
---@field signature integer
---@field layout any[]?

---@class em.Notes
---@field facts table<string, string|integer>? text is shown when it differs; an integer is a digest
---@field build string?
---@field files table<string, integer>
---@field calls em.CallNote[]

---@class em.Journal
---@field file any
---@field name string
---@field notes em.Notes
---@field call integer the last one begun
---@field other_build boolean
---@field checked_study integer?
---@field refusal string?
local Journal = {}
Journal.__index = Journal

local journal = {}

local NOTE = 0
---A stored task is run again as a check only if it took less than this.
local CHECK_SECONDS = 60

---@param file any
---@return em.Notes
function journal.notes(file)
  local stored <close> = file:load(NOTE)
  local notes = { files = {}, calls = {} }
  for position = 1, #stored do
    local note = stored:value(position)
    if note.facts then
      notes.facts, notes.build = note.facts, note.build
    elseif note.file then
      notes.files[note.file] = note.digest
    else
      notes.calls[note.call] = note
    end
  end
  return notes
end

---Notes that a file is being read. Works in any process that has a way to the journal.
---@param name string
---@param known table<string, integer>
function journal.note_file(name, known)
  local digest = not known[name] and (state.outlet or state.journal) and core.digest_file(name)
  if not digest then
    return
  end
  known[name] = digest
  if state.outlet then
    state.outlet:submit(NOTE, { file = name, digest = digest })
  else
    state.journal.file:add(0, NOTE, { file = name, digest = digest })
  end
end

---@param notes em.Notes
---@param facts table<string, string|integer>
---@return string[]
local function changes(notes, facts)
  local found, names = {}, {}
  for _, side in ipairs { notes.facts, facts } do
    for name in pairs(side) do
      names[name] = true
    end
  end
  for _, name in ipairs(keys(names)) do
    local was, is = notes.facts[name], facts[name]
    if was ~= is then
      found[#found + 1] = math.type(was or is) and name .. " has changed"
        or ("%s was %s and is now %s"):format(name, was or "not given", is or "not given")
    end
  end
  for _, name in ipairs(keys(notes.files)) do
    local digest = core.digest_file(name)
    if digest ~= notes.files[name] then
      found[#found + 1] = ("the file %s %s"):format(name, digest and "has changed" or "is missing or empty")
    end
  end
  return found
end

---Once refused always refused, so that a pcall cannot lead to a write.
---@param cause string
function Journal:refuse(cause)
  self.refusal = self.refusal
    or ("cannot continue the journal %s: %s%s. It is untouched; undo the change, or name another journal"):format(
      self.name, cause, self.other_build and "; it was begun by " .. self.notes.build or "")
  exit.with(2, self.refusal)
end

---Runs the quickest stored task again, which shows changes that the fingerprint cannot see.
---@param job em.Job
function Journal:check(job)
  local quickest, least = nil, CHECK_SECONDS
  for position = 1, #job.finished do
    local _, seconds = job.finished:at(position)
    if seconds < least then
      quickest, least = position, seconds
    end
  end
  local task = quickest and job.finished:at(quickest)
  if task and not same.results(job.finished:value(quickest), core.copy_result(path.run(job.key, task, job.task))) then
    self:refuse(("task %d of call %d now gives another result, so it depends on something else that has changed")
      :format(task, self.call))
  end
end

---@param count integer of tasks
---@param signature integer
---@param layout any[]?
---@return any finished the call's ledger, if an earlier run began it
function Journal:next_call(count, signature, layout)
  self.call = self.call + 1
  local noted = self.notes.calls[self.call]
  if self.refusal or noted and noted.signature ~= signature then
    self:refuse(("call %d is not the work that was recorded, so the script depends on something else that has changed")
      :format(self.call))
  end
  self.file:begin(self.call)
  if noted then
    return self.file:load(self.call)
  end
  self.file:add(0, NOTE, { call = self.call, count = count, signature = signature, layout = layout })
end

---Starts the next call, and sets the job's `journal` and `finished`.
---@param job em.Job
---@param layout any[]?
---@param study integer changes with each study
function Journal:begin(job, layout, study)
  job.journal, job.finished = self.file, self:next_call(job.count, job.signature, layout)
  if job.finished and (self.other_build or study ~= self.checked_study) then
    self.checked_study = study
    self:check(job)
  end
end

---Stores a value that only em.read.journal needs, as a call of one task.
---@param layout any[]
---@param value any
function Journal:record(layout, value)
  local finished <close> = self:next_call(1, core.digest(layout), layout)
  if not finished or #finished == 0 then
    self.file:add(0, 1, value)
  end
end

---@param name string
---@param facts table<string, string|integer> what must be the same for a run to continue
---@param build string the version and machine type; if they differ, every call is checked
---@return em.Journal
function journal.open(name, facts, build)
  local file, why = core.open_journal(name, true)
  local notes = journal.notes(file or exit.with(2, why))
  local self = setmetatable({ file = file, name = name, notes = notes, call = 0 }, Journal)
  self.other_build = (notes.build or build) ~= build
  if not notes.facts then
    file:add(0, NOTE, { facts = facts, build = build })
    return self
  end
  local changed = changes(notes, facts)
  if #changed > 0 then
    self:refuse(table.concat(changed, "; "))
  end
  return self
end

return journal
