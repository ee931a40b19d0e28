-- A lesson's steps, and the session in which they run.
local bundled = require "ermine.bundled"
local errors = require "ermine.errors"
local exit = require "ermine.cli.exit"
local files = require "ermine.files"
local parse = require "ermine.lesson.parse"
local plot = require "ermine.plot"
local session = require "ermine.repl.session"

---@class em.Lesson
---@field name string
---@field source string
---@field steps em.Step[]
---@field session em.Session
local Lesson = {}
Lesson.__index = Lesson

local lesson = {}

---The bundled lessons in the order of a course, which is that of the numbers in their file names.
---@return string[] names
---@return table<string, string> sources
function lesson.bundled()
  local names, sources = {}, {}
  for i, file in ipairs(bundled.names("scripts/lessons", "lua")) do
    names[i] = file:match "^%d*_?(.*)"
    sources[names[i]] = bundled.read("scripts/lessons/" .. file .. ".lua")
  end
  return names, sources
end

---@param name string of a bundled lesson, or of a file
---@return em.Lesson
function lesson.open(name)
  local names, sources = lesson.bundled()
  local found, source = pcall(function() return sources[name] or files.read(name) end)
  if not found then
    local unknown = ("no lesson is called '%s'%s"):format(name, errors.suggest(name, names))
    exit.with(2, name:find "[./]" and source or unknown)
  end
  local steps = parse(source)
  if #steps == 0 then
    exit.with(2, name .. " is not a lesson: a heading, such as '-- # Title', must come before any code")
  end
  return setmetatable({ name = name, source = source, steps = steps, session = session.new() }, Lesson)
end

---Until the result is closed, what `print` and `io.write` would show goes into `pieces`. After an error
---it is shown after all.
---@param pieces string[]
---@return table guard
local function capture_output(pieces)
  local usual_print, usual_write = print, io.write
  rawset(_G, "print", function(...)
    local texts = table.pack(...)
    for i = 1, texts.n do
      texts[i] = tostring(texts[i])
    end
    pieces[#pieces + 1] = table.concat(texts, "\t") .. "\n"
  end)
  rawset(io, "write", function(...)
    if io.output() ~= io.stdout then
      return usual_write(...)
    end
    pieces[#pieces + 1] = table.concat { ... }
    return io.stdout
  end)
  return setmetatable({}, {
    __close = function(_, failure)
      rawset(_G, "print", usual_print)
      rawset(io, "write", usual_write)
      io.stdout:write(failure and table.concat(pieces) or "")
    end,
  })
end

---Runs a step, and keeps what it prints and plots. Several figures are the frames of an animation.
---@param index integer
---@return string printed
---@return table[] figures
function Lesson:run(index)
  local step, pieces, figures = self.steps[index], {}, {}
  local chunk, why = self.session:compile(("\n"):rep(step.line - 1) .. step.code, "@" .. self.name)
  self.session.sources[self.name] = self.source
  local usual_plot = plot.intercept(function(figure) figures[#figures + 1] = figure end)
  local _ <close> = setmetatable({}, { __close = function() plot.intercept(usual_plot) end })
  local _ <close> = capture_output(pieces);
  (chunk or error(why, 0))()
  return (table.concat(pieces):gsub("\n$", "")), figures
end

return lesson
