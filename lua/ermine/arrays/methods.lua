-- The methods of arrays. Most are C functions that check their own arguments.
local core = require "ermine.core"
local errors = require "ermine.errors"
local schema = require "ermine.schema"
local types = require "ermine.types"

local reduce, shape = core.reduce, core.shape
local MATRIX, VECTOR = "em.array{{1, 5, 3}, {4, 2, 6}}", "em.array{30, 10, 20}"
local axis = { "axis", types.integer_in(1, 2), "1 works down each column, 2 along each row", optional = true }

---@param spec em.Spec
local function method(spec)
  spec.name, spec.self, spec.args = "array:" .. spec.name, core.Array, spec.args or {}
  schema.publish(spec)
end

local POSITION = "a position; a row and a column for a whole matrix; a vector along an axis"
for _, reduction in ipairs {
  { "sum", "The sum of the entries." },
  { "mean", "The mean of the entries." },
  { "min", "The smallest entry." },
  { "max", "The largest entry." },
  { "var", "The sample variance, with divisor n - 1." },
  { "std", "The sample standard deviation, with divisor n - 1." },
  { "argmin", "Where the first smallest entry is.", POSITION },
  { "argmax", "Where the first largest entry is.", POSITION },
  { "cumsum", "Running sums; down the columns of a matrix unless axis is 2.", "an array of the same shape" },
} do
  local name = reduction[1]
  method {
    name = name,
    summary = reduction[2],
    args = { axis },
    returns = reduction[3] or "a number, or a vector along an axis",
    example = ("local A = %s; print(A:%s()); print(A:%s(2))"):format(MATRIX, name, name),
    run = reduce[name],
  }
end

method {
  name = "norm",
  summary = "The p-norm of the entries; for a matrix and p = 2, the Frobenius norm.",
  formula = "(sum |x_i|^p)^(1/p)",
  args = { { "p", types.exponent, "the exponent", default = 2 }, axis },
  returns = "a number, or a vector along an axis",
  example = "print(em.array{3, 4}:norm(), em.array{3, 4}:norm(math.huge))",
  run = reduce.norm,
}

method {
  name = "dot",
  summary = "The inner product of vectors, or the matrix product. x:dot(A) is A transposed times x.",
  args = { { "other", types.array, "the right factor" } },
  returns = "a number, a vector or a matrix",
  example = ("print(%s:dot{1, 0, -1})"):format(MATRIX),
  run = core.linalg.dot,
}

method {
  name = "outer",
  summary = "The matrix with entries x[i] y[j].",
  args = { { "y", types.vector, "the right factor" } },
  returns = "a matrix",
  example = ("print(%s:outer{1, -1})"):format(VECTOR),
  run = core.linalg.outer,
}

method {
  name = "slice",
  summary = "A copy of entries i to j of a vector, or of those rows of a matrix.",
  args = { { "i", types.count, "the first" }, { "j", types.count, "the last; by default the end", optional = true } },
  returns = "an array",
  example = ("print(%s:slice(2, 3))"):format(VECTOR),
  run = shape.slice,
}

method {
  name = "take",
  summary = "A copy of the listed entries of a vector, or rows of a matrix.",
  args = { { "positions", types.vector, "in any order, repeats allowed" } },
  returns = "an array",
  example = ("print(%s:take{3, 1, 1})"):format(VECTOR),
  run = shape.take,
}

method {
  name = "col",
  summary = "A copy of one column.",
  args = { { "j", types.count, "which column" } },
  returns = "a vector",
  example = ("print(%s:col(2))"):format(MATRIX),
  run = shape.col,
}

method {
  name = "reshape",
  summary = "A copy with the same entries, row after row: an n by m matrix, or without m a vector.",
  args = { { "n", types.count, "rows", optional = true }, { "m", types.count, "columns", optional = true } },
  returns = "an array",
  example = "print(em.linspace(1, 6, 6):reshape(2, 3))",
  run = shape.reshape,
}

for _, plain in ipairs {
  { "copy", "A copy that shares nothing with the original.", "an array", VECTOR, shape.copy },
  { "transpose", "A transposed copy; a vector becomes one row.", "a matrix", MATRIX, shape.transpose },
  { "totable", "The entries as a Lua list, or a list of rows.", "a table", VECTOR, core.to_table },
  { "sort", "A vector's entries in ascending order, NaN last, as a copy.", "a vector", VECTOR, reduce.sort },
  { "argsort", "The positions that sort a vector; ties keep their order.", "a vector", VECTOR, reduce.argsort },
  { "find", "The positions of a vector's entries that are not 0.", "a vector", "em.gt({3, 1, 2}, 1)", shape.find },
} do
  local name, summary, returns, subject, run = plain[1], plain[2], plain[3], plain[4], plain[5]
  local example = ("print(%s:%s())"):format(subject, name)
  method { name = name, summary = summary, returns = returns, example = example, run = run }
end

local level = types.number_where("a number from 0 to 1", function(q) return q >= 0 and q <= 1 end)
local ordered = types.array_of(nil, { infinite = true })

---@param array em.Array
---@param q number|number[]
---@return number|em.Array
local function quantile(array, q)
  local ok, why = ordered.convert(array)
  if not ok then
    errors.fail("the array has no quantiles: %s", why)
  end
  local single = type(q) == "number"
  local values = reduce.quantiles(array, shape.array(single and { q } or q))
  return single and values[1] or values
end

schema.define {
  name = "array:quantile",
  self = core.Array,
  summary = "Quantiles of all entries, linear between neighbours in sorted order.",
  formula = "the sorted entry at position 1 + (n - 1) q",
  args = { { "q", types.either(level, types.list_of(level)), "the level, or several" } },
  returns = "a number, or a vector for a list",
  example = "print(em.linspace(0, 10, 11):quantile{0.25, 0.9})",
  run = quantile,
}

schema.define {
  name = "array:median",
  self = core.Array,
  summary = "The median of all entries.",
  args = {},
  returns = "a number",
  example = ("print(%s:median())"):format(VECTOR),
  run = function(array) return quantile(array, 0.5) end,
}
