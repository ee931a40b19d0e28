-- Help for the terminal.
local catalog = require "ermine.help.catalog"
local errors = require "ermine.errors"
local guides = require "ermine.help.guides"
local keys = require "ermine.keys"
local schema = require "ermine.schema"
local syntax = require "ermine.syntax"
local terminal = require "ermine.terminal"

local text = {}

local MOST_RESULTS, WIDEST_NAME = 20, 26

local INTRODUCTION = [[
ermine measures how many samples a method needs, and solves convex problems with a proof.

  help(em.scaling), ?scaling    a function's options, formula and example
  help(em.online), help(x)      what a namespace holds, or an object offers
  em.search "norm", ??norm      search all help for words
  ?lua, ?manual                 the language in brief; where the manual is
  ermine lessons                in the shell: guided demonstrations
]]

---Two columns: names, and text wrapped beside them.
---@param rows string[][]
---@return string
local function listing(rows)
  local width, lines = 0, {}
  for _, row in ipairs(rows) do
    width = math.max(width, math.min(#row[1], WIDEST_NAME))
  end
  for i, row in ipairs(rows) do
    local gap = #row[1] > width and "" or (" "):rep(width - #row[1])
    lines[i] = terminal.wrap(row[2], ("  %s%s  "):format(terminal.paint("bold", row[1]), gap))
  end
  return table.concat(lines, "\n")
end

---@param specs em.Spec[]
---@return string
local function index(specs)
  local rows = {}
  for i, spec in ipairs(specs) do
    rows[i] = { spec.name, spec.summary:match "^(.-%.)%s+%u" or spec.summary }
  end
  return listing(rows)
end

---@param spec em.Spec
---@return string
local function describe_function(spec)
  local rows = {}
  for i, field in ipairs(catalog.fields(spec)) do
    rows[i] = { field[1], ("%s (%s)"):format(field[3], catalog.constraint(field)) }
  end
  local name, rest = catalog.signature(spec):match "^(.-[({])(.*)"
  local parts = { terminal.paint("bold", terminal.wrap(rest, name)), terminal.wrap(spec.summary) }
  parts[#parts + 1] = spec.formula and "    " .. spec.formula:gsub("\n", "\n    ")
  parts[#parts + 1] = rows[1] and listing(rows)
  parts[#parts + 1] = spec.returns and terminal.wrap(spec.returns, "Returns: ")
  parts[#parts + 1] = "Example:\n" .. syntax.listing(catalog.example(spec))
  return table.concat(parts, "\n\n")
end

---@return string
local function overview()
  local namespaces, classes = catalog.groups()
  local rows, objects = {}, {}
  for i, group in ipairs(namespaces) do
    local names = {}
    for j, spec in ipairs(group.specs) do
      names[j] = spec.name:match "[%w_]+$"
    end
    rows[i] = { group.name, table.concat(names, " ") }
  end
  for i, class in ipairs(classes) do
    objects[i] = class.name
  end
  rows[#rows + 1] = { "objects", table.concat(objects, ", ") }
  return INTRODUCTION .. "\n" .. listing(rows)
end

---The help for each function, namespace and class, by its value and by its name.
---@return table<any, fun(): string>
---@return string[] names
local function pages()
  local found, names = {}, {}
  local function add(name, value, page)
    names[#names + 1], found[name], found[value] = name, page, page
  end
  for _, groups in ipairs { catalog.groups() } do
    for _, group in ipairs(groups) do
      local heading = group.summary and terminal.wrap(("%s: %s"):format(group.name, group.summary)) .. "\n\n" or ""
      add(group.name, group.value, function() return ((heading .. index(group.specs)):gsub("\n+$", "")) end)
    end
  end
  for value, spec in pairs(schema.specs) do
    local _ = spec.run and add(spec.name, value, function() return describe_function(spec) end)
  end
  table.sort(names)
  return found, names
end

---@param words string
---@return string
function text.search(words)
  local found = catalog.search(words)
  if #found == 0 then
    return ("No help holds '%s'."):format(words)
  end
  local rest = #found > MOST_RESULTS and ("\n  and %d more; add a word to narrow it"):format(#found - MOST_RESULTS)
  return index { table.unpack(found, 1, math.min(#found, MOST_RESULTS)) } .. (rest or "")
end

---Help for text that is not a whole name: the end of one, words to search for, or a slip.
---@param topic string
---@param found table<any, fun(): string>
---@param names string[]
---@return string?
local function guess(topic, found, names)
  local ending, owners = topic:match "[%w_]+$", {}
  for _, name in ipairs(names) do
    local last = name:match "[^.:]+$"
    owners[last] = owners[last] or {}
    table.insert(owners[last], name)
  end
  local namesakes = not topic:find "[ .]" and owners[ending] or {}
  if #namesakes == 1 then
    return found[namesakes[1]]()
  elseif catalog.search(topic)[1] then
    return text.search(topic)
  end
  local near = errors.suggest(topic:find "^em%." and topic or "em." .. topic, names):match "'(.*)'"
  local near_end = owners[errors.suggest(ending or topic, keys(owners)):match "'(.*)'"]
  near = near_end and (#near_end == 1 or not near) and near_end[1] or near
  errors.fail("nothing is called '%s'; %s", topic, near and ("did you mean '%s'?"):format(near) or "try help()")
end

---@param topic any a function, namespace, object or name; nil for the overview
---@return string?
function text.about(topic)
  if topic == nil then
    return overview()
  end
  local found, names = pages()
  if type(topic) == "string" then
    local page = found["em." .. topic] or found[topic]
    return page and page() or guides.pages[topic:lower()] or guess(topic, found, names)
  end
  local page = found[topic] or found[getmetatable(topic)]
  return page and page() or type(topic) == "function" and guides.of_function(topic)
    or errors.fail("there is no help for %s; try help()", errors.describe(topic))
end

return text
