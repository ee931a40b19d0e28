local em = require "ermine"
local complete = require "ermine.repl.complete"
local open_screen = require "screen"
local session = require "ermine.repl.session"
local support = require "support"

local function piped(input)
  local output, messages = support.run { "-i", input = input }
  return output, messages
end

describe("a session", function()
  it("gives top-level locals the meaning that they have in a script", function()
    local lines = {
      "local x, k <const> = 1, 5", "local function get() return x end", "x = x + k", "local x = 'new' -- local y",
      "local s = [[", "local z]] do local x = 0 end", "for i = 1, 2 do local x = i end local n = #s",
      "repeat local r = 1 until r local after = 2", "print(get(), x, y, z, n, r, after, k)",
    }
    local script = table.concat(lines, "\n")
    assert.equal("6\tnew\tnil\tnil\t7\tnil\t2\t5\n", (piped(script)))
    assert.equal(support.run { "-", input = script }, (piped(script)))
  end)

  it("keeps what was declared before an error, and a script's locals", function()
    assert.equal("1\tnil\n", (piped "local a = 1; error 'x'; local b = 2\na, b"))
    assert.equal("3\n", (support.run { "-i", "-e", "local a = 3", input = "a" }))
  end)

  it("prints values, tables and _", function()
    assert.equal('42\n43\n{1, a = {b = "c"}, me = {...}}\n',
      (piped "6 *\n7\n_ + 1\nt = {1, a = {b = 'c'}} t.me = t\nt"))
    assert.equal("", (piped "math.abs(1);"))
  end)

  it("outlives mistakes, and shows the user's line", function()
    local output, messages = piped(table.concat({
      "table, error, pairs, type = 1, 2, 3, 4", "print table", "x = = 1", "s = 'open", "end",
      "function f() f() end f()", "function g()", "  return em.zeros(-1)", "end", "g()",
      "assert(false, setmetatable({}, {__tostring = 1}))",
      "em.ones(table)",
    }, "\n"))
    assert.equal("[1]\n", output)
    assert.matches("input 7:2: em.zeros[^\n]*\n    return em.zeros%(%-1%)", messages)
    assert.matches("input 2:1: syntax error", messages)
    assert.not_matches("ermine/", messages)
  end)
end)

describe("a mistake at the prompt", function()
  it("gets the name that was meant, or Lua's way to write it", function()
    local cases = {
      { "sqrt(2)", "did you mean 'em.sqrt'" }, { "wieghts:sum()", "did you mean 'weights'" },
      { "weights:mena()", "did you mean 'mean'" }, { "em.ball{}:projct{1}", "did you mean 'project'" },
      { "em.problems.grwth{}", "did you mean 'growth'" }, { "weights ** 2", "x ^ y" }, { "weights != 2", "~=" },
      { "w = [1, 2]", "em.array{1, 2, 3}" }, { "em.ball(p = 1)", "options go in braces" },
      { "em.trials(weights, 1, 2)", "takes one table of options, as in {name = value}; got 3 arguments" },
      { "foo(1)", "(global 'foo')\n" }, { "#weights + nil", "a nil value\n" },
    }
    local lines = { "local weights = em.ones(2)" }
    for i, case in ipairs(cases) do
      lines[i + 1] = case[1]
    end
    local _, messages = piped(table.concat(lines, "\n"))
    for i, case in ipairs(cases) do
      assert.matches(case[2], messages:match("input " .. i + 1 .. ":1[^\n]*\n"), 1, true)
    end
  end)
end)

describe("completion", function()
  local scope = session.new()
  scope:set("em", em)
  scope:set("iris", em.data "iris")
  scope:set("things", { { ball = em.ball { p = 2 } } })
  for text, expected in pairs {
    ["thi"] = { "things" },
    ["x = em.linalg.ch"] = { "cholesky" },
    ["things[1].ball:proj"] = { "project" },
    ["iris.sepal_"] = { "sepal_length", "sepal_width" },
    ["em.ball{p = f(1, {2}),\n  ra"] = { "radius = " },
    ["iris:split('species', {stand"] = { "standardize = " },
    ["em.plot{terminal = 'si"] = { "sixel" },
    ['em.data "ir'] = { "iris" },
    ["nothing.here."] = {},
  } do
    it("of " .. text, function() assert.same(expected, complete(scope, text, false)) end)
  end
end)

