local em = require "ermine"
local frame = require "ermine.frame"
local support = require "support"

local NA = 0 / 0

describe("a frame", function()
  local f = em.frame { method = { "sgd", "erm", "sgd", "", "erm" }, n = { 40, NA, 90, 5, math.huge } }

  it("holds copies, by name or by position, with nil as missing", function()
    local given = em.array { 1, 2 }
    local g = frame.new({ "z", "sort" }, { given, { true, false } })
    g.z[1], g.extra = 7, { "a", "b" }
    assert.same({ 1, 2 }, given:totable())
    assert.same({ z = 7, sort = "true", extra = "a" }, g[1])
    assert.same({ "true", "false" }, g:column "sort")
    assert.equal(" a  b\n 1  NA\nNA  x", tostring(frame.from_rows({ "a", "b" }, { { 1 }, { b = "x" } })))
  end)

  it("names what is wrong", function()
    support.raises(function() em.frame { a = { 1 }, b = { 1, 2 } } end, "em.frame", "'b' has 2 rows")
    support.raises(function() em.frame { a = { 1, "x" } } end, "row 2 holds the text 'x'")
    support.raises(function() f:sort "metod" end, "frame:sort", "did you mean 'method'")
    support.raises(function() f:where(function(row) return row.metod end) end, "did you mean 'method'")
    support.raises(function() f:group { by = "method", m = { "n", "maen" } } end, "did you mean 'mean'")
  end)

  it("filters, groups and describes around missing values", function()
    assert.same({ "sgd", "erm" }, f:where(function(row) return row.n > 50 end).method)
    local g = f:group { by = "method", mean = { "n", "mean" }, count = { "n", "count" }, q = { "n", 0.25 } }
    assert.same({ "erm", "sgd", "" }, g.method)
    assert.same({ math.huge, 65, 5 }, g.mean:totable())
    assert.same({ 1, 2, 1 }, g.count:totable())
    assert.same({ math.huge, 52.5, 5 }, g.q:totable())
    local row = f:describe()[2]
    assert.same({ 4, 1, 5, 65 }, { row.count, row.missing, row.min, row.median })
  end)

  it("sorts stably by several keys, missing last", function()
    assert.same({ "erm", "sgd", "sgd", "", "erm" }, f:sort("n", { descending = true }).method)
    local rng, rows = em.rng(1), {}
    for i = 1, 3000 do
      rows[i] = { "k" .. rng:integer(1, 4), rng:integer(-200, 200) / 8, i }
    end
    local sorted = frame.from_rows({ "a", "b", "i" }, rows):sort({ "a", "b" }, { descending = "b" })
    table.sort(rows, function(p, q)
      return p[1] < q[1] or p[1] == q[1] and (p[2] > q[2] or p[2] == q[2] and p[3] < q[3])
    end)
    support.near(frame.from_rows({ "a", "b", "i" }, rows).i, sorted.i, 0)
  end)

  it("abridges, and keeps text as text in Markdown and LaTeX", function()
    assert.matches(" ...\n 996\n.*%(1000 rows, 1 columns%)$", tostring(em.frame { i = em.linspace(1, 1000, 1000) }))
    local g = em.frame { a_b = { "[x]|50% \\" }, n = { 2e-7 } }
    assert.matches("| \\[x\\]\\|50% \\\\ | 2e-07 |", g:markdown(), 1, true)
    assert.matches("{[}x]\\textbar{}50\\% \\textbackslash{} & $2 \\times 10^{-7}$ \\\\", g:latex(), 1, true)
  end)
end)

describe("frame:split", function()
  local f = em.frame { age = { 1, NA, 3, 8 }, city = { "a", "b", "c", "a" }, sick = { "no", "yes", "yes", "no" } }

  it("encodes text, and drops or fills what is missing", function()
    support.raises(function() f:split "sick" end, "row 2 of column 'age' is missing")
    local X, y, names = f:split("sick", { missing = "drop" })
    assert.same({ { { 1, 0 }, { 3, 1 }, { 8, 0 } }, { -1, 1, -1 } }, { X:totable(), y:totable() })
    assert.same({ "age", "city=c" }, names)
    X = f:split("sick", { missing = "mean", drop = "city", standardize = true })
    support.near(em.array { -3, 0, -1, 4 } / math.sqrt(26 / 4), X:col(1), 1e-15)
  end)

  it("refuses a third class, unless one is set against the rest", function()
    local iris = em.data "iris"
    support.raises(function() iris:split "species" end, "3 class", "positive")
    assert.equal(-50, select(2, iris:split("species", { positive = "setosa" })):sum())
  end)

  it("gives NIST's fit of the Longley data", function()
    local X, y = em.data("longley"):split "employed"
    local certified = support.reference "longley"
    local fit = em.linalg.lstsq(em.hstack { X, em.ones(#y) }, y)
    support.near(em.ones(7), fit / em.concat { certified.x, certified.intercept }, 1e-9)
  end)

  it("sort texts that begin alike", function()
    local sorted = { "a", "a\0", "prefix", "prefix 1", "prefix 10", "prefix 2", "prefiy", "z", "\u{e9}" }
    local shuffled = {}
    for i, k in ipairs { 6, 9, 2, 5, 1, 8, 3, 7, 4 } do
      shuffled[i] = sorted[k]
    end
    assert(table.concat(em.frame { name = shuffled }:sort("name").name, ",") == table.concat(sorted, ","))
  end)
end)
