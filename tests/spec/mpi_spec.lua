local em = require "ermine"
local runs = require "runs"

local function count(text, part)
  return select(2, text:gsub(part, ""))
end

describe("under mpirun", function()
  it("1 process, 3 workers and 3 ranks write the same bytes, and the ranks share the work", function()
    local folder <close> = runs.folder { ["s.lua"] = runs.STUDY .. [[
      io.open("appended", "a"):write("once\n"):close()
      print(io.open("appended"):read "a", os.remove "appended")
      print(pcall(em.sweep, {trials = 50, run = function(_, _, trial) return trial < 20 or error(trial, 0) end}))
      print(em.sweep{trials = 40000, run = function(_, rng) return rng:normal() end}.value:sum())
      local pids = em.sweep{trials = 30, run = function() spin(0.005) return pid() end}
      em.write.csv("pids.csv", pids:group{by = "value", rows = {"trial", "count"}})]] }
    local outputs, tables = {}, {}
    for i, words in ipairs { { "--jobs=1", "s.lua" }, { "--jobs=3", "s.lua" }, { "s.lua", ranks = 3 } } do
      local output, messages, status = folder:run(words)
      assert.same({ "", 0 }, { messages, status })
      outputs[i], tables[i] = output, folder:read "swept.csv"
      os.remove(folder.path .. "/swept.csv")
    end
    assert.same({ outputs[1], outputs[1] }, { outputs[2], outputs[3] })
    assert.same({ tables[1], tables[1] }, { tables[2], tables[3] })
    assert.is_true(#em.read.csv(folder.path .. "/pids.csv") > 1)
    assert.equal(3 * 31, count(folder:read "log", "\n"))
  end)

  it("a journal moves between ranks and workers, and survives a killed rank", function()
    local folder <close> = runs.folder { input = "1", ["s.lua"] = runs.PRELUDE .. [[
      print(em.sweep{trials = 12, run = function(_, rng, trial)
        if tostring(trial) == os.getenv "FATAL" then await(11) kill("KILL", pid()) end
        return rng:normal() + (trial == 2 and io.lines("input", "n")() or 0)
      end})]] }
    local expected = folder:run { "s.lua" }
    local _, _, status = folder:run { "--journal=j", "s.lua", ranks = 3, before = "FATAL=5 timeout 60" }
    assert.not_equal(0, status)
    local kept = #em.read.journal(folder.path .. "/j")
    assert.equal(11, kept)
    assert.equal(expected, (folder:run { "--journal=j", "s.lua", ranks = 2 }))
    assert.equal(expected, (folder:run { "--journal=j", "--jobs=3", "s.lua", before = "FATAL=5" }))
    folder:write("input", "2")
    assert.matches("the file input has changed", select(2, folder:run { "--journal=j", "s.lua", ranks = 2 }))
  end)

  local ON_RANK_1 = "if os.getenv 'OMPI_COMM_WORLD_RANK' == '1' then %s end em.sweep{run = function() return 1 end}"
  for _, case in ipairs {
    { "an error in a task", "em.sweep{trials = 9, run = function(_, _, k) return k < 5 or error('row ' .. k) end}",
      "row 5" },
    { "an error beside endless tasks", "em.sweep{trials = 9, run = function(_, _, k) spin(k * 0.2 + (k - 1) * 99) "
      .. "error 'first' end}", "first" },
    { "an error on one rank", ON_RANK_1:format "error 'alone'", "rank 1: [^\n]*alone" },
    { "a rank that strays", ON_RANK_1:format "return", "rank 1 has taken another path" },
  } do
    it(case[1] .. " ends the job with its message, once", function()
      local folder <close> = runs.folder { ["s.lua"] = runs.PRELUDE .. case[2] }
      local _, messages, status = folder:run { "s.lua", ranks = 3 }
      assert.equal(1, count(messages, case[3]), messages)
      assert.equal(1, status)
    end)
  end
end)
