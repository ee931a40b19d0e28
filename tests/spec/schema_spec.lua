local schema = require "ermine.schema"
local support = require "support"
local types = require "ermine.types"

describe("a schema", function()
  local Probe = {}
  local check = schema.define {
    name = "probe:check",
    self = Probe,
    options = {
      { "radius", types.positive, "the size", default = 1 },
      { "points", types.matrix, "one a row", optional = true },
      { "trials", types.count, "how many" },
    },
    run = function(_, options) return options end,
  }
  schema.specs[check] = nil
  local probe = setmetatable({}, Probe)

  it("fills in defaults without changing its input", function()
    local given = { trials = 1e3 }
    assert.same({ radius = 1, trials = 1000 }, check(probe, given))
    assert.same({ trials = 1e3 }, given)
  end)

  it("names the user's line, the function, the option and the cause", function()
    for text, options in pairs {
      ["unknown option 'raduis'; did you mean 'radius'?"] = { raduis = 1, trials = 1 },
      ["radius must be a finite positive number; got NaN"] = { radius = 0 / 0, trials = 1 },
      ["trials is missing"] = {},
      ["row 2 has 1 entries"] = { trials = 1, points = { { 1, 2 }, { 3 } } },
      ["entry [1][2] is inf"] = { trials = 1, points = { { 1, math.huge } } },
    } do
      support.raises(function() check(probe, options) end, "schema_spec.lua:", "probe:check: ", text)
    end
  end)
end)
