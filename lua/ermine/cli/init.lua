-- The `ermine` command.
local bundled = require "ermine.bundled"
local core = require "ermine.core"
local errors = require "ermine.errors"
local exit = require "ermine.cli.exit"
local flags = require "ermine.cli.flags"
local lifetime = require "ermine.cli.lifetime"
local protect = require "ermine.cli.protect"
local settings = require "ermine.settings"
local terminal = require "ermine.terminal"

local VERSION = "0.1.0"

---A script's first comment line.
---@param text string
---@return string?
local function summary(text)
  return ("\n" .. text):match "\n%-%-+ *([^\r\n]+)"
end

---The first comment, whole.
---@param text string
---@return string?
local function description(text)
  local lines = {}
  for line in text:gmatch "[^\n]*" do
    local words = line:match "^%-%-+ *([^\r]*)"
    if not words and lines[1] then
      break
    end
    lines[#lines + 1] = words
  end
  return lines[1] and table.concat(lines, "\n")
end

local function list_scripts()
  for _, name in ipairs(bundled.names("scripts", "lua")) do
    local lead, text = ("%-22s "):format(name), summary(bundled.read("scripts/" .. name .. ".lua") or "") or ""
    print(terminal.columns() and terminal.wrap(text, lead) or lead .. text)
  end
end

---@param name string
---@return string
local function read_script(name)
  local text = name == "-" and require("ermine.runner").once("stdin", io.read, "a")
    or bundled.read("scripts/" .. name .. ".lua")
  if text then
    return text
  end
  local file <close>, why = io.open(name, "rb")
  if file then
    text, why = file:read "a"
    why = why and name .. ": " .. why
  end
  local known = { "help", "lessons", table.unpack(bundled.names("scripts", "lua")) }
  local hint = name:find "/" and "" or errors.suggest(name, known)
  return text or exit.with(2, "cannot read " .. why .. hint)
end

---@param session em.Session? keeps the chunk's locals for the REPL
---@param text string
---@param name string
---@param ... string
local function run_chunk(session, text, name, ...)
  text = text:gsub("^\239\187\191", ""):gsub("^#[^\n]*", "")
  local chunk, why = load(text, name, "t")
  if chunk and session then
    chunk, why = session:compile(text, name)
  end
  return (chunk or error(why, 0))(...)
end

---@param argv string[]
local function main(argv)
  lifetime.join_ranks()
  local plan = flags.parse(argv)
  if plan.help or plan.version then
    return print(plan.help and flags.usage or "ermine " .. VERSION)
  elseif plan.list then
    return list_scripts()
  end
  if not plan.script and #plan.code == 0 and not plan.interactive then
    plan.interactive = core.is_terminal(io.stdin)
    plan.script = not plan.interactive and "-" or nil
  end
  collectgarbage "stop" -- nearly all that the library makes as it loads stays alive
  _G.em = require "ermine"
  collectgarbage "restart"
  math.randomseed(settings.seed)
  _G.help = _G.em.help
  if plan.script == "help" then
    return _G.help(plan.words[1] and table.concat(plan.words, " "))
  elseif plan.script == "lessons" and settings.journal then
    exit.with(2, "--journal needs a script, and cannot record a lesson")
  elseif plan.script == "lessons" then
    return require "ermine.lesson.command"(plan.words)
  end
  _G.arg = { [-1] = argv[0], [0] = plan.script, table.unpack(plan.words) }
  local text = plan.script and read_script(plan.script)
  settings.script = { name = plan.script or "-e CODE", summary = text and description(text), words = plan.words }
  lifetime.start(plan, text, VERSION)
  local session = plan.interactive and require("ermine.repl.session").new() or nil
  for _, code in ipairs(plan.code) do
    run_chunk(session, code, "=(command line)")
  end
  if text then
    run_chunk(session, text, plan.script == "-" and "=stdin" or "@" .. plan.script, table.unpack(plan.words))
  end
  if session then
    if core.is_terminal(io.stdin) and not text and #plan.code == 0 then
      print(("ermine %s. Try help() or ?name. Tab completes, Ctrl-D leaves."):format(VERSION))
    end
    require("ermine.repl").run(session)
  end
end

---@param argv string[]
---@return integer status
return function(argv)
  return lifetime.finish(protect(main, argv))
end
