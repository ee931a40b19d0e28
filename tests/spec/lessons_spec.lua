local lesson = require "ermine.lesson"
local open_screen = require "screen"
local support = require "support"

local OWN = table.concat({
  "\239\187\191-- # <script>x</script> & co", "-- Text <b>stays</b> `text`.", "local k = 2", "", "-- ## First",
  "-- One", "-- paragraph.", "--", "-- Another.", "", "print('k^2 <', k * k)",
  "for i = 1, 3 do em.plot{{y = {1, k * i}}, title = '<i>\"frame ' .. i} end", "-- ## Second",
  "print('so', 'far') assert(k < 5)", "io.write('fin', 'ished ', k)",
}, "\r\n")

describe("lessons", function()
  local folder, path, listing
  setup(function()
    folder, listing = support.scratch_folder(), support.run { "lessons" }
    path = folder.path .. "/own.lua"
    assert(io.open(path, "wb")):write(OWN):close()
  end)
  teardown(function() local _ <close> = folder end)

  for _, name in ipairs((lesson.bundled())) do
    it(name .. " is listed, and draws a picture at every step", function()
      assert.matches("  " .. name .. " ", listing)
      local output, messages, status = support.run { "--quiet", "lessons", name }
      assert.same({ "", 0 }, { messages, status })
      local _, steps = (output .. "\n\n9. "):gsub("\n\n%d%. ", "\0")
      local _, pictures = output:gsub("\n\n%d%. ", "\0"):gsub("\0[^\0]-%+%-%-%-%-%-%-%-%-%-%-%-%-", "")
      assert.is_true(pictures >= 3)
      assert.equal(steps - 1, pictures)
    end)
  end

  it("take parameters, and name the line or the nearest name when they fail", function()
    assert.matches("One paragraph.\n\nAnother.*k^2 <\t9\n.*finished", (support.run { "lessons", path, "k=3" }))
    for expected, words in pairs {
      ["own.lua:14"] = { "lessons", path, "k=5" },
      ["did you mean 'mirror'"] = { "lessons", "miror" },
      ["unknown parameter 'q'"] = { "lessons", "balls", "q=1" },
      ["ends in .html"] = { "lessons", path, "html=" .. path },
      ["is not a lesson"] = { "lessons", "tests/run.lua" },
    } do
      local _, messages, status = support.run(words)
      assert.matches(expected, messages, 1, true)
      assert.not_equal(0, status)
    end
  end)

  it("write a handout that holds its figures, and in which text stays text", function()
    support.run { "--out", folder.path, "lessons", path, "html=own.html" }
    local file <close> = assert(io.open(folder.path .. "/own.html"))
    local html = file:read "a"
    assert.matches("<h1>&#60;script&#62;x", html, 1, true)
    assert.matches("k^2 &#60;\t4", html, 1, true)
    assert.matches("finished 2</pre>", html, 1, true)
    for _, tag in ipairs { "<script", "<b>", "<i>", 'src="h', " href=\"" } do
      assert.not_matches(tag, html, 1, true)
    end
    assert.equal(3, select(2, html:gsub('<img [^<>]*src="data:image/svg%+xml,[^"<>#]*">', "")))
  end)

  it("step on Enter in a terminal, and rerun with what the teacher changes", function()
    local screen <close> = open_screen { "lessons", path }
    for _, move in ipairs {
      { "%[0/2, Enter goes on%] em>$", "" },
      { "Another.*%[1/2, Enter runs it%] em>$", "" },
      { "frame 3.*k^2 <%s+4\n[^\n]*em>$", "k = 7" },
      { "k = 7\n[^\n]*em>$", "again" },
      { "k^2 <%s+49\n[^\n]*em>$", "" },
      { "%[2/2, Enter runs it%] em>$", "" },
      { "so%s+far\n.*own.lua:14: assertion failed!\n    print.*em>$", "local k = 1" },
      { "k = 1\n[^\n]*em>$", "again" },
      { "finished 1\n[^\n]*ends%] em>$", "" },
    } do
      screen:await(move[1])
      screen:type(move[2], "Enter")
    end
    assert.not_matches("frame 1", screen:await "status 0")
  end)
end)
