local em = require "ermine"
local lfs = require "lfs"
local schema = require "ermine.schema"
local settings = require "ermine.settings"
local support = require "support"

describe("the example of", function()
  local folder, home = nil, lfs.currentdir()
  setup(function()
    folder, settings.script = support.scratch_folder(), nil
    assert(lfs.chdir(folder.path))
  end)
  teardown(function()
    local _ <close> = folder
    assert(lfs.chdir(home))
  end)

  for value, spec in pairs(schema.specs) do
    if type(value) == "function" then
      it(spec.name .. " runs, and its help prints", function()
        local printed = stub(_G, "print")
        finally(function() printed:revert() end)
        local scope = setmetatable({ em = em, print = tostring }, { __index = _G })
        assert(load(spec.example, "=" .. spec.name, "t", scope))()
        em.help(value)
        assert.matches(spec.summary:gsub("%s+", " "), printed.calls[#printed.calls].vals[1]:gsub("%s+", " "), 1, true)
      end)
    end
  end
end)
