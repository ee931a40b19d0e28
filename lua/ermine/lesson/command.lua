-- `ermine lessons`: lists the lessons, gives one, or writes its handout.
local em = require "ermine"
local exit = require "ermine.cli.exit"
local files = require "ermine.files"
local handout = require "ermine.lesson.handout"
local keys = require "ermine.keys"
local lesson = require "ermine.lesson"
local play = require "ermine.lesson.play"
local settings = require "ermine.settings"

local function list()
  print "Usage: ermine lessons NAME|FILE [html=handout.html] [name=value ...]\n"
  for _, name in ipairs((lesson.bundled())) do
    print(("  %-16s %s"):format(name, lesson.open(name).steps[1].title))
  end
end

---@param value any a number, a text or a boolean
---@return string
local function literal(value)
  if math.type(value) == "float" then
    return math.abs(value) == math.huge and (value < 0 and "-" or "") .. "math.huge" or tostring(value)
  end
  return ("%q"):format(value)
end

---The numbers, texts and booleans that the first step declares are the lesson's parameters. A value
---from the command line is added to that step's code, so that the class sees it.
---@param chosen em.Lesson
---@return string html
local function apply_parameters(chosen)
  chosen:run(1)
  local defaults, first = { html = "" }, chosen.steps[1]
  for name in pairs(chosen.session.locals) do
    local value = chosen.session:get(name)
    defaults[name] = ({ number = value, string = value, boolean = value })[type(value)]
  end
  local given = em.params(defaults)
  for _, name in ipairs(keys(given)) do
    if name ~= "html" and given[name] ~= defaults[name] then
      first.code = ("%s\n%s = %s -- from the command line"):format(first.code, name, literal(given[name]))
    end
  end
  return given.html
end

---@param words string[] what follows "lessons"
return function(words)
  if not words[1] or words[1] == "--help" then
    return list()
  end
  local chosen = lesson.open(words[1])
  settings.script = { name = "lessons " .. table.remove(words, 1), summary = chosen.steps[1].title, words = words }
  local html = apply_parameters(chosen)
  if html == "" then
    return play(chosen)
  elseif not html:lower():find "%.html?$" then
    exit.with(2, ("html must name a file that ends in .html; got '%s'"):format(html))
  end
  print("Wrote " .. files.write(html, handout(chosen)))
end
