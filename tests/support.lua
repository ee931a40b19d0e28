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

-- A copy of a table of options, with some changes.
function support.with(options, changes)
  local merged = {}
  for _, source in ipairs { options, changes } do
    for key, value in pairs(source) do
      merged[key] = value
    end
  end
  return merged
end

-- Loads tests/reference/NAME.lua.
function support.reference(name)
  return dofile("tests/reference/" .. name .. ".lua")
end

-- The running executable.
support.ermine = require("lfs").symlinkattributes("/proc/self/exe", "target")

-- The words as one shell command.
function support.command(words)
  local quoted = {}
  for i, word in ipairs(words) do
    quoted[i] = "'" .. tostring(word):gsub("'", "'\\''") .. "'"
  end
  return table.concat(quoted, " ")
end

-- Runs a shell command. Returns its stdout and its exit status.
function support.shell(command)
  local pipe = assert(io.popen(command))
  local output = pipe:read "a"
  local _, how, status = pipe:close()
  return output, how == "signal" and -status or status
end

-- A new folder, `.path`, that is removed when the value is closed.
function support.scratch_folder()
  local path = support.shell("mktemp -d"):sub(1, -2)
  return setmetatable({ path = path }, { __close = function() os.execute(support.command { "rm", "-rf", path }) end })
end

-- Runs ermine with these arguments, and `words.input` on stdin. Returns stdout, stderr and the exit status.
function support.run(words)
  local input, errors = os.tmpname(), os.tmpname()
  assert(io.open(input, "w")):write(words.input or ""):close()
  local command = support.command { support.ermine, table.unpack(words) }
  local output, status = support.shell(("%s <%s 2>%s"):format(command, input, errors))
  local file <close> = assert(io.open(errors))
  os.remove(input)
  os.remove(errors)
  return output, file:read "a", status
end

return support
