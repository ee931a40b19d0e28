-- Adapts Lua's standard library to a run that is journalled, or shared by ranks, so that the script
-- needs no change: files that are read join the fingerprint, and only rank 0 changes files.
local journal = require "ermine.runner.journal"
local runner = require "ermine.runner"
local settings = require "ermine.settings"
local state = require "ermine.runner.state"

local known = state.journal and state.journal.notes.files or {}
---Files that rank 0 has opened for writing; and temporary ones, of which each rank has its own.
local shared, private = {}, {}

---@param name any
local function reading(name)
  if shared[name] then
    runner.once("read", function() end) -- rank 0 has finished writing once it gets here
  elseif type(name) == "string" and settings.journal and not state.written[name] and not name:find "^/sys/" then
    journal.note_file(name, known)
  end
end

---@param library table
---@param name string a function whose first argument may name a file that it reads
local function watch_reads(library, name)
  local original = library[name]
  library[name] = function(...)
    reading((...))
    return original(...)
  end
end

---@param name string a function of `os` that changes files
local function leave_to_rank_0(name)
  local original = os[name]
  os[name] = function(file, ...) -- luacheck: ignore 122
    if private[file] then
      return original(file, ...)
    end
    return runner.once(name, original, file, ...)
  end
end

local open, output, tmpname, search, unordered = io.open, io.output, os.tmpname, package.searchers[2], pairs

local function open_anywhere(name, mode)
  if type(name) ~= "string" or type(mode) ~= "string" or not mode:find "^[wa]" then
    reading(name)
    return open(name, mode)
  end
  state.written[name] = true
  if not state.ranks or state.running or private[name] then
    return open(name, mode)
  end
  local file
  local why, code = runner.once("open", function()
    local results = table.pack(open(name, mode))
    file = results[1]
    return results[2], results[3]
  end)
  shared[name] = true
  if why then
    return nil, why, code
  end
  return file or open("/dev/null", mode)
end

---Lua orders text keys differently in each process, and ranks and resumed runs must agree.
local function ordered_pairs(map)
  local step, subject, start = unordered(map)
  if state.running or step ~= next then
    return step, subject, start
  end
  local order, names, position = {}, {}, 0
  for key in next, map do
    local list = type(key) == "string" and names or order
    list[#list + 1] = key
  end
  table.sort(names)
  table.move(names, 1, #names, #order + 1, order)
  return function()
    repeat
      position = position + 1
    until position > #order or rawget(map, order[position]) ~= nil
    return order[position], rawget(map, order[position])
  end
end

local function replace(library, name, replacement)
  library[name] = replacement
end

watch_reads(io, "lines")
watch_reads(io, "input")
watch_reads(_G, "dofile")
watch_reads(_G, "loadfile")
leave_to_rank_0 "remove"
leave_to_rank_0 "rename"
replace(_G, "pairs", ordered_pairs)
replace(io, "open", open_anywhere)
replace(io, "output", function(file) return output(type(file) == "string" and assert(io.open(file, "w")) or file) end)
replace(os, "tmpname", function()
  local name = tmpname()
  private[name], state.written[name] = true, true
  return name
end)
replace(package.searchers, 2, function(module)
  local loader, name = search(module)
  reading(name)
  return loader, name
end)
