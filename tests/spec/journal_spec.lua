local em = require "ermine"
local lfs = require "lfs"
local runs = require "runs"
local support = require "support"

local KILLS = tonumber(os.getenv "KILLS") or 4

local function finished(folder)
  return em.read.journal(folder.path .. "/j")
end

local function swept_rows(folder)
  local rows = finished(folder)
  return pcall(rows.column, rows, "kind") and #rows:where(function(row) return row.kind ~= "" end) or 0
end

local function lines(text)
  return select(2, (text or ""):gsub("\n", ""))
end

local function expect(folder, words, status, text)
  local output, messages, got = folder:run(words)
  assert.matches(text, status == 0 and output or messages, 1, true)
  assert.equal(status, got)
  return output
end

-- Row `at` does what the variable TROUBLE holds, once the journal holds `saved` rows.
local SWEEP = runs.PRELUDE .. [[
local o = em.params{at = 4, saved = 0}
print(em.sweep{trials = 6, run = function(_, rng, trial)
  io.open("log", "a"):write(trial, "\n"):close()
  if trial == o.at and os.getenv "TROUBLE" then
    await(o.saved)
    load(os.getenv "TROUBLE", "", "t", {kill = kill, host = host, pid = pid, error = error, os = os})()
  end
  return {x = rng:normal()}
end})
]]

local function trouble(code)
  return support.command { "timeout", "60", "env", "TROUBLE=" .. code }
end

