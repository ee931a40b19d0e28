-- Making, combining, summarising and ordering arrays.
local em = require "ermine"

local vectors = {
  sizes = { 37, 10007, 100003 },
  data = function(rng, n)
    local x = rng:normal(n)
    return { x = x, y = rng:normal(n), u = rng:uniform(n), mask = em.gt(x, 0), at = rng:integer(1, n, n) }
  end,
  lua = "list, sorted, ties = x:totable(), x:sort(), em.floor(3 * x)",
  python = "list, sorted, ties, mask, at = x.tolist(), np.sort(x), np.floor(3 * x), mask > 0, at.astype(int) - 1",
  { "array", "em.array(list)", "np.array(list)" },
  { "totable", "x:totable()", "x.tolist()" },
  { "zeros", "em.zeros(n)", "np.zeros(n)" },
  { "ones", "em.ones(n)", "np.ones(n)" },
  { "linspace", "em.linspace(0, 1, n)", "np.linspace(0, 1, n)" },
  { "geomspace", "em.geomspace(1, 9, n)", "np.geomspace(1, 9, n)" },
  { "copy", "x:copy()", "x.copy()" },
  { "concat", "em.concat { x, y }", "np.concatenate([x, y])" },
  { "take", "x:take(at)", "x.take(at)" },
  { "find", "mask:find()", "np.flatnonzero(mask) + 1" },
  { "add", "x + y", "x + y" },
  { "scale", "2 * x", "2 * x" },
  { "divide", "x / y", "x / y" },
  { "power", "u ^ 1.7", "u ** 1.7" },
  { "max_of_two", "em.max(x, y)", "np.maximum(x, y)" },
  { "gt", "em.gt(x, y)", "x > y" },
  { "where", "em.where(mask, x, y)", "np.where(mask, x, y)" },
  { "clip", "em.clip(x, -1, 1)", "x.clip(-1, 1)" },
  { "sigmoid", "em.sigmoid(x)", "scipy: scipy.special.expit(x)", "1 / (1 + np.exp(-x))" },
  { "softplus", "em.softplus(x)", "np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))" },
  { "sgd_step", "x - 0.01 * (y:dot(x) - 1) * y", "x - 0.01 * (y.dot(x) - 1) * y" },
  {
    "adam_step",
    "x - 0.01 * y / (em.sqrt(0.9 * x ^ 2 + 0.1 * y ^ 2) + 1e-8)",
    "x - 0.01 * y / (np.sqrt(0.9 * x**2 + 0.1 * y**2) + 1e-8)",
  },
  { "std", "x:std()", "x.std(ddof=1)" },
  { "argmax", "x:argmax()", "x.argmax() + 1" },
  { "norm_2", "x:norm()", "np.linalg.norm(x)" },
  { "norm_1.5", "x:norm(1.5)", "np.linalg.norm(x, 1.5)" },
  { "dot", "x:dot(y)", "x.dot(y)" },
  { "sort_ties", "ties:sort()", "np.sort(ties)" },
  { "sort_sorted", "sorted:sort()", "np.sort(sorted)" },
  { "sort", "x:sort()", "np.sort(x)", sizes = { 37, 10007, 100003, 1000003 } },
  { "argsort", "x:argsort()", "x.argsort() + 1" },
  { "median", "x:median()", "np.median(x)" },
  { "quantiles", "x:quantile { 0.1, 0.9 }", "np.quantile(x, [0.1, 0.9])" },
}
for name in ("abs sign floor square exp expm1 sin cos tanh isfinite"):gmatch "%w+" do
  table.insert(vectors, { name, ("em.%s(x)"):format(name), ("np.%s(x)"):format(name) })
end
for name in ("sqrt log log1p"):gmatch "%w+" do
  table.insert(vectors, { name, ("em.%s(u)"):format(name), ("np.%s(u)"):format(name) })
end
for name in ("sum max cumsum"):gmatch "%w+" do
  table.insert(vectors, { name, ("x:%s()"):format(name), ("x.%s()"):format(name) })
end

local matrices = {
  sizes = { { 11, 7 }, { 20011, 3 }, { 2003, 51 }, { 1009, 1013 } },
  data = function(rng, n, m)
    return { A = rng:normal(n, m), x = rng:normal(m), y = rng:normal(n), at = rng:permutation(n) }
  end,
  python = "at = at.astype(int) - 1",
  { "transpose", "A:transpose()", "A.T.copy()" },
  { "col", "A:col(2)", "A[:, 1].copy()" },
  { "slice", "A:slice(2)", "A[1:].copy()" },
  { "take_rows", "A:take(at)", "A.take(at, 0)" },
  { "vstack", "em.vstack { A, x }", "np.vstack([A, x])" },
  { "hstack", "em.hstack { A, y }", "np.column_stack([A, y])" },
  { "outer", "y:outer(x)", "np.outer(y, x)" },
  { "diag", "em.diag(x)", "np.diag(x)" },
  { "subtract_row", "A - x", "A - x" },
  { "sum_columns", "A:sum(1)", "A.sum(0)" },
  { "sum_rows", "A:sum(2)", "A.sum(1)" },
  { "std_columns", "A:std(1)", "A.std(0, ddof=1)" },
  { "argmax_columns", "A:argmax(1)", "A.argmax(0) + 1" },
  { "argmax_rows", "A:argmax(2)", "A.argmax(1) + 1" },
  { "norm_rows", "A:norm(2, 2)", "np.linalg.norm(A, axis=1)" },
  { "cumsum_columns", "A:cumsum()", "A.cumsum(0)" },
}

local draws = {
  sizes = vectors.sizes,
  lua = "rng = em.rng(1)",
  python = "rng = np.random.Generator(np.random.SFC64(1))",
}
for _, law in ipairs {
  { "uniform(n)", "rng.random(n)" },
  { "normal(n)", "rng.standard_normal(n)" },
  { "exponential(n)", "rng.standard_exponential(n)" },
  { "laplace(n)", "rng.laplace(size=n)" },
  { "student(3, n)", "rng.standard_t(3, n)" },
  { "rademacher(n)", "2.0 * rng.integers(0, 2, n, bool) - 1" },
  { "bernoulli(0.3, n)", "rng.random(n) < 0.3" },
  { "integer(1, 1000, n)", "rng.integers(1, 1001, n)" },
  { "permutation(n)", "rng.permutation(n)" },
  { "sphere(n)", "(x := rng.standard_normal(n)) / np.linalg.norm(x)" },
} do
  table.insert(draws, { "rng_" .. law[1]:match "%a+", "rng:" .. law[1], law[2], unlike = true })
end

return require "bench.lib.side_by_side" { vectors, matrices, draws }
