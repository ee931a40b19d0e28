-- Whether two runs of a task agree.
local core = require "ermine.core"

local same = {}

---Timings differ from run to run, and are known by their names.
---@param key any
---@return boolean
function same.is_timing(key)
  return type(key) == "string" and (key:find "seconds" or key:find "time") ~= nil
end

---Compares two results of tasks bit for bit, timings aside.
---@param a any
---@param b any
---@return boolean
function same.results(a, b)
  if type(a) ~= "table" or type(b) ~= "table" then
    return core.digest(a) == core.digest(b)
  end
  for _, side in ipairs { a, b } do
    for key in pairs(side) do
      if not same.is_timing(key) and not same.results(a[key], b[key]) then
        return false
      end
    end
  end
  return true
end

return same
