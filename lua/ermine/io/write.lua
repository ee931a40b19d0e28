-- em.write: frames and arrays as files.
local core = require "ermine.core"
local files = require "ermine.files"
local frame = require "ermine.frame"
local schema = require "ermine.schema"
local types = require "ermine.types"

local any_array = types.array_of(nil, { nan = true, empty = true })
local path = { "path", files.path, "the file; under --out if relative" }

schema.define {
  name = "em.write.csv",
  summary = "Writes a frame with its header, or an array without one. Numbers and text read back exactly.",
  args = { path, { "data", types.either(frame.type, any_array), "what to write" } },
  returns = "the path written",
  example = 'os.remove(em.write.csv("example.csv", em.frame { n = { 10, 100 }, excess = { 0.3, 0.1 } }))',
  run = function(name, data)
    if core.array_kind(data) then
      return files.write(name, core.csv_format({ data }, #data))
    end
    local names, columns = frame.parts(data)
    local header = {}
    for j, heading in ipairs(names) do
      header[j] = { heading }
    end
    return files.write(name, core.csv_format(header, 1), core.csv_format(columns, #data))
  end,
}

schema.define {
  name = "em.write.npy",
  summary = "Writes an array in NumPy's format, as float64.",
  args = { path, { "data", any_array, "what to write" } },
  returns = "the path written",
  example = 'os.remove(em.write.npy("example.npy", em.eye(2)))',
  run = function(name, data)
    local shape = (core.array_kind(data) == "vector" and "%d," or "%d, %d"):format(data.rows, data.cols)
    local order = string.pack("=i2", 1):byte() == 1 and "<" or ">"
    local header = ("{'descr': '%sf8', 'fortran_order': False, 'shape': (%s), }"):format(order, shape)
    header = header .. (" "):rep(-(#header + 11) % 64) .. "\n" -- the entries start at a multiple of 64
    return files.write(name, "\x93NUMPY\1\0" .. string.pack("<s2", header), data)
  end,
}
