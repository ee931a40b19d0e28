-- The schemas arranged for readers: help, the reference manual and the editor annotations start here.
local keys = require "ermine.keys"
local schema = require "ermine.schema"

local catalog = {}

---@class em.Group
---@field name string "em", a namespace such as "em.linalg", or the name of a class
---@field value table the namespace or the class
---@field summary string? of a class
---@field specs em.Spec[] its functions, by name

local function by_name(a, b)
  return a.name < b.name
end

---@return em.Group[] namespaces
---@return em.Group[] classes
function catalog.groups()
  local groups, namespaces, classes = {}, {}, {}
  local function add_namespace(name, value)
    groups[name] = { name = name, value = value, specs = {} }
    namespaces[#namespaces + 1] = groups[name]
    for _, key in ipairs(keys(value)) do
      local _ = type(value[key]) == "table" and add_namespace(name .. "." .. key, value[key])
    end
  end
  add_namespace("em", schema.em)
  for value, spec in pairs(schema.specs) do
    if not spec.run then
      groups[value] = { name = spec.name, value = value, summary = spec.summary, specs = {} }
      classes[#classes + 1] = groups[value]
    end
  end
  for _, spec in ipairs(catalog.functions()) do
    table.insert(groups[spec.self or spec.name:match "^(.*)%."].specs, spec)
  end
  table.sort(classes, by_name)
  return namespaces, classes
end

---@return em.Spec[]
function catalog.functions()
  local specs = {}
  for _, spec in pairs(schema.specs) do
    specs[#specs + 1] = spec.run and spec
  end
  table.sort(specs, by_name)
  return specs
end

---@param field em.Field
---@return boolean
function catalog.is_optional(field)
  return field.optional or field.default ~= nil
end

---The arguments, list items and options, in the order in which they are written.
---@param spec em.Spec
---@return em.Field[]
function catalog.fields(spec)
  local fields = { table.unpack(spec.args or {}) }
  fields[#fields + 1] = spec.items
  return table.move(spec.options or {}, 1, #(spec.options or {}), #fields + 1, fields)
end

---A default as it would be typed, or nil if there is none or it is an object.
---@param field em.Field
---@return string?
function catalog.default(field)
  local default = field.default
  if type(default) == "number" then
    return math.abs(default) == math.huge and (default < 0 and "-" or "") .. "math.huge" or ("%.14g"):format(default)
  end
  return (type(default) == "string" or type(default) == "boolean") and ("%q"):format(default) or nil
end

---What a field takes, and what happens without it.
---@param field em.Field
---@return string
function catalog.constraint(field)
  local default = catalog.default(field)
  local absent = default and "; default " .. default or catalog.is_optional(field) and "; optional" or ""
  return field[2].description .. absent
end

---@param spec em.Spec
---@return string
function catalog.signature(spec)
  local args, options = {}, { spec.items and spec.items[1] .. ", ..." }
  for i, field in ipairs(spec.args or {}) do
    args[i] = catalog.is_optional(field) and "[" .. field[1] .. "]" or field[1]
  end
  for _, field in ipairs(spec.options or {}) do
    options[#options + 1] = field[1] .. "=" .. (catalog.default(field) or "")
  end
  local braces = spec.options and "{" .. table.concat(options, ", ") .. "}" or nil
  if braces and #args == 0 then
    return spec.name .. braces
  end
  args[#args + 1] = braces
  return ("%s(%s)"):format(spec.name, table.concat(args, ", "))
end

---The example, without the indentation that it has in the source.
---@param spec em.Spec
---@return string
function catalog.example(spec)
  local code = "\n" .. spec.example:gsub("^\n+", ""):gsub("%s+$", "")
  return (code:gsub(code:match "^\n *", "\n"):sub(2))
end

---The functions whose help holds every word. A word counts most in the name, then in the summary.
---@param words string
---@return em.Spec[]
function catalog.search(words)
  local found, scores = {}, {}
  for _, spec in ipairs(catalog.functions()) do
    local details = { spec.formula or "", spec.returns or "" }
    for _, field in ipairs(catalog.fields(spec)) do
      details[#details + 1] = ("%s %s %s"):format(field[1], field[3], field[2].description)
    end
    local places, score = { table.concat(details, " "):lower(), spec.summary:lower(), spec.name:lower() }, 0
    for word in words:lower():gmatch "%S+" do
      local best = -math.huge
      for weight, text in ipairs(places) do
        best = text:find(word, 1, true) and weight or best
      end
      score = score + best
    end
    found[#found + 1], scores[spec] = score > 0 and spec or nil, score
  end
  table.sort(found, function(a, b) return scores[a] > scores[b] or scores[a] == scores[b] and by_name(a, b) end)
  return found
end

return catalog
