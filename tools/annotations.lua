-- Prints annotations for the Lua language server, from the schemas.
local catalog = require "ermine.help.catalog"
local syntax = require "ermine.syntax"

local namespaces, classes = catalog.groups()

local function class_name(name)
  return "em." .. name:gsub("%W*(%w)(%w*)", function(first, rest) return first:upper() .. rest end)
end

local known = {}
for _, class in ipairs(classes) do
  known[class_name(class.name)] = true
end

local function type_of(field)
  return (field[2].annotation:gsub("em%.[%w.]+", function(name) return known[name] and name or "any" end))
end

-- `returns` is prose, which starts with the kind of object if there is just one.
local function return_type(spec)
  local text, longest = (spec.returns or ""):gsub("^an? ", "") .. ".", ""
  for _, class in ipairs(classes) do
    if text:find("^" .. class.name:gsub("%p", "%%%0") .. "[.,;:]") and #class.name > #longest then
      longest = class.name
    end
  end
  longest = (text:find "^vector[.;]" or text:find "^matrix[.;]") and "array" or longest
  return longest ~= "" and class_name(longest) or "any ..."
end

local function comment(text)
  print("---" .. text:gsub("\n", "\n---"))
end

local function declare(tag, field)
  local name = syntax.keywords[field[1]] and field[1] .. "_" or field[1]:match "^[%w_]+" or "..."
  local optional = catalog.is_optional(field) and name ~= "..." and "?" or ""
  local meaning = ("%s (%s)"):format(field[3], catalog.constraint(field)):gsub("\n", " ")
  print(("---@%s %s%s %s # %s"):format(tag, name, optional, type_of(field), meaning))
  return name
end

local function print_function(spec, owner)
  local options, required, parameters = spec.name:gsub(":", ".") .. ".Options", false, {}
  if spec.options then
    print("\n---@class " .. options)
    for _, field in ipairs(spec.options) do
      declare("field", field)
      required = required or not catalog.is_optional(field)
    end
    io.write(spec.items and ("---@field [integer] %s\n"):format(type_of(spec.items)) or "")
  end
  print()
  comment(spec.summary .. (spec.formula and "\n\n    " .. spec.formula:gsub("\n", "\n    ") or ""))
  comment(("```lua\n%s\n```"):format(catalog.example(spec)))
  for i, field in ipairs(spec.args or {}) do
    parameters[i] = declare("param", field)
  end
  if spec.options then
    print(("---@param options%s %s"):format(required and "" or "?", options))
    parameters[#parameters + 1] = "options"
  elseif spec.summary:find "may follow" then
    parameters[#parameters + 1] = "..."
  end
  print(("---@return %s # %s"):format(return_type(spec), (spec.returns or ""):gsub("\n", " ")))
  print(("function %s%s(%s) end"):format(owner, spec.name:match "[%w_]+$", table.concat(parameters, ", ")))
end

print "---@meta ermine"
for _, namespace in ipairs(namespaces) do
  print(("\n%s = {}"):format(namespace.name))
  for _, spec in ipairs(namespace.specs) do
    print_function(spec, namespace.name .. ".")
  end
end
for _, class in ipairs(classes) do
  local name = class_name(class.name)
  print()
  comment(class.summary)
  print(("---@class %s\n---@field [string|integer] any"):format(name))
  for _, operator in ipairs { "add", "sub", "mul", "div", "pow", "unm" } do
    io.write(rawget(class.value, "__" .. operator) and ("---@operator %s: %s\n"):format(operator, name) or "")
  end
  print(("local %s = {}"):format(name:sub(#"em." + 1)))
  for _, spec in ipairs(class.specs) do
    print_function(spec, name:sub(#"em." + 1) .. ":")
  end
end
print "\nhelp = em.help\n\nreturn em"