describe("a journalled run", function()
  it("survives kills at random moments, and then writes the bytes of an unbroken run", function()
    local ROWS, PAUSE = 40, 0.008
    local folder <close> = runs.folder { ["s.lua"] = runs.STUDY }
    local expected = expect(folder, { "s.lua", "rows=" .. ROWS }, 0, "N")
    local table_expected, moments, kills = folder:read "swept.csv", em.rng(1), 0
    while kills < KILLS do
      os.remove(folder.path .. "/j")
      os.remove(folder.path .. "/swept.csv")
      local saved, limit = 0, 0.15
      repeat
        local words = { "--journal=j", "--jobs=" .. moments:integer(1, 3), "s.lua", "rows=" .. ROWS, "pause=" .. PAUSE }
        words.before = kills < KILLS and ("timeout --foreground -s KILL %f"):format(limit * moments:uniform()) or nil
        os.remove(folder.path .. "/log")
        local output, messages, status = folder:run(words)
        assert.is_true(status == 0 or status == 137 or status == 124, messages)
        -- The first row runs twice, and a resumed sweep checks one row.
        assert.is_true(lines(folder:read "log") <= ROWS - saved + 2)
        local now = folder:read "j" and swept_rows(folder) or 0
        assert.is_true(now >= saved)
        saved, limit, kills = now, limit * 1.3, kills + (status == 0 and 0 or 1)
        assert.is_true(status ~= 0 or output == expected, output)
      until status == 0
      assert.equal(table_expected, folder:read "swept.csv")
    end
  end)

  for _, case in ipairs {
    { "SIGKILL during a long task", "kill('KILL', host)", 1, 137, saved = 3 },
    { "SIGTERM", "kill('TERM', host)", 1, 143 },
    { "Ctrl-C", "kill('INT', host)", 1, 130 },
    { "an error", "error 'oops'", 1, 1, message = "oops" },
    { "os.exit", "os.exit(5)", 1, 5 },
    { "a worker's death", "kill('KILL', pid())", 2, 1, saved = 5, message = "a worker died in task 4 of 6" },
  } do
    it("keeps finished work after " .. case[1], function()
      local folder <close> = runs.folder { ["s.lua"] = SWEEP }
      local expected = folder:run { "s.lua" }
      local words = { "--journal=j", "--jobs=" .. case[3], "s.lua", "saved=" .. (case.saved or 0) }
      words.before = trouble(case[2])
      local _, messages, status = folder:run(words)
      assert.matches(case.message or "", messages, 1, true)
      assert.equal(case[4], status < 0 and 128 - status or status)
      local kept = finished(folder).trial:totable()
      assert.same(case[3] == 1 and { 1, 2, 3 } or { 1, 2, 3, 5, 6 }, kept)
      words.before = nil
      os.remove(folder.path .. "/log")
      assert.equal(expected, (folder:run(words)))
      assert.is_true(lines(folder:read "log") <= 6 - #kept + 2)
    end)
  end

  it("can be read, but not joined, while it goes on; and its workers end with it", function()
    local inner = runs.command { "--journal=j", "s.lua" } .. " 2>second; "
      .. runs.command { "-e", "print(#em.read.journal 'j')" } .. " >seen; echo $PPID >worker"
    local folder <close> = runs.folder { ["s.lua"] = SWEEP }
    local before = trouble(("os.execute(%q) kill('KILL', host)"):format(inner))
    folder:run { "--journal=j", "--jobs=2", "s.lua", "at=1", "saved=5", before = before }
    assert.matches("in use by another run", folder:read "second")
    assert.equal("5\n", folder:read "seen")
    local stat <close> = io.open(("/proc/%d/stat"):format(folder:read "worker"))
    assert.matches("^[ZXR]?$", stat and (stat:read "a" or ""):match "%) (%a)" or "")
  end)

  it("reports a full disk, and keeps what it had", function()
    local folder <close> = runs.folder { ["s.lua"] = runs.PRELUDE .. [[
      em.sweep{trials = 3, run = function() return 1 end}
      em.read.journal "j"
      print(#em.sweep{trials = 4, run = function() return {text = ("x"):rep(100000)} end})]] }
    local words = { "--journal=j", "s.lua", before = "ulimit -f 200; timeout 60" }
    expect(folder, words, 1, "cannot write the journal j")
    assert.equal(3, finished(folder).value:slice(1, 3):sum())
    words.before = nil
    expect(folder, words, 0, "4")
  end)

  it("goes under --out, and is not bound by a run that finished nothing", function()
    local folder <close> = runs.folder { ["s.lua"] = "em.sweep{run = error}" }
    expect(folder, { "--journal=j", "--out=a/b", "s.lua" }, 1, "")
    assert.equal(0, lfs.attributes(folder.path .. "/a/b/j", "size"))
    folder:write("s.lua", SWEEP)
    expect(folder, { "--journal=j", "--out=a/b", "s.lua" }, 0, "trial")
    expect(folder, { "--journal=j", "-i" }, 2, "cannot run the REPL")
    expect(folder, { "--journal=j", "lessons", "balls" }, 2, "cannot record a lesson")
  end)
end)

describe("a journal is refused, untouched,", function()
  local function refused(folder, words, text)
    local before = folder:read "j"
    table.insert(words, 1, "--journal=j")
    local _, messages, status = folder:run(words)
    assert.matches(text, messages, 1, true)
    assert.not_equal(0, status)
    assert.equal(before, folder:read "j")
  end

  it("when the script, a parameter, the seed or a file has changed", function()
    local files = { ["outer.csv"] = "a\n1\n", inner = "2", ["helper.lua"] = "return 3", ["s.lua"] = [[
      local o = em.params{d = 1}
      local scale = em.read.csv("outer.csv").a[1] * require "helper"
      em.sweep{trials = 4, run = function(_, _, trial) return trial == 4 and io.lines("inner", "n")() or scale end}]] }
    local folder <close> = runs.folder(files)
    expect(folder, { "--journal=j", "--jobs=2", "s.lua", "d=2" }, 0, "")
    refused(folder, { "s.lua", "d=3" }, "parameter d was 2 and is now 3")
    refused(folder, { "s.lua", "--seed=9" }, "--seed was 1 and is now 9; parameter d was 2 and is now not given")
    for name, text in pairs(files) do
      folder:write(name, text .. " ")
      refused(folder, { "s.lua", "d=2" }, (name == "s.lua" and "the script" or name) .. " has changed")
      folder:write(name, text)
    end
    expect(folder, { "--journal=j", "--jobs=1", "s.lua", "d=2" }, 0, "")
  end)

  it("when the work depends on something else that has changed, even under pcall", function()
    local folder <close> = runs.folder { ["s.lua"] = [[
      pcall(em.sweep, {trials = tonumber(os.getenv "N") or 2, run = function()
        return {x = tonumber(os.getenv "X") or 0, seconds = em.clock()}
      end})]] }
    expect(folder, { "--journal=j", "s.lua" }, 0, "")
    expect(folder, { "--journal=j", "s.lua" }, 0, "")
    refused(folder, { "s.lua", before = "X=1" }, "now gives another result")
    refused(folder, { "s.lua", before = "N=3" }, "call 1 is not the work that was recorded")
  end)

  it("when it is no journal, a newer one, or damaged", function()
    local folder <close> = runs.folder { ["s.lua"] = SWEEP }
    expect(folder, { "--journal=j", "s.lua" }, 0, "")
    local good = folder:read "j"
    local function patched(at, byte) return good:sub(1, at - 1) .. byte .. good:sub(at + 1) end
    for text, cause in pairs {
      ["a,b\n1,2\n"] = "j is not an ermine journal",
      [patched(69, "X")] = "j is not an ermine journal",
      [patched(64, "\2")] = "has format 2 and needs a newer ermine",
      [patched(good:find "the script", "S")] = "it is damaged",
      [good:sub(1, 5000)] = "malformed",
    } do
      folder:write("j", text)
      refused(folder, { "s.lua" }, cause)
      support.raises(function() finished(folder) end, "em.read.journal", cause)
    end
  end)
end)

describe("em.read.journal", function()
  it("shows the rows of sweeps and the trials of studies", function()
    local folder <close> = runs.folder { ["s.lua"] = [[
      local grid = {a = {1, 2, 3}, b = {"u", "v"}}
      em.write.csv("sweep.csv", em.sweep{grid = grid, trials = 3000, run = function(_, rng) return rng:normal() end})
      em.write.npy("trials.npy", em.trials{problem = em.problems.growth(), method = em.online.sgd(),
        n = 9, trials = 11})
    ]] }
    expect(folder, { "--journal=j", "s.lua" }, 0, "")
    local swept, seen = em.read.csv(folder.path .. "/sweep.csv"), finished(folder)
    assert.equal(#swept + 11, #seen)
    assert.same(swept.b, table.move(seen.b, 1, #swept, 1, {}))
    for _, name in ipairs { "a", "trial", "value" } do
      assert.equal(0, (swept[name] - seen[name]:slice(1, #swept)):norm())
    end
    local trials = em.read.journal(folder.path .. "/j", { call = 2 })
    support.near(em.read.npy(folder.path .. "/trials.npy"), trials.excess, 0)
    assert.same({ 9, 11 }, { trials.n[11], trials.trial[11] })
  end)

  it("names methods as the script does, and scores the trials of a problem with no formula for its risk", function()
    local folder <close> = runs.folder { ["s.lua"] = [[
      local function problem(risk)
        return em.problem{d = 2, domain = em.ball{}, risk = risk, name = risk and 'known' or 'scored',
          sample = function(rng) return rng:normal(2) + 0.3 end, loss = function(x, a) return ((x - a) ^ 2):sum() end}
      end
      local methods = {slow = em.online.sgd{step = 0.01}, fast = em.online.sgd{step = 0.1}}
      local problems = {problem(), problem(function(x) return ((x - 0.3) ^ 2):sum() end)}
      em.write.csv("curve.csv", em.learning_curve{problem = problems, methods = methods, n = {4, 9}, trials = 43}.table)
      em.write.npy("trials.npy", em.trials{problem = problem(), method = methods.fast, n = 5, trials = 11})
      em.sweep{grid = {call = {7}}, run = function() return 1 end}]] }
    for _ = 1, 2 do
      expect(folder, { "--journal=j", "--jobs=2", "s.lua" }, 0, "")
      local seen, curve = finished(folder), em.read.csv(folder.path .. "/curve.csv")
      assert.equal(2 * 2 * 2 * 43 + 11 + 1, #seen)
      for i = 1, #curve do
        local rows = seen:where(function(row) return row.method == curve.method[i] and row.n == curve.n[i] end)
        local means = rows:group { by = "problem", mean = { "excess", "mean" } }.mean
        support.near(curve.mean[i], means:max(), 1e-14)
      end
      local trials = em.read.journal(folder.path .. "/j", { call = seen.call[#seen - 1] })
      support.near(em.read.npy(folder.path .. "/trials.npy"), trials.excess, 0)
      assert.equal(7, seen.sweep_call[#seen])
    end
  end)
end)

describe("a journal of format 1", function()
  local function fixture(name)
    local file <close> = assert(io.open("tests/reference/journal/" .. name, "rb"))
    return file:read "a"
  end

  it("can be continued", function()
    local folder <close> = runs.folder { j = fixture "version1.journal", ["s.lua"] = fixture "version1.lua" }
    assert.same({ 1, 4, 9 }, finished(folder).square:totable())
    expect(folder, { "--journal=j", "s.lua" }, 0, "55")
  end)

  it("opens whole, with every kind of work and value, and is not changed by that", function()
    local folder <close> = runs.folder { j = fixture "version1_all.journal" }
    em.write.csv(folder.path .. "/rows.csv", finished(folder))
    em.write.csv(folder.path .. "/known.csv", em.read.csv "tests/reference/journal/version1_all.csv")
    assert.equal(folder:read "known.csv", folder:read "rows.csv")
    assert.equal(fixture "version1_all.journal", folder:read "j")
  end)
end)
