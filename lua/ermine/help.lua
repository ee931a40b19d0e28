-- Help text, made from the schemas.
local errors = require "ermine.errors"
local keys = require "ermine.keys"
local schema = require "ermine.schema"
local types = require "ermine.types"

---@param spec em.Spec
---@return string
local function signature(spec)
  local args, options = {}, { spec.items and spec.items[1] .. ", ..." }
  for i, field in ipairs(spec.args or {}) do
    args[i] = (field.optional or field.default ~= nil) and "[" .. field[1] .. "]" or field[1]
  end
  for _, field in ipairs(spec.options or {}) do
    options[#options + 1] = field[1] .. "="
  end
  local braces = spec.options and "{" .. table.concat(options, ", ") .. "}" or nil
  if braces and #args == 0 then
    return spec.name .. braces
  end
  args[#args + 1] = braces
  return ("%s(%s)"):format(spec.name, table.concat(args, ", "))
end

---@param field em.Field
---@return string
local function describe_field(field)
  local default = field.default
  local note = default == nil and (field.optional and "; optional" or "")
    or type(default) == "table" and "; optional" or "; default " .. tostring(default)
  return ("  %-16s %s (%s%s)"):format(field[1], field[3], field[2].description, note)
end

---@param spec em.Spec
---@return string
local function describe_function(spec)
  local lines = { signature(spec), "", spec.summary }
  lines[#lines + 1] = spec.formula and "\n    " .. spec.formula:gsub("\n", "\n    ")
  lines[#lines + 1] = ""
  for _, fields in ipairs { spec.args or {}, { spec.items }, spec.options or {} } do
    for _, field in ipairs(fields) do
      lines[#lines + 1] = describe_field(field)
    end
  end
  lines[#lines + 1] = spec.returns and "Returns: " .. spec.returns
  lines[#lines + 1] = "\nExample:\n  " .. spec.example:gsub("%s+$", ""):gsub("\n", "\n  ")
  return table.concat(lines, "\n")
end

---A line for each public function whose name starts with `prefix`, or that is a method of `class`.
---@param prefix string?
---@param class table?
---@return string
local function index(prefix, class)
  local lines = {}
  for _, spec in pairs(schema.specs) do
    if class and spec.self == class or prefix and spec.name:sub(1, #prefix) == prefix then
      lines[#lines + 1] = ("  %-28s %s"):format(spec.name, spec.summary:match "^(.-%.)%s+%u" or spec.summary)
    end
  end
  table.sort(lines)
  return table.concat(lines, "\n")
end

---Every public function, class and namespace, by name.
---@return table<string, any>
local function topics()
  local found = { em = schema.em } ---@type table<string, any>
  for value, spec in pairs(schema.specs) do
    found[spec.name] = value
    local namespace = spec.name:match "^em%.([%w_]+)%."
    if namespace then
      found["em." .. namespace] = schema.em[namespace]
    end
  end
  return found
end

---@param topic any
---@return string?
local function describe(topic)
  local known = topics()
  if type(topic) == "string" then
    topic = known["em." .. topic] or known[topic]
      or errors.fail("nothing is called '%s'%s", topic, errors.suggest(topic, keys(known)))
  end
  local class = schema.specs[topic] and topic or getmetatable(topic)
  local spec = schema.specs[class] --[[@as em.Spec?]]
  if spec then
    return spec.example and describe_function(spec)
      or ("%s: %s\n\n%s"):format(spec.name, spec.summary, index(nil, class))
  end
  for name, value in pairs(known) do
    if rawequal(value, topic) then
      return index(name .. ".")
    end
  end
  return errors.fail("there is no help for %s", errors.describe(topic))
end

schema.define {
  name = "em.help",
  summary = "Prints what a function, a namespace or an object is for. Also the global `help`.",
  args = { { "topic", types.any, "the thing itself, or its name", default = "em" } },
  example = "em.help(em.clock)",
  run = function(topic) print(describe(topic)) end,
}
