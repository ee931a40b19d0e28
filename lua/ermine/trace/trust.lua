-- src/bind/watch.c reads Lua's instructions, whose form Lua does not promise. So before any tape is
-- believed, the watch must catch each kind of deed in the Lua that is running.
local core = require "ermine.core"
local schema = require "ermine.schema"

local FORBIDDEN = {
  ["return x[1] == 1 and 1 or 0"] = "branches on ==",
  ["return x[1] == 0.5 and 1 or 0"] = "branches on ==",
  ["local y = 2; return y == x[1] and 1 or 0"] = "branches on ==",
  ["return t[x[1]] or 0"] = "looks up a table",
  ["local own = {}; own[x[1]] = 1; return 0"] = "stores under a key",
  ["t = 1; return 0"] = "changes a variable",
  ["t.key = 1; return 0"] = "changes a variable",
  ["local u = t; u.key = 1; return 0"] = "writes to a table",
  ["local u = t; u[1] = 1; return 0"] = "writes to a table",
  ["local u, key = t, 0.5; u[key] = 1; return 0"] = "writes to a table",
  ["return clock() + 0"] = "calls a function",
  ["return clock()"] = "calls a function",
}

---@param body string
---@return userdata? tape
---@return any reason
local function record(body)
  local run = assert(load("local t, clock = ...; return function(x) " .. body .. " end"))({}, os.clock)
  return core.record({ run = run, layout = schema.em.ones(1, 3), point_count = 1 }, schema.em.ones(1))
end

---@return boolean
local function catches_all()
  for body, deed in pairs(FORBIDDEN) do
    local tape, reason = record(body)
    if tape or not tostring(reason):find(deed, 1, true) then
      return false
    end
  end
  return record "local own = {}; own[1] = x[1]; return own[1]" ~= nil
end

core.trust_watch(core.finds_instructions())
core.trust_watch(catches_all())
