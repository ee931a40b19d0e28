local runs = require "runs"

local SECONDS = os.getenv "HARDEN_SECONDS" or runs.SANITIZED and 20 or 5

describe("every public function", function()
  it("meets bad values and failing callbacks with an error of its own, and never crashes, leaks or hangs", function()
    local folder <close> = runs.folder {}
    local output, messages, status = folder:run {
      "--seed=" .. (os.getenv "HARDEN_SEED" or 1),
      require("lfs").currentdir() .. "/tests/harden/run.lua",
      "seconds=" .. SECONDS,
      before = ("ulimit -t %d; unset DISPLAY WAYLAND_DISPLAY; %s"):format(2 * SECONDS + 30, runs.memory_cap(1000)),
    }
    assert.equal(0, status, ("%s\nThe last call: %s"):format(messages:sub(-5000), folder:read("trace"):match "[^\n]*"))
    assert.same({}, { output:match "FAULT.*" })
    local functions, calls = output:match "(%d+) functions, (%d+) calls"
    assert.is_true(tonumber(functions) > 100 and tonumber(calls) > 10 * functions, output)
  end)

  it("is reached through its schema alone, so that a faulty new one is found", function()
    local folder <close> = runs.folder {}
    local output = folder:run {
      "-e", [[require("ermine.schema").define{name = "em.careless", example = "em.careless{f = print}", summary = "",
        options = {{"f", require("ermine.types").callback, ""}}, run = function(o) pcall(o.f) end}]],
      require("lfs").currentdir() .. "/tests/harden/run.lua", "only=careless",
    }
    assert.matches("FAULT em.careless with f = a thrower: the callback's error was lost", output, 1, true)
  end)
end)
