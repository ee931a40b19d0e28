-- em.linalg: dense systems and factorisations.
local core = require "ermine.core"
local errors = require "ermine.errors"
local schema = require "ermine.schema"
local types = require "ermine.types"

local linalg = core.linalg

local square = types.new("a square matrix", types.matrix.annotation, function(value)
  local A, why = types.matrix.convert(value)
  if A and A.rows ~= A.cols then
    return nil, "got " .. errors.describe(A)
  end
  return A, why
end)

local symmetric = types.new("a symmetric matrix", types.matrix.annotation, function(value)
  local A, why = square.convert(value)
  local skew = A and linalg.asymmetry(A) or 0
  if not A or skew == 0 or skew <= 1e-8 * math.max(A:max(), -A:min()) then
    return A, why
  end
  local i, j = (A - A:transpose()):argmax()
  return nil, ("entry [%d][%d] is %.10g but [%d][%d] is %.10g"):format(i, j, A[i][j], j, i, A[j][i])
end)

---@param x em.Array
---@return em.Array
local function finite(x)
  return core.first_nonfinite(x) and errors.fail "the solution overflows float64" or x
end

---Calls a solver that takes and returns one right-hand side to a row.
---@param solver function
---@param A em.Array
---@param b em.Array
---@return em.Array x
---@return integer? rank
local function solve_with(solver, A, b)
  if b.rows ~= A.rows then
    errors.fail("b must have as many rows as A, %d; got %s", A.rows, errors.describe(b))
  end
  local x, rank = solver(A, b:transpose())
  return finite(core.array_kind(b) == "vector" and x:reshape() or x:transpose()), rank
end

local sides = { "b", types.array, "a vector, or a matrix with one right-hand side in each column" }

schema.define {
  name = "em.linalg.solve",
  summary = "Solves a square system by LU. A matrix that is singular to working precision is an error.",
  formula = "A x = b",
  args = { { "A", square, "the coefficients" }, sides },
  returns = "x, shaped like b",
  example = "print(em.linalg.solve({{2, 1}, {1, 3}}, {3, 5}))",
  run = function(A, b) return (solve_with(linalg.solve, A, b)) end,
}

schema.define {
  name = "em.linalg.inv",
  summary = "The inverse of a matrix. For a system, em.linalg.solve is faster and more accurate.",
  args = { { "A", square, "the matrix" } },
  returns = "a matrix",
  example = "print(em.linalg.inv{{2, 1}, {1, 3}})",
  run = function(A) return finite(linalg.invert(A)) end,
}

schema.define {
  name = "em.linalg.lstsq",
  summary = "Least squares by pivoted QR; the shortest solution when there are many.",
  formula = "minimise |A x - b|_2",
  args = { { "A", types.matrix, "the coefficients" }, sides },
  returns = "x, and the numerical rank of A",
  example = "print(em.linalg.lstsq({{1, 0}, {1, 1}, {1, 2}}, {1, 3, 5}))",
  run = function(A, b) return solve_with(linalg.lstsq, A, b) end,
}

schema.define {
  name = "em.linalg.cholesky",
  summary = "The lower triangular factor of a positive definite matrix.",
  formula = "A = L L^T",
  args = { { "A", symmetric, "the matrix" } },
  returns = "L",
  example = "print(em.linalg.cholesky{{4, 2}, {2, 10}})",
  run = function(A) return linalg.cholesky(A) or errors.fail "A is not positive definite" end,
}

schema.define {
  name = "em.linalg.eigh",
  summary = "Eigenvalues and eigenvectors of a symmetric matrix.",
  formula = "A = V diag(w) V^T",
  args = { { "A", symmetric, "the matrix" } },
  returns = "w, ascending, and V, with one unit eigenvector in each column",
  example = "print(em.linalg.eigh{{2, 1}, {1, 2}})",
  run = function(A)
    local values, vectors = linalg.eigh(A)
    return values, vectors:transpose()
  end,
}

schema.define {
  name = "em.linalg.svd",
  summary = "The thin singular value decomposition.",
  formula = "A = U diag(s) Vt",
  args = { { "A", types.matrix, "the matrix" } },
  returns = "U, s (descending) and Vt",
  example = "local _, s = em.linalg.svd{{3, 0}, {4, 5}}; print(s)",
  run = function(A)
    if A.rows <= A.cols then
      return linalg.svd(A)
    end
    local V, s, Ut = linalg.svd(A:transpose()) -- LAPACK is the faster on what it then sees
    return Ut:transpose(), s, V:transpose()
  end,
}
