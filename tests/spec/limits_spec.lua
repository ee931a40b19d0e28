local em = require "ermine"
local runs = require "runs"

local function npy(shape)
  local header = ("{'descr': '<f8', 'fortran_order': False, 'shape': %s}\n"):format(shape)
  return "\x93NUMPY\1\0" .. string.pack("<s2", header)
end

describe("past a limit", function()
  local folder
  setup(function()
    folder = runs.folder {
      ["absurd.npy"] = npy "(4294967296, 4294967296)",
      ["short.npy"] = npy "(2000000000,)",
      ["wide.txt"] = "1 99999999999:1\n",
    }
  end)
  teardown(function() local _ <close> = folder end)

  for _, case in ipairs {
    { "em.zeros(2^31, 2^31)", "em.zeros: " },
    { "em.zeros(2^30, 2^30)", "over the limit of 2^31 - 1 entries" },
    { "em.zeros(2^30)", "em.zeros: not enough memory for an array of 8.59 GB" },
    { "em.rng():normal(40000, 40000)", "rng:normal: not enough memory for an array of 12.8 GB" },
    { "em.sparse{rows = 2^31 - 1, cols = 1, i = {1}, j = {1}, v = {1}}", "em.sparse: not enough memory" },
    { "em.problems.growth{d = 2^40}", "d must be a whole number from 1 to" },
    { "em.sweep{grid = {a = em.linspace(0, 1, 1e5), b = em.linspace(0, 1, 1e5)}, run = print}", "over the limit" },
    { "em.frame{a = {[2^30] = 1}}", "em.frame: " },
    { "em.read.npy 'absurd.npy'", "em.read.npy: " },
    { "em.read.npy 'short.npy'", "em.read.npy: " },
    { "em.read.libsvm 'wide.txt'", "em.read.libsvm: " },
  } do
    it(case[1] .. " is refused at once, under a cap of 4 GB", function()
      local _, messages, status = folder:run { "-e", case[1], before = "ulimit -t 5; " .. runs.memory_cap(4000) }
      assert.matches(case[2], messages, 1, true)
      assert.equal(1, status)
    end)
  end
end)

describe("array memory", function()
  it("counts towards the collector, so 5000 temporaries of 100,000 numbers peak under 100 MB", function()
    local folder <close> = runs.folder {}
    local output = folder:run {
      "-e", [[local v, sum = em.ones(100000), 0
        for i = 1, 5000 do sum = sum + (v * i)[1] end
        print(sum, io.open("/proc/self/status"):read("a"):match "VmHWM:%s*(%d+)")]],
      before = "ASAN_OPTIONS=quarantine_size_mb=1",
    }
    local sum, kilobytes = output:match "(%S+)%s+(%d+)"
    assert.equal(5000 * 5001 / 2, tonumber(sum))
    assert.is_true(kilobytes / 1000 < 100, kilobytes .. " kB")
  end)
end)

describe("text in a table", function()
  local MARKS = { "\\", "{", "}", "$", "&", "#", "%", "_", "^", "~", "|", "`", "*", "[", "]", "<", ">", "\n", "\r", "a",
    "\\input{x}", "^^5c", "=", "+", "-", "@", "\t", '"', ",", "'", " ", "![", "&amp;" }

  local function random_texts()
    local rng, texts = em.rng(1), {}
    for i = 1, 500 do
      local parts = {}
      for k = 1, rng:integer(1, 5) do
        parts[k] = MARKS[rng:integer(1, #MARKS)]
      end
      texts[i] = table.concat(parts) .. "z"
    end
    return texts
  end

  it("cannot start a formula in CSV, and reads back as it was", function()
    local folder <close> = runs.folder {}
    local texts = random_texts()
    local path = em.write.csv(folder.path .. "/t.csv", em.frame { ["=name"] = texts })
    assert.same(texts, em.read.csv(path, { header = true, separator = "," })["=name"])
    local written = folder:read "t.csv"
    local unquoted = written:gsub('"[^"]*"', function(text) return text:match '^" *([=+@\t\r-])' or "q" end)
    assert.is_nil(("\n" .. unquoted):match "\n *[=+@\t\r-][^\n]*")
  end)

  it("leaves no live mark in Markdown or LaTeX", function()
    for _, text in ipairs(random_texts()) do
      local f = em.frame { [text] = { text } }
      assert.matches("^|[^|\n]+|\n|[ :-]+|\n|[^|\n]+|$", (f:markdown():gsub("\\%p", "")))
      assert.is_nil(f:markdown():gsub("\\%p", ""):match "[\\`*_<>%[%]&$~\r]")
      local body = f:latex():match "\\hline\n.*\\hline\n(.*) \\\\\n\\hline"
      assert.is_nil(body:gsub("\\text%a+{}", ""):gsub("\\%p", ""):gsub("{[%[*]?}", ""):match "[\\{}$&#%%_^~\n\r]", body)
    end
  end)
end)
