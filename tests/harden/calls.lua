-- A valid call of every public function, taken from the example in its schema.
local schema = require "ermine.schema"

local CAUGHT = {}

local function arguments_at(level)
  local values, count = {}, 0
  for _, step in ipairs { 1, -1 } do -- named arguments, then those in `...`
    local frame = debug.getinfo(level, "uS")
    for position = step, step * (step == 1 and frame.what ~= "C" and frame.nparams or 255), step do
      local name, value = debug.getlocal(level, position)
      if not name or step == 1 and frame.what ~= "C" and position > frame.nparams then
        break
      end
      count = count + 1
      values[count] = value
    end
  end
  values.n = count
  return values
end

-- Runs the example up to its first call of `public`.
local function first_call(public, spec)
  local found
  debug.sethook(function()
    if debug.getinfo(2, "f").func == public then
      debug.sethook()
      found = arguments_at(3)
      error(CAUGHT)
    end
  end, "c")
  pcall(load(spec.example, "=" .. spec.name))
  debug.sethook()
  return found
end

-- Returns a list, by name, of { name, public, spec, arguments }.
return function()
  local calls = {}
  for public, spec in pairs(schema.specs) do
    if type(public) == "function" then
      calls[#calls + 1] = { name = spec.name, public = public, spec = spec }
    end
  end
  table.sort(calls, function(a, b) return a.name < b.name end)
  for _, call in ipairs(calls) do
    call.arguments = first_call(call.public, call.spec)
  end
  return calls
end
