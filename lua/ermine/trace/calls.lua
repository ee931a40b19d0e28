-- What src/bind/watch.c does when a function that is being recorded calls another. The rule is
-- true to let the call pass, 1 if its first argument must be the function's own table, a function to
-- call in its place, or the reason to refuse it. A C function with no rule cannot go on a tape.
local core = require "ermine.core"
local errors = require "ermine.errors"
local schema = require "ermine.schema"

local em, traced, op = schema.em, core.traced, core.primitives.elementwise
local rules = {}

---Makes `replacement` serve the calls of `original` that have a traced argument.
---@param original function
---@param replacement function
local function reroute(original, replacement)
  rules[original] = function(...)
    for i = 1, select("#", ...) do
      if traced.shape((select(i, ...))) then
        return replacement(...)
      end
    end
    return original(...)
  end
end

for _, functions in ipairs { core.elementwise, core.reduce, core.shape, op, traced.methods, math, string } do
  for _, pure in pairs(functions) do
    rules[pure] = type(pure) == "function" or nil
  end
end
for _, pure in ipairs { core.linalg.dot, core.linalg.outer, core.to_table, assert, error, ipairs, next, pairs, select,
  setmetatable, table.concat, table.pack, table.unpack } do
  rules[pure] = true
end
rules[math.random], rules[math.randomseed] = nil, nil
rules[table.insert], rules[table.remove], rules[table.sort] = 1, 1, 1
for _, hiding in ipairs { pcall, xpcall, coroutine.resume, coroutine.wrap, rawset, rawget, rawequal, table.move } do
  rules[hiding] = "uses pcall, a coroutine or raw access to a table, which could hide a branch"
end

for _, name in ipairs { "abs", "ceil", "cos", "exp", "floor", "sin", "sqrt" } do
  reroute(math[name], op[name])
end
reroute(math.log, function(x, base) return base and em.log(x) / em.log(base) or op.log(x) end)
reroute(math.tan, function(x) return op.sin(x) / op.cos(x) end)
reroute(math.max, function(x, y, ...) return y and em.max(x, y, ...) or x end)
reroute(math.min, function(x, y, ...) return y and em.min(x, y, ...) or x end)
reroute(type, function(x) return traced.shape(x) == 0 and "number" or "userdata" end)
reroute(tonumber, function(x) return traced.shape(x) == 0 and x or nil end)
for _, asking in ipairs { math.type, math.tointeger } do
  reroute(asking, function() errors.fail "asks whether a value that varies is an integer" end)
end

-- Entries may be assigned later, and only a traced vector can take traced ones.
for _, name in ipairs { "zeros", "ones" } do
  rules[em[name]] = function(n, m)
    local array = core.shape[name](n, m)
    return not m and n > 0 and traced.lift(array) or array
  end
end

rules[em.concat] = function(list)
  local parts = {}
  for i, piece in ipairs(list) do
    parts[i] = traced.lift(piece)
  end
  return core.primitives.join(parts)
end

rules[em.rng] = function(seed)
  return seed and em.rng(seed) or errors.fail "makes a generator of its own; draw from `rng`"
end

core.watch_calls(rules)
