-- The functions that make arrays.
local core = require "ermine.core"
local errors = require "ermine.errors"
local schema = require "ermine.schema"
local types = require "ermine.types"

local shape = core.shape
local any_array = types.array_of(nil, { nan = true, empty = true })
local size = types.integer_in(0, (1 << 31) - 1)

schema.publish {
  name = "em.array",
  summary = "A vector from a list of numbers, a matrix from a list of rows, or a copy of an array.",
  args = { { "t", any_array, "the entries" } },
  returns = "an array",
  example = "print(em.array{{1, 2}, {3, 4}})",
  run = shape.array,
}

for _, name in ipairs { "zeros", "ones" } do
  schema.publish {
    name = "em." .. name,
    summary = ("A vector of n %s, or an n by m matrix of them."):format(name),
    args = { { "n", size, "entries or rows" }, { "m", size, "columns", optional = true } },
    returns = "an array",
    example = ("print(em.%s(2, 3))"):format(name),
    run = shape[name],
  }
end

schema.define {
  name = "em.eye",
  summary = "The identity matrix.",
  args = { { "n", types.integer_in(0, 46340), "rows and columns" } },
  returns = "a matrix",
  example = "print(em.eye(3))",
  run = function(n) return shape.diagonal(shape.ones(n)) end,
}

schema.define {
  name = "em.diag",
  summary = "The matrix with a given diagonal, or the diagonal of a matrix.",
  args = { { "x", any_array, "a vector or a matrix" } },
  returns = "a matrix for a vector, a vector for a matrix",
  example = "print(em.diag{1, 2, 3})",
  run = shape.diagonal,
}

local function span(end_type)
  return { { "a", end_type, "the first entry" }, { "b", end_type, "the last entry" }, { "n", size, "how many" } }
end

schema.define {
  name = "em.linspace",
  summary = "Evenly spaced numbers from a to b, both included.",
  args = span(types.number),
  returns = "a vector",
  example = "print(em.linspace(0, 1, 5))",
  run = shape.linspace,
}

schema.define {
  name = "em.geomspace",
  summary = "Numbers from a to b, both included, each a fixed multiple of the one before.",
  args = span(types.positive),
  returns = "a vector",
  example = "print(em.geomspace(1e-1, 1e-4, 4))",
  run = function(a, b, n)
    local points = 10 ^ shape.linspace(math.log(a, 10), math.log(b, 10), n)
    -- Whole numbers come out whole, so that em.geomspace(16, 1024, 7) can serve as sizes.
    local op = core.elementwise
    local whole = op.floor(points + 0.5)
    points = op.where(op.le(op.abs(points - whole), 1e-14 * points), whole, points)
    if n > 0 then
      points[n] = b
      points[1] = a
    end
    return points
  end,
}

local part = types.new("a number or an array", "number|em.Array|number[]|number[][]", function(value)
  if core.array_kind(value) then
    return value
  end
  return any_array.convert(type(value) == "number" and { value } or value)
end)

local parts = { { "parts", types.list_of(part), "what to join" } }

---@param how string
---@return function
local function joiner(how)
  return function(given, extra, ...)
    if extra ~= nil then
      errors.fail("takes parts; got %d arguments", 2 + select("#", ...))
    end
    local joined, k = shape.join(given, how)
    if not (joined or k) then
      given = schema.check_options(parts, { parts = given }).parts
      joined, k = shape.join(given, how)
    end
    return joined or errors.fail("part %d is %s, which does not fit part 1, %s",
      k, errors.describe(given[k]), errors.describe(given[1]))
  end
end

schema.publish {
  name = "em.concat",
  summary = "Joins numbers and vectors end to end. A matrix gives its entries row after row.",
  args = parts,
  returns = "a vector",
  example = "print(em.concat{em.ones(2), 5, {6, 7}})",
  run = joiner "concat",
}

schema.publish {
  name = "em.vstack",
  summary = "Stacks matrices from top to bottom. A vector is one row.",
  args = parts,
  returns = "a matrix",
  example = "print(em.vstack{em.eye(2), {5, 6}})",
  run = joiner "vstack",
}

schema.publish {
  name = "em.hstack",
  summary = "Sets matrices side by side. A vector is one column.",
  args = parts,
  returns = "a matrix",
  example = "print(em.hstack{em.ones(3), em.linspace(0, 1, 3)})",
  run = joiner "hstack",
}
