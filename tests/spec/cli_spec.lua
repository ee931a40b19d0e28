local bundled = require "ermine.bundled"
local support = require "support"

local function expect(words, status, text)
  local output, messages, got = support.run(words)
  assert.matches(text, status == 0 and output or messages, 1, true)
  assert.equal(status, got)
  assert.not_matches("ermine/[%w/]+%.lua", messages)
end

describe("the command line", function()
  it("runs code, standard input and the REPL", function()
    expect({ "-", "a", input = "#!ermine\nprint(...)" }, 0, "a\n")
    expect({ "-i", input = "error 'x'\nfor i = 1, 2 do\nx = i end\nx +\n40\n" }, 0, "42\n")
    expect({ "-e", "help(em.clock)" }, 0, "em.clock()")
  end)

  it("tells errors from bad usage", function()
    expect({ "-e", "\nem.clock(1)" }, 1, "(command line):2: em.clock")
    expect({ "--sead", "1" }, 2, "did you mean '--seed'")
    expect({ "--jobs", "0" }, 2, "--jobs must be")
    expect({ "absent.lua" }, 2, "cannot read absent.lua")
  end)

  it("reads parameters", function()
    local script = "-- Sums.\nlocal o = em.params{d = 2, p = 1.5, n = {1}, on = true} print(o.d, o.p, o.n[2], o.on)"
    expect({ "-", "d=1e3", "p=inf", "n=3,4", "on=no", input = script }, 0, "1000\tinf\t4\tfalse")
    expect({ "-", "--help", input = script }, 0, "Sums.")
    expect({ "-", "d=1.5", input = script }, 2, "d must be a whole number")
  end)

  it("derives seeds from --seed and not from --jobs", function()
    local code = "local r = require 'ermine.runner' print(table.unpack(r.map{count = 9, task = function() "
      .. "return r.seed() end}))"
    local serial = support.run { "--jobs=1", "-e", code }
    assert.equal(serial, (support.run { "--jobs=3", "-e", code }))
    assert.not_equal(serial, (support.run { "--seed=2", "-e", code }))
  end)

  it("stops on a signal, even inside pcall, a coroutine or a worker", function()
    local stop = "local pid = io.open('/proc/self/stat'):read 'n' "
      .. "local function f() io.popen('kill -%s ' .. pid) while true do end end "
    expect({ "-e", stop:format "INT" .. "while true do pcall(f) end" }, 130, "interrupted")
    expect({ "-e", stop:format "TERM" .. "coroutine.wrap(f)()" }, 143, "interrupted")
    expect({ "--jobs=2", "-e", stop:format "INT" .. "require 'ermine.runner'.map{count = 2, task = f}" }, 130, "interr")
    expect({ "-i", input = stop:format "INT" .. "f()\n6 * 7\n" }, 0, "42")
  end)

  for _, name in ipairs(bundled.names("scripts", "lua")) do
    it("lists and explains " .. name, function()
      expect({ "--list" }, 0, name .. " ")
      expect({ name, "--help" }, 0, "Usage: ermine [flags] " .. name)
    end)
  end
end)
