-- Calls core.trials. A tape does not know the line of an index that is out of range, so then the plain
-- functions run the same trials, and raise the error themselves.
local core = require "ermine.core"

---@param model table?
---@return table?
local function untaped(model)
  return model and setmetatable({ tape = false }, { __index = model })
end

---@param problem em.Problem as problems.current gives it
---@param ... any
---@return em.Array
return function(problem, ...)
  local native = problem.native
  if not native.sampler then
    return core.trials(native, ...)
  end
  local finished, result = pcall(core.trials, native, ...)
  if not finished and tostring(result):find("an index is not a whole number within its array", 1, true) then
    local plain = { sampler = untaped(native.sampler), loss = untaped(native.loss), risk = untaped(native.risk) }
    core.trials(setmetatable(plain, { __index = native }), ...)
  end
  return finished and result or error(result, 0)
end
