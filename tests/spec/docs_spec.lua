local lfs = require "lfs"
local support = require "support"

local function read(path)
  local file <close> = assert(io.open(path))
  return file:read "a"
end

-- The page with all but its Lua blocks blanked, so that an error gives the page's line.
local function code_of(page)
  local inside = false
  return (page:gsub("([^\n]*)\n", function(line)
    local keep = inside and line ~= "```"
    inside = keep or line == "```lua"
    return keep and line .. "\n" or "\n"
  end))
end

describe("the docs", function()
  for path in support.shell("ls docs/*.md README.md 2>/dev/null"):gmatch "[^\n]+" do
    local page = read(path)
    if page:find "```lua" then
      it(path .. " has examples that run, in order", function()
        local folder <close> = support.scratch_folder()
        assert(io.open(folder.path .. "/page.lua", "w")):write(code_of(page)):close()
        local run = support.command { support.ermine, "--quiet", "page.lua" }
        local messages, status = support.shell(("cd %s && %s 2>&1 >/dev/null"):format(folder.path, run))
        assert.equal(0, status, messages)
      end)
    end
    it(path .. " links to files that exist", function()
      for target in page:gmatch "%]%(([%w_./-]+%.%a+)[#)]" do
        assert.is_truthy(lfs.attributes((path:match ".*/" or "") .. target), target)
      end
    end)
  end

  it("have every flag in the man page", function()
    local manual = read "docs/ermine.1":gsub("\\%-", "-")
    for flag in support.run { "--help" }:gmatch "\n  (%-%S+)" do
      assert.matches("\n%.BI? " .. flag:gsub("%-", "%%-") .. "%s", manual)
    end
  end)
end)
