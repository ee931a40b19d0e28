-- em.read: files as frames and arrays.
local core = require "ermine.core"
local errors = require "ermine.errors"
local files = require "ermine.files"
local frame = require "ermine.frame"
local parse_csv = require "ermine.io.csv"
local schema = require "ermine.schema"
local types = require "ermine.types"

local path = { "path", files.path, "the file" }

---A text file without its byte-order mark.
---@param name string
---@return string
local function read_text(name)
  local text = files.read(name)
  if text:find("\0", 1, true) then
    errors.fail("%s holds zero bytes, as UTF-16, compressed and spreadsheet files do; save it as UTF-8 text", name)
  end
  return text:find "^\u{feff}" and text:sub(4) or text
end

local separator = types.one_of(",", ";", "\t", "|", ":", " ")
local words = types.new("text, or a list of it", "string|string[]", frame.names.convert)

schema.define {
  name = "em.read.csv",
  summary = "Reads a table of numbers and text, and works out its separator, decimal mark and header.",
  args = { path },
  options = {
    { "separator", separator, 'between cells; " " is a run of spaces', optional = true },
    { "decimal", types.one_of(".", ","), "the decimal mark", optional = true },
    { "header", types.boolean, "whether the first row holds names; without it they are x1, x2, ...", optional = true },
    { "skip", types.integer_in(0, 1 << 31), "lines to pass over first", optional = true },
    { "text", frame.names, "columns to read as text", optional = true },
    { "missing", words, "what means missing besides a blank, in place of NA, NaN, null and the like", optional = true },
    { "totals", types.one_of("drop", "keep"), "what to do with the last row, if it holds totals", optional = true },
  },
  returns = "a frame",
  example = 'local path = em.write.csv("example.csv", em.eye(2)); print(em.read.csv(path)); os.remove(path)',
  run = function(name, o) return parse_csv(read_text(name), o) end,
}

schema.define {
  name = "em.read.libsvm",
  summary = "Reads LIBSVM text: on each line a label, then index:value pairs.",
  args = { path },
  options = {
    { "base", types.integer_in(0, 1), "the first column's index; 0 if the file holds it, else 1", optional = true },
    { "cols", types.integer_in(1, 0x7fffffff), "the number of columns; by default just enough", optional = true },
  },
  returns = "a sparse X, and the vector y",
  example = [[
local path = os.tmpname()
io.open(path, "w"):write("1 1:0.5 3:2\n-1 2:-1\n"):close()
print(em.read.libsvm(path)); os.remove(path)]],
  run = function(name, o) return core.libsvm_read(read_text(name), o.base, o.cols) end,
}

schema.define {
  name = "em.read.npy",
  summary = "Reads a vector or matrix of floats, integers or booleans that NumPy saved.",
  args = { path },
  returns = "an array",
  example = 'local path = em.write.npy("example.npy", em.eye(2)); print(em.read.npy(path)); os.remove(path)',
  run = function(name)
    local file <close> = files.open(name)
    return core.npy_read(file, files.remaining(file) or errors.fail("%s is a pipe, not a file", name))
  end,
}
