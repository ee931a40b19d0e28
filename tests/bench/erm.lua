-- Regularised linear models to a relative accuracy of 1e-6, which ermine certifies and the peer is tuned to.
local em = require "ermine"

local ACCURACY = 1e-6

-- Columns j and k have correlation rho^|j - k|.
local function chain(rng, n, d, rho)
  local columns = rng:normal(d, n)
  for j = 2, d do
    columns[j] = rho * columns[j - 1] + math.sqrt(1 - rho ^ 2) * columns[j]
  end
  return columns:transpose()
end

-- Zipf word counts with tf-idf weights, in unit rows of about 75 entries. Words are scattered over the columns.
local function documents(rng, n, d)
  local rows = {}
  for i, length in ipairs(em.exp(4.27 + 0.5 * rng:normal(n))) do
    for _ = 1, math.max(length, 5) do
      rows[#rows + 1] = i
    end
  end
  local place = rng:permutation(d)
  local words = place:take(em.floor(10 * (1 + d / 10) ^ rng:uniform(#rows)) - 9)
  local i, j, counts = em.sparse { rows = n, cols = d, i = rows, j = words, v = em.ones(#rows) }:entries()
  local function with(v) return em.sparse { rows = n, cols = d, i = i, j = j, v = v } end
  local seen = with(em.ones(#i)):transpose():dot(em.ones(n))
  local v = (1 + em.log(counts)) * (1 + em.log((1 + n) / (1 + seen))):take(j)
  local common = em.gt(3001, place:argsort())
  return with(v / em.sqrt(with(v ^ 2):dot(em.ones(d))):take(i)), common
end

local CLASSIFIERS = { logistic = true, hinge = true, squared_hinge = true }

-- `shape` is n, d and then rho, or nothing for documents; `support` features matter.
local function make(shape, o)
  local n, d, rho = table.unpack(shape)
  local rng = em.rng(n + d)
  local X, matters
  if rho then
    X, matters = chain(rng, n, d, rho), em.gt((shape.support or d) + 1, rng:permutation(d))
  else
    X, matters = documents(rng, n, d)
  end
  if shape.dummies then -- two columns that add up to the intercept's
    local columns = X:transpose()
    columns[1] = em.gt(columns[1], 0)
    columns[2] = 1 - columns[1]
    X = columns:transpose()
  end
  local z = X:dot(matters * rng:normal(d))
  z = (z - z:median()) / z:std()
  if CLASSIFIERS[o.loss] then
    local chance = rng:uniform(n)
    return X, 2 * em.gt(rho and 3 * z + 0.5 or 5 * z, em.log(chance / (1 - chance))) - 1
  end
  return X, z + rng:normal(n) / 3
end

local function case(name, shape, o, solvers, target)
  local function solve(X, y, tol)
    return em.erm.solve {
      X = X, y = y, loss = o.loss, l1 = o.l1, l2 = o.l2, intercept = o.intercept, tau = o.tau, tol = tol,
    }
  end
  return {
    name = name,
    task = "fit",
    target = target,
    inputs = function()
      local X, y = make(shape, o)
      local inputs = { y = y, problem = o, solvers = solvers, enough = solve(X, y, 1e-9).value * (1 + ACCURACY) }
      inputs.X = X.nnz and { shape[1], shape[2], X:entries() } or X
      return setmetatable(inputs, { __index = { matrix = X } })
    end,
    run = function(inputs) return solve(inputs.matrix, inputs.y, ACCURACY).value end,
    tolerance = 1.01 * ACCURACY,
  }
end

local function path(name, shape)
  local function solve(inputs) return em.erm.path { X = inputs.X, y = inputs.y, l1 = inputs.l1, tol = ACCURACY } end
  return {
    name = name,
    task = "path",
    inputs = function()
      local inputs = {}
      inputs.X, inputs.y = make(shape, {})
      local exact = em.erm.path { X = inputs.X, y = inputs.y, tol = 1e-9 }
      inputs.l1, inputs.enough = exact.l1, exact.table.value * (1 + ACCURACY)
      return inputs
    end,
    run = function(inputs) return solve(inputs).table.value end,
    tolerance = 1.01 * ACCURACY,
  }
end

local TEXT, NEWTON, DUAL = { 20000, 50000 }, { "newton-cholesky", "lbfgs" }, { "liblinear-dual" }

return {
  case("logistic_small", { 500, 30, 0.5 }, { loss = "logistic", l2 = 2e-3, intercept = true }, NEWTON, 5),
  case("logistic_tall", { 100000, 100, 0.9 }, { loss = "logistic", l2 = 1e-5, intercept = true }, NEWTON, 8),
  case("lasso_wide", { 500, 5000, 0.8, support = 50 }, { loss = "squared", l1 = 0.01 }, { "cyclic" }, 4),
  case("ridge", { 20000, 500, 0.9 }, { loss = "squared", l2 = 1e-3, intercept = true }, { "cholesky" }),
  case("logistic_sparse", TEXT, { loss = "logistic", l2 = 1e-5 }, DUAL),
  case("hinge_sparse", TEXT, { loss = "hinge", l2 = 5e-5 }, DUAL),

  case("logistic_medium", { 5000, 300, 0.7 }, { loss = "logistic", l2 = 1e-3, intercept = true }, NEWTON),
  case("logistic_wide", { 500, 5000, 0.7 }, { loss = "logistic", l2 = 1e-2 }, { "lbfgs", "liblinear-dual" }),
  case("logistic_sparse_intercept", TEXT, { loss = "logistic", l2 = 1e-5, intercept = true }, { "lbfgs", "newton-cg" }),
  case("logistic_l1", { 5000, 300, 0.7, support = 30 }, { loss = "logistic", l1 = 3e-3 }, { "liblinear" }),
  case("logistic_l1_sparse", TEXT, { loss = "logistic", l1 = 5e-5 }, { "liblinear" }),
  case("hinge_dense", { 10000, 50, 0.5 }, { loss = "hinge", l2 = 1e-3 }, DUAL),
  case("squared_hinge_dense", { 20000, 100, 0.7 }, { loss = "squared_hinge", l2 = 1e-3 }, { "liblinear" }),
  case("squared_hinge_sparse", TEXT, { loss = "squared_hinge", l2 = 5e-5 }, { "liblinear-dual", "liblinear" }),
  case("least_squares", { 20000, 100, 0.9 }, { loss = "squared", intercept = true }, { "cholesky" }),
  case("collinear", { 20000, 100, 0.5, dummies = true }, { loss = "squared", intercept = true }, { "lstsq" }),
  case("ridge_wide", { 500, 5000, 0.8 }, { loss = "squared", l2 = 0.1 }, { "cholesky", "sparse_cg" }),
  case("ridge_sparse", TEXT, { loss = "squared", l2 = 5e-5, intercept = true }, { "sparse_cg", "lsqr" }),
  case("lasso_tall", { 20000, 200, 0.8, support = 30 }, { loss = "squared", l1 = 3e-3 }, { "cyclic", "gram" }),
  case("lasso_sparse", TEXT, { loss = "squared", l1 = 1e-4 }, { "cyclic" }),
  case("elastic_net", { 1000, 3000, 0.8, support = 100 }, { loss = "squared", l1 = 5e-3, l2 = 0.05 }, { "cyclic" }),
  case("quantile", { 3000, 20, 0.5 }, { loss = "quantile", tau = 0.8, intercept = true }, { "highs-ipm" }),
  path("lasso_path", { 300, 3000, 0.8, support = 30 }),
  path("lasso_path_tall", { 5000, 100, 0.8, support = 30 }),
}
