-- The one way in and the one way out for users' files.
local core = require "ermine.core"
local errors = require "ermine.errors"
local runner = require "ermine.runner"
local settings = require "ermine.settings"
local state = require "ermine.runner.state"
local types = require "ermine.types"

local files = {}

---The type of an option that names a file.
files.path = types.new("a file name", "string", function(value)
  return type(value) == "string" and value:find "^[^\0]*[^/\0]$" and value or nil
end)

---Where a file of this name is written.
---@param path string
---@return string
function files.destination(path)
  if not settings.out or path:find "^/" then
    return path
  end
  return (settings.out:gsub("([^/])$", "%1/")) .. path
end

---Writes a whole file or, on an error, leaves the earlier one as it was. Of MPI ranks, only the first writes.
---@param path string if relative, under `--out`
---@param ... string|em.Array the bytes, in pieces
---@return string path where it was written
function files.write(path, ...)
  path = files.destination(path)
  state.written[path] = true
  runner.once("write", core.write_file, path, ...)
  return path
end

---The end of a message about a file that cannot be read, if one of its name lies under `--out`.
---@param path string
---@return string
function files.hint(path)
  local written = files.destination(path)
  return written ~= path and core.digest_file(written) and ("; did you mean '%s'?"):format(written) or ""
end

---Opens a file for reading. Every reader comes through here.
---@param path string
---@return file*
function files.open(path)
  local file, why = io.open(path, "rb")
  if not file then
    errors.fail("cannot read %s%s", why, files.hint(path))
  end
  ---@cast file file*
  local _, failure = file:read(0) -- a folder opens, but cannot be read
  if failure then
    file:close()
    errors.fail("cannot read %s: %s", path, failure)
  end
  return file
end

---The bytes from here to the end of an open file, or nil if it is a pipe.
---@param file file*
---@return integer?
function files.remaining(file)
  local here = file:seek()
  local size = here and file:seek "end"
  return size and size - file:seek("set", here)
end

---@param path string
---@return string bytes
function files.read(path)
  local file <close> = files.open(path)
  local size = files.remaining(file) or 0
  local bytes, why = file:read(size > 0 and size or "a") -- a known size saves regrowing the buffer
  return bytes or errors.fail("cannot read %s: %s", path, why or "it was emptied meanwhile")
end

return files
