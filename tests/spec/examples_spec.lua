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
        local scope = setmetatable({ em = em, print = tostring }, { __index = _G })
        assert(load(spec.example, "=" .. spec.name, "t", scope))()
        assert.has_no_error(function() em.help(value) end)
      end)
    end
  end
end)
