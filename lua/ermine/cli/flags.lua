-- Turns the command line into settings and a plan of what to run.
local errors = require "ermine.errors"
local exit = require "ermine.cli.exit"
local settings = require "ermine.settings"
local types = require "ermine.types"

local flags = {}

flags.usage = [[
Usage: ermine [flags] [FILE | NAME | -] [name=value ...]
       ermine help [TOPIC]
       ermine lessons [NAME | FILE] [html=FILE] [name=value ...]

Runs a Lua file, the bundled script NAME, or standard input; with none, starts the REPL.

  -e CODE     run CODE first
  -i          enter the REPL afterwards
  --seed S    the seed of unseeded calls (default 1)
  --jobs J    worker processes (default: all usable cores)
  --out DIR   where relative paths are written (default: the current folder)
  --journal F record finished work in the file F, or continue from it
  --quiet     hide progress
  --list      list the bundled scripts
  --version   print the version
  --help      print this; after a script, print its parameters]]

local NUMBERS = { seed = types.integer, jobs = types.integer_in(1, 1024) }
local SWITCHES = { ["-i"] = "interactive", ["--list"] = "list", ["--version"] = "version", ["--help"] = "help" }
local ANYWHERE = { ["--seed"] = true, ["--jobs"] = true, ["--out"] = true, ["--journal"] = true, ["--quiet"] = true }
local NAMES = { "--seed", "--jobs", "--out", "--journal", "--quiet", "--list", "--version", "--help", "-e", "-i" }

---@param name string
---@param text string?
local function set(name, text)
  if name == "quiet" then
    settings.quiet = true
    return text and exit.with(2, "--quiet takes no value")
  elseif not text or text == "" then
    exit.with(2, ("--%s needs a value"):format(name))
  elseif NUMBERS[name] then
    settings[name] = NUMBERS[name].convert(tonumber(text))
      or exit.with(2, ("--%s must be %s; got '%s'"):format(name, NUMBERS[name].description, text))
  else
    settings[name] = text --[[@as any]]
  end
end

---@param argv string[]
---@return table plan `code`, `script`, its `words`, and the switches
function flags.parse(argv)
  local plan = { code = {}, words = {} } ---@type table<string, any>
  local position, literal = 0, false
  local function take()
    position = position + 1
    return argv[position]
  end
  for word in take do
    local flag, value = word:match "^(%-%-%a+)=(.*)"
    flag = not literal and (flag or word)
    if flag == "--" then
      literal = true
    elseif ANYWHERE[flag] then
      set(flag:sub(3), value or flag ~= "--quiet" and take() or nil)
    elseif plan.script or #plan.code > 0 and word:find "^[%a_][%w_]*=" then
      table.insert(plan.words, word)
    elseif flag == "-e" then
      table.insert(plan.code, take() or exit.with(2, "-e needs code"))
    elseif SWITCHES[flag] then
      plan[SWITCHES[flag]] = true
    elseif flag and flag:find "^%-." then
      exit.with(2, ("unknown flag '%s'%s"):format(word, errors.suggest(flag, NAMES)))
    else
      plan.script = word
    end
  end
  return plan
end

return flags
