-- Gives a lesson: step by step from a prompt on a terminal, and straight through elsewhere.
local core = require "ermine.core"
local device = require "ermine.plot.device"
local host = require "ermine.host"
local plot = require "ermine.plot"
local repl = require "ermine.repl"
local report = require "ermine.repl.report"
local syntax = require "ermine.syntax"
local terminal = require "ermine.terminal"

local FRAME_SECONDS, ANIMATION_SECONDS = 0.15, 1.2

local KEYS = "The prompt is the REPL, with the lesson's variables. Besides Lua it takes `again` to rerun the step, "
  .. "`back` and `quit`."

---@param lesson em.Lesson
---@param index integer
local function present(lesson, index)
  local step = lesson.steps[index]
  print("\n" .. terminal.paint("bold", terminal.wrap(step.title, index > 1 and index - 1 .. ". " or "")) .. "\n")
  for _, paragraph in ipairs(step.paragraphs) do
    print(terminal.wrap(paragraph) .. "\n")
  end
  io.write(step.code ~= "" and syntax.listing(step.code) .. "\n\n" or "")
end

---Draws each frame over the one before. A key skips to the end.
---@param frames table[]
local function animate(frames)
  local _, rows = core.screen_size()
  local start, period = core.clock(), math.min(FRAME_SECONDS, ANIMATION_SECONDS / #frames)
  for i = 1, #frames - 1 do
    if core.clock() < start + i * period then
      local text, height = plot.render(frames[i], "text"):gsub("\n", "\27[K\n")
      if height >= rows then
        return
      end
      io.stdout:write(text, ("\27[%dA"):format(height)):flush()
      if host.key_waiting(math.max(0, start + i * period - core.clock())) then
        break
      end
    end
  end
  io.write "\27[J"
end

---The figure comes first, so that it does not push the numbers off the screen.
---@param lesson em.Lesson
---@param index integer
---@param live boolean
local function perform(lesson, index, live)
  local printed, figures = lesson:run(index)
  if live and #figures > 1 and os.getenv "TERM" ~= "dumb" then
    animate(figures)
  end
  if figures[1] then
    plot.show(figures[#figures])
  end
  io.write(printed ~= "" and printed .. "\n" or "")
end

---@param lesson em.Lesson
local function teach(lesson)
  local index, has_run, commands = 1, false, {}
  local function run()
    has_run = true
    perform(lesson, index, true)
  end
  local function go_to(step)
    index, has_run = step, false
    present(lesson, index)
    -- In the terminal a figure would scroll the text away, so the class reads it first.
    return (index == 1 or device.window()) and run()
  end
  commands[""] = function()
    if not has_run then
      return run()
    end
    return index == #lesson.steps or go_to(index + 1)
  end
  commands.again = run
  function commands.back() go_to(math.max(index - 1, math.min(2, index))) end
  local function prompt()
    local action = not has_run and "runs it" or index < #lesson.steps and "goes on" or "ends"
    return ("[%d/%d, Enter %s] em> "):format(index - 1, #lesson.steps - 1, action)
  end
  report(lesson.session, function() go_to(1) end)
  print(terminal.paint("faint", terminal.wrap(KEYS)))
  repl.run(lesson.session, { prompt = prompt, commands = commands })
end

---@param lesson em.Lesson
return function(lesson)
  if core.is_terminal(io.stdin) and core.is_terminal(io.stdout) then
    return teach(lesson)
  end
  for index = 1, #lesson.steps do
    present(lesson, index)
    perform(lesson, index, false)
  end
end
