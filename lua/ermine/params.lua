-- A script's parameters, from name=value words on the command line.
local errors = require "ermine.errors"
local exit = require "ermine.cli.exit"
local keys = require "ermine.keys"
local schema = require "ermine.schema"
local settings = require "ermine.settings"
local types = require "ermine.types"

local WORDS = { ["true"] = true, yes = true, ["false"] = false, no = false, inf = math.huge, ["-inf"] = -math.huge }
local EXPECTED = { integer = "a whole number", float = "a number", boolean = "true or false", string = "text" }

-- For stock Lua; the ermine command sets this later.
settings.script = settings.script or arg and { name = arg[0], words = arg }

local function kind(value)
  return math.type(value) or type(value)
end

---@param default any
---@return string?
local function expected(default)
  if type(default) == "table" then
    local item = EXPECTED[kind(default[1])]
    return item and "a list with commas, each entry " .. item
  end
  return EXPECTED[kind(default)]
end

---@param text string
---@param default any
---@return any value of the default's type, or nil
local function parse(text, default)
  if type(default) == "string" then
    return text
  elseif type(default) == "table" then
    local list = {}
    for item in ((text:match "^{(.*)}$" or text) .. ","):gmatch "%s*(.-)%s*," do
      local value = parse(item, default[1])
      if value == nil then
        return nil
      end
      list[#list + 1] = value
    end
    return list
  end
  local value = tonumber(text) or WORDS[text:lower()]
  if type(value) ~= type(default) then
    return nil
  elseif kind(default) == "integer" then
    return math.tointeger(value)
  end
  return type(value) == "number" and value + 0.0 or value
end

---@param script table
---@param defaults table
---@return string
local function usage(script, defaults)
  local lines = { ("Usage: ermine [flags] %s [name=value ...]\n"):format(script.name) }
  lines[2] = script.summary and script.summary .. "\n"
  for _, name in ipairs(keys(defaults)) do
    local default = defaults[name]
    local shown = {}
    for i, item in ipairs(type(default) == "table" and default or { default }) do
      shown[i] = tostring(item)
    end
    lines[#lines + 1] = ("  %-28s %s"):format(name .. "=" .. table.concat(shown, ","), expected(default))
  end
  return table.concat(lines, "\n")
end

local function params(defaults)
  local script, values = settings.script or { words = {} }, {}
  for _, name in ipairs(keys(defaults)) do
    if type(name) ~= "string" or not expected(defaults[name]) then
      errors.fail("'%s' needs a name, and a default that is a number, text, a boolean or a list of those", name)
    end
    values[name] = defaults[name]
  end
  for _, word in ipairs(script.words) do
    local name, text = word:match "^([^=]+)=(.*)"
    if word == "--help" then
      exit.with(0, usage(script, defaults))
    elseif not name then
      exit.with(2, ("parameters are written name=value; got '%s'"):format(word))
    elseif defaults[name] == nil then
      exit.with(2, ("unknown parameter '%s'%s"):format(name, errors.suggest(name, keys(defaults))))
    end
    values[name] = parse(text, defaults[name])
    if values[name] == nil then
      exit.with(2, ("%s must be %s; got '%s'"):format(name, expected(defaults[name]), text))
    end
  end
  return values
end

schema.define {
  name = "em.params",
  summary = "Declares a script's parameters, which name=value on the command line overrides and --help lists.",
  args = { { "defaults", types.table, "each default also sets the type: 2 is a whole number, 2.0 any number" } },
  returns = "a table of the values",
  example = "local o = em.params{d = 20, p = 1.5}; print(o.d, o.p)",
  run = params,
}
