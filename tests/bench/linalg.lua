-- Products and factorisations, dense and sparse.
local em = require "ermine"

local square = {
  sizes = { 7, 61, 601 },
  data = function(rng, n)
    local A = rng:normal(n, n)
    return { A = A, S = A:dot(A:transpose()) + em.eye(n), b = rng:normal(n) }
  end,
  { "matmul", "A:dot(S)", "A @ S" },
  { "solve", "em.linalg.solve(A, b)", "np.linalg.solve(A, b)" },
  { "inv", "em.linalg.inv(A)", "np.linalg.inv(A)", "scipy: scipy.linalg.inv(A)" },
  { "cholesky", "em.linalg.cholesky(S)", "np.linalg.cholesky(S)", "scipy: scipy.linalg.cholesky(S).T" },
  { "eigh", "em.linalg.eigh(S)", "np.linalg.eigh(S)[0]" },
}

local rectangular = {
  sizes = { { 11, 7 }, { 503, 31 }, { 5003, 101 }, { 53, 2003 } },
  data = function(rng, n, m) return { A = rng:normal(n, m), x = rng:normal(m), b = rng:normal(n) } end,
  { "matvec", "A:dot(x)", "A.dot(x)" },
  { "vecmat", "b:dot(A)", "b.dot(A)" },
  {
    "lstsq",
    "em.linalg.lstsq(A, b)",
    "np.linalg.lstsq(A, b)[0]",
    "scipy: scipy.linalg.lstsq(A, b, lapack_driver='gelsy')[0]",
  },
  { "svd", "select(2, em.linalg.svd(A))", "np.linalg.svd(A, full_matrices=False)[1]" },
}

-- n entries in a matrix of m by 3 m.
local sparse = {
  sizes = { { 101, 23 }, { 50021, 401 }, { 500009, 50021 } },
  data = function(rng, n, m)
    return { i = rng:integer(1, m, n), j = rng:integer(1, 3 * m, n), v = rng:normal(n), x = rng:normal(3 * m) }
  end,
  lua = [[
    function make() return em.sparse { i = i, j = j, v = v, rows = m, cols = 3 * m } end
    A = make()
    D = m < 1000 and A:dense()]],
  python = [[
i, j = i.astype(np.int32) - 1, j.astype(np.int32) - 1
make = lambda: scipy.sparse.csr_array((v, (i, j)), (m, 3 * m))
A = make()
D = m < 1000 and A.toarray()]],
  { "sparse", "make().nnz", "scipy: make().nnz" },
  { "sparse_dot", "A:dot(x)", "scipy: A @ x" },
  { "sparse_transpose", "A:transpose().nnz", "scipy: A.T.tocsr().nnz" },
  { "sparse_slice", "A:slice(2, m).nnz", "scipy: A[1:].nnz" },
  { "sparse_entries", "select(3, A:entries())", "scipy: A.tocoo().data" },
  { "sparse_to_dense", "A:dense()", "scipy: A.toarray()", sizes = { { 101, 23 }, { 50021, 401 } } },
  {
    "sparse_from_dense",
    "em.sparse { dense = D }.nnz",
    "scipy: scipy.sparse.csr_array(D).nnz",
    sizes = { { 101, 23 }, { 50021, 401 } },
  },
}

return require "bench.lib.side_by_side" { square, rectangular, sparse }
