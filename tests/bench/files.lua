-- Reading and writing files, and sorting and grouping a million rows.
local em = require "ermine"
local files = require "ermine.files"
local support = require "support"

local folder = support.scratch_folder()
-- The cases outlive this chunk, so the folder goes when the run ends.
getmetatable(folder).__gc = getmetatable(folder).__close
setmetatable(folder, getmetatable(folder))

local function matrix(rows, digits)
  local X = em.rng(1):normal(rows, 20)
  return digits and em.floor(X * 10 ^ digits) / 10 ^ digits or X
end

local function read_csv(name, digits)
  return {
    name = name,
    task = "read_csv",
    inputs = function() return { path = em.write.csv(folder.path .. "/data", matrix(50000, digits)) } end,
    run = function(inputs) return em.read.csv(inputs.path).x20:max() end,
    tolerance = 0,
  }
end

local function write(format, rows)
  return {
    name = "write_" .. format,
    target = format == "npy" and 1 or 2,
    inputs = function() return { path = folder.path .. "/data." .. format, X = matrix(rows) } end,
    run = function(inputs) return em.write[format](inputs.path, inputs.X) end,
    score = function(path)
      return format == "npy" and em.read.npy(path):col(20):max() or em.read.csv(path).x20:max()
    end,
    tolerance = 0,
  }
end

local function libsvm_file()
  local X, lines = matrix(50000), {}
  for i, row in ipairs(X) do
    local words = { i % 2 }
    for j, value in ipairs(row) do
      words[j + 1] = ("%d:%.6g"):format(500 * j + i % 500, value)
    end
    lines[i] = table.concat(words, " ")
  end
  return { path = files.write(folder.path .. "/data", table.concat(lines, "\n")) }
end

local function million_rows()
  local rng = em.rng(1)
  return { key = rng:integer(1, 1000, 1e6), value = rng:normal(1e6) }
end

return {
  read_csv "read_csv_17_digits",
  read_csv("read_csv_4_digits", 3),
  write("csv", 50000),
  {
    name = "read_libsvm",
    inputs = libsvm_file,
    run = function(inputs) return (em.read.libsvm(inputs.path)) end,
    score = function(X) return select(3, X:entries()):max() end,
    tolerance = 0,
  },
  {
    name = "read_npy",
    target = 1,
    inputs = function() return { path = em.write.npy(folder.path .. "/data", matrix(400000)) } end,
    run = function(inputs) return em.read.npy(inputs.path)[400000][20] end,
    tolerance = 0,
  },
  write("npy", 400000),
  {
    name = "sort",
    inputs = million_rows,
    run = function(inputs) return em.frame(inputs):sort("value").key[1234] end,
    tolerance = 0,
  },
  {
    name = "group",
    inputs = million_rows,
    run = function(inputs) return em.frame(inputs):group { by = "key", mean = { "value", "mean" } }.mean:max() end,
    tolerance = 1e-12,
  },
}
