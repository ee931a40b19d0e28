-- Calls every public function with bad values in each place of its example, and prints what is wrong.
-- Objects that come out are printed, and put to use in the example of a function that takes them.
-- Run it in an empty folder with memory capped, as tests/spec/hardening_spec.lua does.
package.path = arg[0]:gsub("harden/run.lua$", "?.lua;") .. package.path
local core = require "ermine.core"
local em = require "ermine"
local host = require "ermine.host"
local protect = require "ermine.cli.protect"
local settings = require "ermine.settings"
local values = require "harden.values"

-- `seconds` is the processor time for all functions together; each gets an equal part of what is left.
local o = em.params { only = "", seconds = 4.0, trace = "trace" }

local CALL_SECONDS, STOP_SECONDS, TERMINATED = 0.01, 3, 143

local say, trace = print, assert(io.open(o.trace, "w"))
local faults, examples, uses, made = {}, {}, {}, 0
_G.print = function(value) return tostring(value) end
settings.script, settings.jobs, settings.quiet = nil, 1, true
trace:setvbuf "no"
io.stdout:setvbuf "line"
host.survive_interrupts()

local function report(label, fault)
  local kind = label:match "^%S+" .. fault:gsub("\n.*", ""):gsub("%d+", "")
  if not faults[kind] then
    faults[kind] = true
    say(("FAULT %s: %s"):format(label, fault:gsub("\n.*", ""):sub(1, 200)))
  end
end

-- An error must be the product's own, which names a function, or else lie in the caller's code.
local function is_accident(message)
  local place, rest = message:match "^([^\n]-):%d+: (.*)"
  local is_ours = rest and (rest:find "^[%w_ .:]+: " or examples[place] or place:find "values.lua$")
  return not (is_ours or message:find(values.THROWN, 1, true)) or place and place:find "^ermine/"
end

local function has_nan(value)
  return value ~= value or core.array_kind(value) and core.first_nonfinite(value, true)
end

local function claims_nan(result)
  local fields = type(result) == "table" and rawget(result, "converged") and result or {}
  return has_nan(rawget(fields, "value")) or has_nan(rawget(fields, "gap")) or has_nan(rawget(fields, "x"))
end

-- An object that is made for later use, and is not data, may keep a failing callback until then.
local function may_defer(result)
  local class = getmetatable(result)
  return uses[class or false] and not class.__len
end

-- Returns the call's first result, if it ends well. Long calls are interrupted, as by Ctrl-C.
local function try(label, public, arguments)
  trace:seek "set"
  trace:write(label, "\n")
  local start, throws, result = core.cpu_seconds(), values.throws, nil
  local status, message = protect(function()
    host.interrupt_after(CALL_SECONDS)
    result = public(table.unpack(arguments, 1, arguments.n))
    tostring(result)
  end)
  made = made + 1
  if status == TERMINATED then
    os.exit(status)
  end
  local lost = values.throws > throws and not (message or ""):find(values.THROWN, 1, true)
  if core.cpu_seconds() - start > STOP_SECONDS then
    report(label, "it was slow to stop")
  elseif status == 1 and is_accident(message) then
    report(label, message)
  elseif lost and (status == 0 and not may_defer(result) or status == 1 and not label:find ", given to ") then
    report(label, "the callback's error was lost: " .. tostring(message))
  elseif status == 0 and claims_nan(result) then
    report(label, "it converged to NaN")
  end
  return status == 0 and result or nil
end

-- Every place of a call: { name, position, key }, with a key if it is among the options.
local function places(call)
  local spec, list = call.spec, {}
  local first = spec.self and 1 or 0
  local options = spec.options and first + #(spec.args or {}) + 1
  for position = 1, options or math.max(first + #(spec.args or {}), call.arguments.n) do
    list[position] = { name = "#" .. position, position = position, is_options = position == options }
    list[position].field = (spec.args or {})[position - first]
  end
  for _, field in ipairs(spec.options or {}) do
    list[#list + 1] = { name = field[1], position = options, key = field[1], field = field }
  end
  list[#list + 1] = spec.items and { name = "[1]", position = options, key = 1 } or nil
  return list
end

local function valid_at(call, place)
  local value = call.arguments[place.position]
  if place.key then
    return (value or {})[place.key]
  end
  return not place.is_options and value or nil
end

local function with(call, place, value)
  local arguments = values.copy(call.arguments)
  if place.key then
    local options = values.copy(arguments[place.position] or {})
    options[place.key], value = value, options
  end
  arguments[place.position], arguments.n = value, math.max(arguments.n, place.position)
  return arguments
end

local calls = require "harden.calls"()
for _, call in ipairs(calls) do
  examples[call.name] = true
  if not call.arguments then
    report(call.name, "its example never calls it")
    call.arguments = { n = 0 }
  end
  for _, place in ipairs(places(call)) do
    local valid = valid_at(call, place)
    local class = type(valid) ~= "string" and getmetatable(valid)
    if class then
      uses[class] = uses[class] or {}
      table.insert(uses[class], { call = call, place = place })
    end
  end
end

local function spoil(call, order, place, bad)
  local label = ("%s with %s = %s"):format(call.name, place.name, bad[1])
  local result = try(label, call.public, with(call, place, bad[2]))
  if result ~= nil and bad[2] ~= nil and place.field and select(2, pcall(place.field[2].convert, bad[2])) == nil then
    report(label, "it was accepted, but is not " .. place.field[2].description)
  end
  local users = type(result) ~= "string" and uses[getmetatable(result) or false]
  if users then
    local use = users[order:integer(1, #users)]
    try(("%s, given to %s"):format(label, use.call.name), use.call.public, with(use.call, use.place, result))
  end
end

local chosen, skipped, finish = {}, 0, core.cpu_seconds() + o.seconds
for _, call in ipairs(calls) do
  chosen[#chosen + 1] = call.name:find(o.only) and call or nil
end
for rank, position in ipairs(em.rng():permutation(#chosen)) do
  local call, cases = chosen[position], {}
  for _, place in ipairs(places(call)) do
    for _, bad in ipairs(values.instead_of(valid_at(call, place))) do
      cases[#cases + 1] = { place, bad }
    end
  end
  local order, start = em.rng(core.digest { settings.seed, call.name }), core.cpu_seconds()
  local deadline = start + (finish - start) / (#chosen - rank + 1)
  for done, pick in ipairs(order:permutation(#cases)) do
    spoil(call, order, table.unpack(cases[pick]))
    if core.cpu_seconds() > deadline then
      skipped = skipped + #cases - done
      break
    end
  end
end
say(("%d functions, %d calls, %d more left out for time"):format(#chosen, made, skipped))
