-- What the fuzz targets share. Files are kept in memory, and a reader may only refuse by name.
local em = require "ermine"
local files = require "ermine.files"

local fuzzing = {}

local content = ""

function files.read() return content end

function files.write(_, ...) return table.concat { ... } end

function files.open()
  local file = assert(io.tmpfile())
  file:write(content):seek "set"
  return file
end

-- The results of em.read[format] on these bytes, or nothing if it refuses them.
function fuzzing.read(format, bytes, ...)
  content = bytes
  local ok, result, more = pcall(em.read[format], "input", ...)
  if ok then
    return result, more
  end
  assert(result:find("em.read." .. format .. ": ", 1, true), result)
end

return fuzzing
