-- The scripts and data files that the executable carries.
local embedded = require "ermine.embedded"

local bundled = {}

---@param path string such as "data/NAME.csv"
---@return string? text
function bundled.read(path)
  return embedded.read(path)
end

---The sorted names, without the extension, of the files FOLDER/NAME.EXTENSION.
---@param folder string
---@param extension string
---@return string[]
function bundled.names(folder, extension)
  local names = {}
  for _, path in ipairs(embedded.paths) do
    names[#names + 1] = path:match(("^%s/([^/]*)%%.%s$"):format(folder, extension))
  end
  return names
end

return bundled
