-- The options that the studies share.
local keys = require "ermine.keys"
local method = require "ermine.methods.method"
local problem = require "ermine.problems.problem"
local types = require "ermine.types"

local fields = {}

fields.trials_type = types.integer_in(1, 10000000)
fields.size_type = types.integer_in(1, 1 << 40, "a whole number from 1 to 2^40")

---A size that may come from em.geomspace.
fields.rounded_size_type = types.new("a size from 1 to 2^40", "number", function(value)
  return type(value) == "number" and fields.size_type.convert((value + 0.5) // 1) or nil
end)

---One value or a list of them, always given as a list.
---@param item em.Type
---@return em.Type
function fields.one_or_more(item)
  local list = types.list_of(item)
  local description = item.description .. ", or a list of those"
  return types.new(description, item.annotation .. "|" .. list.annotation, function(value)
    local single, why = item.convert(value)
    if single then
      return { single }
    end
    local converted, reason = list.convert(value)
    return converted, reason or why
  end)
end

---Converts to a list of {name, method}, sorted by name unless it was a list.
fields.methods_type = types.new("a table of methods, as in {sgd = em.online.sgd()}", "table|function", function(value)
  local single, why = method.type.convert(value)
  if single then
    return { { name = single.label, method = single } }
  elseif type(value) ~= "table" or getmetatable(value) or not next(value) then
    return nil, why
  end
  local named, taken = {}, {}
  for _, key in ipairs(keys(value)) do
    single, why = method.type.convert(value[key])
    if not single then
      return nil, ("'%s' is no method%s"):format(key, why and ": " .. why or "")
    end
    local name = type(key) == "string" and key or single.label
    if taken[name] then
      return nil, ("two are called '%s', so name them"):format(name)
    end
    named[#named + 1], taken[name] = { name = name, method = single }, true
  end
  return named
end)

fields.problems_type = fields.one_or_more(problem.type)
fields.problem = { "problem", fields.problems_type, "the problem; a list means the worst case over it" }
fields.method = { "method", method.type, "the method" }
fields.methods = { "methods", fields.methods_type, "the methods, by name" }
fields.sigma = { "sigma", types.probability, "the allowed probability of failure", default = 0.1 }
fields.trials = { "trials", fields.trials_type, "by default 10 / sigma, and at least 200", optional = true }
fields.max_n = { "max_n", fields.size_type, "where the search gives up", default = 1 << 20 }

return fields
