-- Reading and writing files of n rows and m columns.
local em = require "ermine"

local function data(rng, n, m) return { X = rng:normal(n, m) } end

local csv = {
  sizes = { { 53, 5 }, { 2003, 11 }, { 20011, 11 } },
  data = data,
  lua = [[
    long, short = em.write.csv(folder .. "/long", X), em.write.csv(folder .. "/short", em.floor(X * 1000) / 1000)
    local names = {}
    for i = 1, n do names[i] = "name, " .. i % 97 end
    text = em.write.csv(folder .. "/text", em.frame { name = names, x = em.floor(X:col(1) * 1000) / 1000 })]],
  python = "long, short, text = (f'{folder}/{name}' for name in ('long', 'short', 'text'))",
  {
    "read_csv_17_digits",
    "em.read.csv(long).x2",
    "np.loadtxt(long, delimiter=',')[:, 1]",
    "pandas: pd.read_csv(long, header=None)[1]",
  },
  {
    "read_csv_4_digits",
    "em.read.csv(short).x2",
    "np.loadtxt(short, delimiter=',')[:, 1]",
    "pandas: pd.read_csv(short, header=None)[1]",
  },
  { "read_csv_text", "em.read.csv(text).x", "pandas: pd.read_csv(text).x" },
  { "write_csv", "em.write.csv(long, X)", "np.savetxt(long, X, '%.17g', ',')", unlike = true },
}

local libsvm = {
  sizes = csv.sizes,
  data = data,
  lua = [[
    local lines = {}
    for i, row in ipairs(X) do
      local words = { i % 2 }
      for j, value in ipairs(row) do words[j + 1] = ("%d:%.6g"):format(500 * j + i % 500, value) end
      lines[i] = table.concat(words, " ")
    end
    path = require("ermine.files").write(folder .. "/libsvm", table.concat(lines, "\n"))]],
  python = "path = folder + '/libsvm'",
  { "read_libsvm", "select(3, em.read.libsvm(path):entries())", "sklearn: load_svmlight_file(path)[0].data" },
}

-- Our writer replaces a file in one step, once the new one is on the disk, so one peer does that too.
local npy = {
  sizes = { { 53, 5 }, { 20011, 11 }, { 200003, 11 } },
  data = function(rng, n, m) return { X = em.floor(rng:normal(n, m) * 1024) / 1024 } end,
  lua = [[
    path, single = em.write.npy(folder .. "/data.npy", X), folder .. "/single.npy"
    local header = ("{'descr': '<f4', 'fortran_order': False, 'shape': (%d, %d)}\n"):format(n, m)
    local file <close> = io.open(single, "wb")
    file:write("\x93NUMPY\1\0", string.pack("<s2", header))
    for _, row in ipairs(X) do file:write(string.pack(("f"):rep(m), table.unpack(row:totable()))) end]],
  python = [[
import os
path, single = folder + "/data.npy", folder + "/single.npy"
def save_safely():
    with open(path + ".new", "wb") as file:
        np.save(file, X)
        os.fsync(file)
    os.replace(path + ".new", path)]],
  { "read_npy", "em.read.npy(path)", "np.load(path)" },
  { "read_npy_float32", "em.read.npy(single)", "np.load(single).astype(float)" },
  { "write_npy", "em.write.npy(path, X)", "np.save(path, X)", unlike = true },
  { "write_npy_safely", "em.write.npy(path, X)", "save_safely()", unlike = true },
}

return require "bench.lib.side_by_side" { csv, libsvm, npy }