describe("help", function()
  local about = require("ermine.help.text").about
  it("gives the signature with defaults, the formula and an example", function()
    assert.matches("radius=1", about "ball")
    assert.matches("log(1 + exp(x))", about(em.softplus), 1, true)
    assert.matches("Example:\n", about "project")
    assert.matches("set:lmo", about(em.simplex()))
    assert.matches("em.linalg +cholesky", about())
  end)

  it("knows Lua's functions, the user's, and the way to the lessons", function()
    assert.matches("#pdf-string.format", about(string.format), 1, true)
    assert.equal("A function of input 1:1.\n", (piped "function mine() end\n?mine"))
    assert.matches("ermine lessons balls", about "lessons")
    assert(load("x, y, v = 1, 2, {}; local print = type\n" .. about "lua":match "\n  t = .*", "=lua", "t",
      { em = em, type = type }))()
  end)

  it("searches, and suggests the nearest name", function()
    assert.matches("em.linalg.lstsq", (piped "??SQUARES least"))
    assert.matches("em.linalg.svd", about "singular")
    support.raises(function() about "sample_sise" end, "did you mean 'em.sample_size'")
    support.raises(function() about "choleski" end, "did you mean 'em.linalg.cholesky'")
    assert.matches("em.clock()", support.run { "help", "clock" }, 1, true)
  end)
end)

describe("the REPL in a terminal", function()
  it("takes pasted blocks with tabs, and completes", function()
    local screen <close> = open_screen {}
    screen:await "em>$"
    screen:paste("local total = 0\nfor i = 1, 3 do\n\ttotal = total + i\nend\ntotal", true)
    screen:enter("", "\n6")
    screen:paste "local function f(t)\n\treturn t\t+ total\nend\n"
    screen:enter("f(1)", "\n7")
    screen:enter("io.open('results.csv', 'w'):close()", "true")
    screen:type("em.read.csv 'res", "Tab")
    screen:await "'results.csv'$"
    screen:type("", "C-u")
    screen:type("em.ball{rad", "Tab")
    screen:await "em.ball{radius =$"
  end)

  it("stops a loop, a coroutine, a solver, a study and half-typed input, and keeps its variables", function()
    local screen <close> = open_screen { "--jobs=2" }
    screen:await "em>$"
    screen:enter("local kept = 41", "41")
    for i, code in ipairs {
      "while true do end",
      "coroutine.wrap(function() while true do end end)()",
      "em.game.solve{A = em.rng(1):normal(50, 50), method = 'mirror_descent', max_seconds = 60}",
      "em.trials{problem = em.problems.growth{d = 8, gamma = 2}, method = em.online.sgd(), n = 1e9, trials = 64}",
    } do
      screen:type(("print('go' .. %d) %s"):format(i, code), "Enter")
      screen:await("go" .. i)
      screen:type("", "C-c")
      screen:await("go" .. i .. ".*interrupted\nem>$")
    end
    screen:type("for i = 1, 2 do", "Enter")
    screen:await "%.%.>$"
    screen:type("kept = 0", "C-c")
    screen:await "interrupted\nem>$"
    screen:type("exit", "C-c")
    screen:await "exit[^\n]*\ninterrupted\nem>$"
    screen:enter("kept + 1", "\n42")
    screen:type("", "C-d")
    screen:await "status 0"
  end)

  it("keeps history between runs, and works when it cannot", function()
    local folder <close> = support.scratch_folder()
    local env = { "ERMINE_HISTORY=" .. folder.path .. "/history" }
    local first <close> = open_screen { env = env }
    first:await "em>$"
    first:enter("1000 + -- needle\n234", "1234")
    first:enter("2 + 2", "\n4")
    local second <close> = open_screen { env = env }
    second:await "em>$"
    second:type("", "C-r")
    second:enter("needle", "1234")
    local third <close> = open_screen { env = { "ERMINE_HISTORY=" .. folder.path } }
    third:await "em>$"
    third:enter("2 + 2", "will not be saved.*\n4")
  end)

  it("fits the width, plots, and obeys NO_COLOR", function()
    local screen <close> = open_screen { columns = 50, env = { "NO_COLOR=1" } }
    screen:await "em>$"
    screen:enter("em.rng(1):normal(100, 100)", "matrix" .. ("\n[^\n]*%.%.%.[^\n]*"):rep(7))
    screen:enter("em.data 'iris'", "species" .. ("\n[^\n]*%.%.%.[^\n]*"):rep(11) .. "\n%(150 rows, 5 columns%)")
    screen:enter("em.plot{{y = {1, 4, 9}}, title = 'a' .. 'b'}", " ab\n.*")
    assert.not_matches("\27", screen:text "-e")
  end)
end)
