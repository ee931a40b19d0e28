local catalog = require "ermine.help.catalog"
local support = require "support"
require "ermine"

-- Under `make test`, the inner make inherits BUILD and CFLAGS. Stock Lua cannot load a sanitized module.
local sanitized = support.ermine:find "/sanitize/ermine$"

local function succeed(command)
  local output, status = support.shell(("(%s) 2>&1"):format(command))
  assert.equal(0, status, output)
  return output
end

describe("an installed copy", function()
  local folder, prefix, make
  setup(function()
    folder = support.scratch_folder()
    prefix = folder.path .. "/a stage/opt"
    make = support.command { "make", "DESTDIR=" .. folder.path .. "/a stage", "PREFIX=/opt" }
    succeed(make .. " install")
  end)
  teardown(function() local _ <close> = folder end)

  local function installed(words)
    local paths = support.command { "env", "PATH=" .. prefix .. "/bin:" .. os.getenv "PATH",
      ("LUA_PATH_5_4=%s/share/lua/5.4/?.lua;%s/share/lua/5.4/?/init.lua"):format(prefix, prefix),
      ("LUA_CPATH_5_4=%s/lib/lua/5.4/?.so;;"):format(prefix) }
    return succeed(("cd / && %s %s"):format(paths, support.command(words)))
  end

  local study = "print(#em.data 'iris', em.trials{problem = em.problems.growth(), method = em.online.sgd(), n = 99})"

  it("runs from any folder, and loads C rocks", function()
    assert.equal(support.run { "-e", study } .. "/\n",
      installed { "ermine", "-e", study, "-e", "print(require('lfs').currentdir())" })
  end)

  if not sanitized then
    it("gives stock Lua the same answers, and leaves its collector alone", function()
      local code = "collectgarbage 'incremental' local em = require 'ermine' " .. study
        .. " assert(collectgarbage 'incremental' == 'incremental')"
      assert.equal(support.run { "-e", study }, installed { "lua5.4", "-e", code })
    end)
  end

  it("ships the MPI module where the executable looks for it", function()
    local words = { "-e", "print(require('ermine.runner').jobs())", ranks = 3, ermine = prefix .. "/bin/ermine" }
    assert.equal("3\n", succeed("cd / && " .. require("runs").command(words)))
  end)

  it("has every function in the reference and the annotations", function()
    local reference = installed { "cat", prefix .. "/share/doc/ermine/reference.md" }
    local declared = setmetatable({}, { __index = _G })
    assert(loadfile(prefix .. "/share/ermine/annotations/ermine.lua", "t", declared))()
    for _, spec in ipairs(catalog.functions()) do
      assert.matches("### " .. spec.name .. "\n", reference, 1, true)
      assert.is_true(spec.self ~= nil or type(load("return " .. spec.name, "=name", "t", declared)()) == "function")
    end
  end)

  it("completes in bash", function()
    for line, expected in pairs {
      ["--se"] = "--seed", ["--jobs 2 sample_si"] = "sample_size", ["sample_size tri"] = "trials=",
      ["lessons mir"] = "mirror", ["lessons growth g"] = "gamma=", ["help linalg.sv"] = "linalg.svd",
    } do
      local script = [[. "$0"; COMP_WORDS=(ermine $1); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _ermine ermine "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"]]
      local file = prefix .. "/share/bash-completion/completions/ermine"
      assert.equal(expected .. "\n", installed { "bash", "-c", script, file, line })
    end
  end)

  it("is all removed by uninstall", function()
    succeed(make .. " uninstall")
    assert.equal("", succeed(support.command { "find", folder.path, "-type", "f" }))
  end)
end)
