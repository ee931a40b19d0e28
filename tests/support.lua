-- Assertions that the specs share.
local assert = require "luassert"
local core = require "ermine.core"

local support = {}

-- Asserts |actual - expected| <= tolerance, entry by entry for lists and arrays. NaN fails.
function support.near(expected, actual, tolerance, label)
  label = label or "value"
  if type(expected) ~= "number" then
    assert.equal(#expected, #actual, label .. " has the wrong length")
    for i = 1, #expected do
      support.near(expected[i], actual[i], tolerance, ("%s[%d]"):format(label, i))
    end
  elseif not (actual == expected or math.abs(actual - expected) <= tolerance) then
    error(("%s is %.17g, not within %g of %.17g"):format(label, actual, tolerance, expected), 2)
  end
end

-- Asserts that `action` raises a message that holds each of the given texts.
function support.raises(action, ...)
  local ok, message = pcall(action)
  assert.is_false(ok, "no error was raised")
  for _, text in ipairs { ... } do
    assert.matches(text, message, 1, true)
  end
end

-- Returns a test body that runs `body(level)` at every vector level of this processor.
function support.at_every_level(body)
  return function()
    local before = core.cpu_level()
    local _ <close> = setmetatable({}, { __close = function() core.cpu_level(before) end })
    for _, level in ipairs(core.cpu_levels()) do
      body(core.cpu_level(level))
    end
  end
end

-- Loads tests/reference/NAME.lua.
function support.reference(name)
  return dofile("tests/reference/" .. name .. ".lua")
end

return support
