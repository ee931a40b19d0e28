-- Sparse matrices, and the schema type of "a dense or sparse matrix".
local core = require "ermine.core"
local errors = require "ermine.errors"
local schema = require "ermine.schema"
local types = require "ermine.types"

---@class em.Sparse
---@field rows integer
---@field cols integer
---@field nnz integer stored entries
local Sparse = schema.class(
  "sparse matrix",
  "A matrix that stores only some entries and cannot be changed. Fields: rows, cols, nnz (stored entries).",
  core.Sparse
)

local SHAPE = { rows = 1, cols = 2, nnz = 3 }

function Sparse.__index(matrix, key)
  if SHAPE[key] then
    return (select(SHAPE[key], core.sparse_shape(matrix)))
  elseif type(key) == "number" then
    errors.fail "a sparse matrix has no A[i]; use :slice(i, i), :entries() or :dense()"
  end
  return Sparse[key]
end

function Sparse.__len(matrix)
  return matrix.rows
end

function Sparse.__tostring(matrix)
  return ("sparse matrix, %d by %d, with %d entries"):format(core.sparse_shape(matrix))
end

local sparse = {}

---@param value any
---@return boolean
function sparse.is(value)
  return getmetatable(value) == Sparse
end

---A matrix of finite numbers, stored either way. In C, read it with `em_lua_matrix_field`.
sparse.matrix = types.new("a dense or sparse matrix", "em.Sparse|" .. types.matrix.annotation, function(value)
  if not sparse.is(value) then
    return types.matrix.convert(value)
  end
  return value.rows > 0 and value.cols > 0 and value or nil, "it is empty"
end)

local side = types.integer_in(1, 0x7fffffff)
local entry_list = types.array_of("vector", { empty = true })

schema.define {
  name = "em.sparse",
  summary = "A sparse matrix from its entries, or from a dense matrix. Entries given for one place are added up.",
  options = {
    { "rows", side, "the number of rows; the largest i if absent", optional = true },
    { "cols", side, "the number of columns; the largest j if absent", optional = true },
    { "i", entry_list, "each entry's row", optional = true },
    { "j", entry_list, "each entry's column", optional = true },
    { "v", entry_list, "each entry's value", optional = true },
    { "dense", types.matrix, "a matrix whose nonzeros to take, in place of all the above", optional = true },
  },
  returns = "a sparse matrix, accepted wherever a data or payoff matrix is",
  example = "print(em.sparse { rows = 2, cols = 3, i = { 1, 2 }, j = { 3, 1 }, v = { 0.5, -1 } })",
  run = function(o)
    if o.dense then
      if o.rows or o.cols or o.i or o.j or o.v then
        errors.fail "give dense alone, or i, j and v"
      end
      return core.sparse_from_dense(o.dense)
    elseif not (o.i and o.j and o.v) then
      errors.fail "give i, j and v (the row, column and value of each entry), or dense"
    end
    local function extent(positions)
      return #positions > 0 and side.convert(math.ceil(positions:max())) or 1
    end
    return core.sparse_assemble(o.rows or extent(o.i), o.cols or extent(o.j), o.i, o.j, o.v)
  end,
}

local EXAMPLE = "local A = em.sparse { dense = { { 0, 2 }, { 3, 0 } } }\n"

schema.define {
  name = "sparse:dot",
  self = Sparse,
  summary = "The product with a vector.",
  args = { { "x", types.vector, "one entry for each column" } },
  returns = "a vector",
  example = EXAMPLE .. "print(A:dot { 1, 10 })",
  run = core.matrix_apply,
}

schema.define {
  name = "sparse:transpose",
  self = Sparse,
  summary = "The matrix with rows and columns exchanged.",
  returns = "a sparse matrix",
  example = EXAMPLE .. "print(A:transpose():dense())",
  run = core.sparse_transpose,
}

schema.define {
  name = "sparse:dense",
  self = Sparse,
  summary = "The same matrix with every entry stored.",
  returns = "a matrix",
  example = EXAMPLE .. "print(A:dense())",
  run = core.sparse_to_dense,
}

schema.define {
  name = "sparse:entries",
  self = Sparse,
  summary = "The stored entries, row after row.",
  returns = "the vectors i, j and v",
  example = EXAMPLE .. "print(A:entries())",
  run = core.sparse_entries,
}

schema.define {
  name = "sparse:slice",
  self = Sparse,
  summary = "A copy of some consecutive rows.",
  args = { { "i", types.integer, "the first row" }, { "j", types.integer, "the last row" } },
  returns = "a sparse matrix",
  example = EXAMPLE .. "print(A:slice(2, 2):dense())",
  run = core.sparse_slice,
}

return sparse
