local em = require "ermine"
local files = require "ermine.files"
local plot = require "ermine.plot"
local support = require "support"
local raises = support.raises

local function render(format, given) return plot.render(plot.figure(given), format) end

local function holds(bytes, ...)
  for _, part in ipairs { ... } do
    assert(bytes:find(part, 1, true), "missing: " .. part)
  end
end

describe("em.plot", function()
  it("draws a level line across the other series, and a y label in the terminal", function()
    local figure = { { x = { 10, 30 }, y = { 1, 3 } }, { y = 2 }, ylabel = "height" }
    holds(render("gp", figure), "10 2 \n30 2")
    holds(render("text", figure), "height")
  end)

  it("takes one series with no braces of its own", function()
    assert.equal(render("gp", { { x = { 1, 3 }, y = { 2, 5 } } }), render("gp", { x = { 1, 3 }, y = { 2, 5 } }))
    raises(function() em.plot { x = { 1, 2 } } end, "em.plot", "a series needs y")
  end)

  it("draws error bars in the terminal with no stray letter", function()
    local drawn = render("text", { { x = { 1, 2, 3 }, y = { 1, 2, 3 }, low = { 0, 1, 2 }, high = { 2, 3, 4 } } })
    assert.not_matches("%a", drawn)
  end)

  it("counts extreme values in a power of ten", function()
    holds(render("gp", { { y = { -1.5e308, 1.5e308 } }, ylabel = "y" }), "1 -1.5 \n2 1.5", "1e308")
    holds(render("text", { { y = { 1, 1.5e308 } }, logy = true }), "1e10")
    holds(render("svg", { { x = { -1.5e308, 1.5e308 }, y = { 0, 1e-310 } }, { z = { { -1e308, 1e308 } } } }), "1e308")
  end)

  it("colours a heat map alike in any units and from any origin", function()
    local function picture(z) return render("png", { { z = z, style = "image" }, size = { 100, 100 } }) end
    local cells = em.array { { 0, 1 }, { 4, 3 } }
    local plain = picture(cells)
    assert(picture(cells + 2 ^ 40) == plain and picture(cells * 2 ^ 200) == plain and picture(-cells) ~= plain)
  end)

  it("keeps the spikes, ends and jumps of a long curve", function()
    local x, y = em.concat { em.linspace(0, 1, 5000), 9, 10 }, em.rng(1):uniform(5002)
    y[1234], y[1235] = 50, -50
    local Axis = require "ermine.plot.axis"
    local series = { x = x, y = y, style = "line" }
    local thin = require("ermine.plot.prepare").thinned(series, Axis.new("x", {}), Axis.new("y", {}), 200)
    assert(#thin.x < 50 and #series.x == 5002)
    assert.same({ 0, 50, -50, 1, 9, 10 }, em.concat { thin.x[1], thin.y:max(), thin.y:min(), thin.x:slice(#thin.x - 2) }
      :totable())
  end)

  it("writes each kind of file", function()
    local stem = os.tmpname()
    finally(function() os.remove(stem) end)
    local signs = { PNG = "IEND", svg = "</svg>", pdf = "%%EOF", tex = "\\end{tikzpicture}", gp = "plot $data" }
    for suffix, sign in pairs(signs) do
      local path = em.plot { { y = { 1, 4, 9 } }, size = { 300, 200 }, file = stem .. "." .. suffix }
      local bytes = files.read(path)
      os.remove(path)
      holds(bytes, sign)
      if suffix == "PNG" then
        assert.same({ 300, 200, 25 }, { (">I4I4"):unpack(bytes, 17) })
      end
    end
  end)

  it("shows text as typed", function()
    local typed = "`x`1 @m a_b^2 {c} 5%d \\n 'q' ;#$~ ℓ"
    local svg = render("svg", {
      { x = { typed .. "T" }, y = { 1 }, label = typed .. "L" }, title = typed .. "H", xlabel = typed .. "X\255",
    })
    holds(svg, typed .. "T", typed .. "L", typed .. "H", typed .. "X\u{FFFD}")
    holds(render("tex", { { y = { 1, 2 } }, title = "a_b 5% $" }), "a\\_b 5\\% \\$")
    holds(render("tex", { { y = { 1, 2 } }, title = "$a_b$", raw_tex = true }), "$a_b$")
  end)

  it("draws every style, in panels, also as text", function()
    local panels = { { z = { { 1, 0 / 0, 3 } } }, { { z = em.eye(3), style = "image" } } }
    for style in ("line points linespoints dashed dotted steps bars area arrows"):gmatch "%S+" do
      panels[#panels + 1] = {
        { y = { 1, 3, 0 / 0, 2, 4 }, low = 0, high = math.huge, style = style, label = style },
        { y = {}, style = style, label = "empty" },
      }
    end
    for _, format in ipairs { "svg", "text" } do
      local bytes = render(format, { panels = panels, columns = 2, title = "All", xlabel = "shared" })
      holds(bytes, "All", "shared", "arrows")
    end
  end)

  it("leaves gaps, and matches colours on request", function()
    local script = render("gp", { { y = { 1, 2, math.huge, 4 } }, { y = { 5, 6 }, color = 1, style = "dashed" } })
    holds(script, "1 1 \n2 2 \n\n4 4")
    assert.equal(2, select(2, script:gsub('lc rgb "\\043\\060\\060\\067\\062B2"', "")))
  end)

  it("labels log axes of any range", function()
    local function script(low, high) return render("gp", { { y = { low, high } }, logy = true }) end
    holds(script(20, 70), '"20" 20 0', '"50" 50 0', '"70" 70 0')
    holds(script(10, 500), '"20" 20 0', '"" 30 1', '"500" 500 0')
    holds(script(1e-9, 1), "1e-06 0", "1e-07 1")
  end)

  it("keeps the legend off the data", function()
    holds(render("gp", { { y = { 1, 2 }, label = "up" } }), "set key top left")
    holds(render("gp", { { y = { 2, 1 }, label = "down" } }), "set key top right")
  end)

  it("hands figures to an interceptor", function()
    local caught
    plot.intercept(function(figure) caught = figure end)
    finally(function() plot.intercept(nil) end)
    em.plot { { y = { 1, 2 } }, title = "Caught" }
    holds(plot.render(caught, "text"), "Caught")
  end)

  it("says when gnuplot is missing", function()
    local command = support.command { "env", "PATH=/nonexistent", support.ermine, "-e", "em.plot{{y = {1, 2}}}" }
    holds(support.shell(command .. " 2>&1"), "em.plot: gnuplot is not installed")
  end)

  it("names the cause of bad input", function()
    local line = { y = { 1, 2 } }
    raises(function() em.plot { line, titel = "" } end, "em.plot", "did you mean 'title'")
    raises(function() em.plot { { x = { 1 }, y = { 1, 2 } } } end, "1 entries in x but 2 in y")
    raises(function() em.plot { { y = { 1 }, color = "blu" } } end, "did you mean 'blue'")
    raises(function() em.plot { { y = { 1 }, low = { 0 } } } end, "low with high")
    raises(function() em.plot { { y = { -1, 0 } }, logy = true } end, "nothing to draw", "positive")
    raises(function() em.plot { { z = em.eye(3), x = { 1, 2, 9 } } } end, "evenly spaced")
    raises(function() em.plot { { y = { 1 }, style = "arrows" } } end, "two points")
    raises(function() em.plot {} end, "nothing to draw")
    raises(function() em.plot { line, file = "a.jpg" } end, "must end in")
    raises(function() em.plot { line, file = "Makefile/a.gp" } end, "cannot")
    raises(function() require("ermine.core").gnuplot("nonsense\n" .. ("#\n"):rep(1e5)) end, "invalid command")
  end)
end)
