-- Prints the reference manual, in Markdown, from the schemas.
local catalog = require "ermine.help.catalog"

-- Escapes what Markdown would take for markup, outside `code`.
local function prose(text)
  return ((text .. "``"):gsub("([^`]*)(`[^`]*`)", function(plain, code)
    return plain:gsub("[\\*_<>|%[%]]", "\\%0") .. code:gsub("|", "\\|")
  end):gsub("``$", ""):gsub("\n", " "))
end

local function print_function(spec)
  print(("\n### %s\n\n`%s`\n\n%s"):format(spec.name, catalog.signature(spec), prose(spec.summary)))
  if spec.formula then
    print("\n    " .. spec.formula:gsub("\n", "\n    "))
  end
  for i, field in ipairs(catalog.fields(spec)) do
    io.write(i == 1 and "\n| Name | Meaning | Takes |\n|---|---|---|\n" or "")
    print(("| `%s` | %s | %s |"):format(field[1], prose(field[3]), prose(catalog.constraint(field))))
  end
  if spec.returns then
    print("\nReturns: " .. prose(spec.returns))
  end
  print(("\n```lua\n%s\n```"):format(catalog.example(spec)))
end

local groups, classes = catalog.groups()
table.move(classes, 1, #classes, #groups + 1, groups)

print "# Reference\n\nEvery public function, then every kind of object. `help(name)` prints the same.\n"
for _, group in ipairs(groups) do
  local links = {}
  for i, spec in ipairs(group.specs) do
    links[i] = ("[%s](#%s)"):format(spec.name:match "[%w_]+$", (spec.name:gsub("[.:]", ""):lower()))
  end
  io.write(links[1] and ("- **%s**: %s\n"):format(group.name, table.concat(links, ", ")) or "")
end
for _, group in ipairs(groups) do
  print(("\n## %s%s"):format(group.name, group.summary and "\n\n" .. prose(group.summary) or ""))
  for _, spec in ipairs(group.specs) do
    print_function(spec)
  end
end
