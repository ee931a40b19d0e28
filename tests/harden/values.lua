-- The bad values to try in one place of a call, each as { name, value }.
local core = require "ermine.core"
local em = require "ermine"

local values = { THROWN = "thrown by the callback", throws = 0 }

local NAN, INF = 0 / 0, math.huge
local NUMBERS = { NAN, INF, -INF, 0, -1, 0.5, 1, 1e308, -1e308, 1e-320, 1 << 22, (1 << 31) - 1, 1 << 40,
  math.maxinteger, math.mininteger }

local function throw()
  values.throws = values.throws + 1
  error(values.THROWN)
end

local function strangers()
  local loop = {}
  loop[1], loop.self = loop, loop
  return {
    { "nil" }, { "true", true }, { '""', "" }, { "odd text", "%s\0\255'\"\n" }, { "long text", ("x"):rep(5000) },
    { "a file", io.stdin }, { "a thrower", throw }, { "an object", setmetatable({}, {}) },
    { "{}", {} }, { "{{}}", { {} } }, { "{NaN}", { NAN } }, { '{"a"}', { "a" } }, { "{x = 1}", { x = 1 } },
    { "a ragged table", { { 1, 2 }, { 3 } } }, { "a table with a gap", { 1, nil, 3 } }, { "a cycle", loop },
    { "a far index", { [1 << 30] = 1 } }, { "zeros(0)", em.zeros(0) }, { "zeros(0, 3)", em.zeros(0, 3) },
    { "zeros(3, 0)", em.zeros(3, 0) }, { "ones(1)", em.ones(1) }, { "ones(1, 1)", em.ones(1, 1) },
    { "ones(37)", em.ones(37) }, { "ones(5, 37)", em.ones(5, 37) },
    { "a sparse matrix", em.sparse { rows = 2, cols = (1 << 31) - 1, i = { 1 }, j = { 1 }, v = { 1 } } },
  }
end

function values.copy(table_)
  local copy = {}
  for key, value in pairs(table_) do
    copy[key] = value
  end
  return copy
end

-- The same shape with one entry spoilt, and with all of them.
local function spoil_array(list, array)
  for _, number in ipairs { NAN, INF, 0, -1, 1e308, 1e-320 } do
    local one = array:copy()
    local last = core.array_kind(one) == "matrix" and one[#one] or one
    last[#last] = number
    list[#list + 1] = { "an entry " .. number, one }
    list[#list + 1] = { "all entries " .. number, em.where(em.eq(array, array), number, number) }
  end
end

local function spoil_callback(list, valid)
  for _, good_calls in ipairs { 1, 7 } do
    local calls = 0
    list[#list + 1] = { ("a thrower after %d calls"):format(good_calls), function(...)
      calls = calls + 1
      return (calls > good_calls and throw or valid)(...)
    end }
  end
  for _, result in ipairs { { "nil" }, { "NaN", NAN }, { "inf", INF }, { "text", "a" }, { "{}", {} },
    { "ones(37)", em.ones(37) }, { "ones(2, 2)", em.ones(2, 2) } } do
    list[#list + 1] = { "a function that returns " .. result[1], function() return result[2], result[2] end }
  end
end

-- `valid` is the value that the example has there, if any. Tables are also spoilt from within.
function values.instead_of(valid, depth)
  local list = strangers()
  for _, number in ipairs(NUMBERS) do
    list[#list + 1] = { tostring(number), number }
  end
  if core.array_kind(valid) and valid.rows * valid.cols > 0 then
    spoil_array(list, valid)
  elseif type(valid) == "function" then
    spoil_callback(list, valid)
  elseif type(valid) == "table" and not getmetatable(valid) and (depth or 0) < 2 then
    local all = require "ermine.keys"(valid)
    for _, key in ipairs(#valid > 0 and #all == #valid and { #valid } or all) do
      for _, inner in ipairs(values.instead_of(valid[key], (depth or 0) + 1)) do
        local copy = values.copy(valid)
        copy[key] = inner[2]
        list[#list + 1] = { ("{[%s] = %s}"):format(key, inner[1]), copy }
      end
    end
  end
  return list
end

return values
