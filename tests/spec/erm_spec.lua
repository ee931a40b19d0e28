-- em.erm.solve with method = "auto".
local em = require "ermine"
local erm = require "erm_support"
local support = require "support"

local near, with, solve = support.near, erm.with, em.erm.solve

-- The reported value is the objective at a feasible x, and the reported dual point proves the gap.
local function assert_proved(o, fit, label)
  assert.is_true(fit.converged, label)
  near(erm.objective(o, fit.x, fit.intercept), fit.value, 1e-11 * fit.value + 1e-15, label .. " value")
  near(0, fit.value - em.erm.problem(o):dual(fit.dual), 1.01e-8 * fit.value + 1e-12, label .. " gap")
  assert.is_true(not o.domain or fit.x:norm(o.domain.p) <= o.domain.radius * (1 + 1e-12), label)
end

describe("em.erm.solve", function()
  it("reaches every reference optimum, dense and sparse", support.at_every_level(function()
    for _, case in ipairs(erm.cases("smooth", "nonsmooth", "sparse_wide", "weights", "ball", "awkward")) do
      for _, sparse in ipairs { false, true } do
        local o = erm.options(case, sparse)
        local fit = solve(o)
        assert_proved(o, fit, case.name)
        near(case.value, fit.value, 1e-7 * case.value + 1e-20, case.name)
        assert.is_true(fit.value - fit.gap <= case.value * (1 + 1e-14), case.name)
        if case.unique then
          near(case.x, solve(with(o, { tol = 1e-11 })).x, 1e-4, case.name .. " x")
        end
      end
    end
  end))

  it("reaches the optima over balls with no penalty", function()
    for _, data in ipairs(support.reference "stochastic_erm") do
      local loss = ({ square = "squared", abs = "absolute" })[data.loss] or data.loss
      for _, case in ipairs(data.cases) do
        for _, X in ipairs(case.mu == 0 and { data.A, em.sparse { dense = data.A } } or {}) do
          local ball = em.ball { p = case.p, radius = case.radius }
          local fit = solve { X = X, y = data.b, loss = loss, domain = ball }
          near(case.value, fit.value, 1e-7, loss)
        end
      end
    end
  end)

  it("keeps nine digits of each coefficient on Longley's data", support.at_every_level(function()
    local X, y = em.data("longley"):split "employed"
    local nist = support.reference "longley"
    for _, stored in ipairs { X, em.sparse { dense = X } } do
      local fit = solve { X = stored, y = y, intercept = true }
      near(em.ones(6), fit.x / nist.x, 1e-9)
      near(1, fit.intercept / nist.intercept, 1e-9)
    end
  end))

  it("proves its answer by each of its methods", support.at_every_level(function()
    local ball = em.ball { p = 1.5, radius = 0.5 }
    for seed, case in ipairs {
      { "newton", 300, 37, "logistic", { l2 = 1e-3 } },
      { "proximal_newton", 300, 21, "huber", { l1 = 0.02 } },
      { "subsampled_lbfgs", 5000, 9, "logistic", { l2 = 1e-3 } },
      { "preconditioned_lbfgs", 700, 200, "logistic", { l2 = 1e-3 } },
      { "lbfgs", 400, 900, "squared", { l2 = 0.5 } },
      { "row_space", 40, 300, "logistic", { l2 = 1e-4 } },
      { "newton_cg", 600, 1500, "squared_hinge", { l2 = 1e-4 }, 0.005 },
      { "dual_ascent", 600, 900, "logistic", { l2 = 0.03 }, 0.02 },
      { "dual_ascent", 600, 900, "hinge", { l2 = 0.1 }, 0.02 },
      { "dual_ascent", 600, 900, "hinge", { domain = em.ball { radius = 2 } }, 0.02 },
      { "dual_ascent", 600, 900, "logistic", { l1 = 1e-3, l2 = 1e-3, domain = em.ball { radius = 2 } }, 0.02 },
      { "working_set", 150, 900, "squared", { l1 = 0.05 } },
      { "working_set", 500, 900, "logistic", { l1 = 2e-3 }, 0.02 },
      { "working_set", 60, 6000, "hinge", { domain = em.ball { p = 1, radius = 2 } }, 0.05 },
      { "working_set", 30, 200, "absolute", { l1 = 0.1 } },
      { "coordinate_descent", 900, 200, "logistic", { l1 = 0.01, l2 = 0.01 } },
      { "merged_interior_point", 3000, 8, "quantile", { tau = 0.9 } },
      { "merged_interior_point", 3000, 8, "hinge", { l1 = 0.01, l2 = 1e-3 } },
      { "interior_point", 100, 10, "hinge", { domain = ball } },
      { "accelerated_gradient", 200, 50, "logistic", { domain = ball } },
      { "cholesky", 500, 33, "squared", {} },
    } do
      local method, n, d, loss, penalty, density = table.unpack(case)
      local o = with(erm.data(seed, n, d, loss, density), penalty)
      o.intercept, o.weights = true, em.rng(seed):uniform(n) + 0.5
      local fit = solve(o)
      assert_proved(o, fit, method)
      assert.equal(method, fit.method)
    end
  end))

  it("proves its answer on random problems", function()
    for seed = 1, 300 do
      local rng = em.rng(seed)
      local function pick(list) return list[rng:integer(1, #list)] end
      local d = pick { 1, 3, 17 }
      local o = erm.data(seed, pick { 90, 131 }, d, pick(erm.LOSSES), pick { false, 0.6 })
      o.l1, o.l2, o.intercept = pick { 0, 0, 0.1, 1e-3 }, pick { 0, 0, 1, 1e-4 }, pick { true, false }
      local ball = em.ball { p = pick { 1, 1.3, 2, 4, math.huge }, radius = pick { 0.2, 30 } }
      o.domain = pick { false, false, ball } or nil
      assert_proved(o, solve(o), "seed " .. seed)
    end
  end)

  it("does not mind the units or the origin of a column", function()
    local units = em.ones(120):outer { 1e-60, 1e-7, 1, 1e8, 1e60 }
    for _, loss in ipairs(erm.LOSSES) do
      local o = with(erm.data(1, 120, 5, loss), { intercept = true })
      local value = solve(o).value
      near(value, solve(with(o, { X = o.X * units })).value, 2e-8 * value, loss)
      near(value, solve(with(o, { X = o.X + 1e7 })).value, 1e-7 * value, loss)
      assert.is_true(solve(with(o, { X = o.X * units, l1 = 0.01, l2 = 0.01 })).converged)
    end
  end)

  it("certifies kinked losses on columns with large offsets and no intercept", function()
    for seed = 1, 60 do
      local n, d = table.unpack(({ { 30, 60 }, { 5, 20 }, { 100, 40 } })[seed % 3 + 1])
      local o = erm.data(seed, n, d, seed % 2 == 0 and "hinge" or "quantile")
      o.X = o.X + em.ones(n):outer(10 ^ (6 * em.rng(seed):uniform(d)))
      o.l1, o.l2 = seed % 4 < 2 and 0.01 or 0, seed % 5 < 3 and 1e-4 or 1e-8
      local fit = solve(o)
      assert.is_true(fit.gap <= 1e-8 * fit.value + 1e-9, seed)
      near(erm.objective(o, fit.x, 0), fit.value, 1e-9, "seed " .. seed)
    end
  end)

  it("certifies a slight ridge on wide data with large offsets", function()
    for seed = 1, 30 do
      local o = with(erm.data(seed, 30, 200, "squared"), { l2 = 1e-8 })
      o.X = o.X + em.ones(30):outer(10 ^ (6 * em.rng(seed):uniform(200)))
      local fit = solve(o)
      near(erm.objective(o, fit.x, 0), fit.value, 1e-6 * fit.value, "seed " .. seed)
    end
  end)

  it("matches the closed form for one huge row", function()
    for seed = 1, 20 do
      local a = 1e6 * em.rng(seed):normal(20)
      local fit = solve { X = { a }, y = { 1 }, loss = "absolute", l1 = 1e-4 }
      near(1e-4 / a:norm(math.huge), fit.value, 2e-13)
    end
  end)

  it("needs few more passes for an intercept beside short columns in a ball", function()
    local o = erm.data(6, 300, 900, "logistic", 0.02)
    o.X, o.domain = em.sparse { dense = o.X:dense() / 100 }, em.ball { p = 3, radius = 100 }
    assert.is_true(solve(with(o, { intercept = true })).passes < 3 * solve(o).passes)
  end)

  it("falls back from single precision when columns are out of its range or nearly equal", function()
    local o = erm.data(2, 200, 24, "logistic")
    local value, mixing = solve(o).value, em.ones(24, 24) + 1e-4 * em.eye(24)
    for _, X in ipairs { o.X * 1e-30, o.X * 1e30, o.X:dot(mixing) } do
      near(value, solve(with(o, { X = X })).value, 2e-8)
    end
  end)

  it("leaves empty columns of a sparse X at zero", function()
    local o = with(erm.data(5, 30, 3, "hinge", 0.7), { l2 = 0.01, domain = em.ball { p = 3, radius = 0.5 } })
    local i, j, v = o.X:entries()
    local wide = with(o, { X = em.sparse { rows = 30, cols = 400000, i = i, j = 100000 * j, v = v } })
    local fit = solve(with(wide, { start = em.ones(400000) }))
    assert_proved(wide, fit, "wide")
    near({ 100000, 200000, 300000 }, fit.x:find(), 0)
    near(solve(o).value, fit.value, 2e-8)
  end)

  it("treats a whole weight as a repeated row", function()
    for _, loss in ipairs(erm.LOSSES) do
      local o, rows = with(erm.data(3, 6, 2, loss), { l2 = 0.1 }), { 1, 1, 1, 3, 4, 5, 5, 6 }
      local weighted = solve(with(o, { weights = { 3, 0, 1, 1, 2, 1 } }))
      near(solve(with(o, { X = o.X:take(rows), y = o.y:take(rows) })).value, weighted.value, 2e-8, loss)
      assert.equal(0, weighted.dual[2])
    end
  end)

  it("returns a true gap at any budget, and a history that ends with it", function()
    for _, case in ipairs(erm.cases("smooth", "nonsmooth", "ball")) do
      local fit = solve(erm.options(case, false, { max_iterations = 2, history = true }))
      assert.is_true(fit.value - fit.gap <= case.value + 1e-14 and fit.value >= case.value - 1e-12, case.name)
      assert.equal(fit.gap, fit.history.gap[#fit.history])
      assert.equal(fit.converged, fit.gap <= 1e-8 * fit.value)
    end
  end)

  it("starts from an earlier result or a vector, and changes neither", function()
    local o = with(erm.data(4, 200, 10, "logistic"), { l2 = 1e-3, intercept = true })
    local cold = solve(o)
    local x = cold.x:copy()
    assert.is_true(solve(with(o, { start = cold })).iterations < cold.iterations)
    near(cold.value, solve(with(o, { start = 100 * x })).value, 1e-8)
    near(x, cold.x, 0)
  end)
end)

describe("awkward data", function()
  local cases = erm.cases "awkward"
  local function fit(name) return solve(erm.options(cases[name])) end

  it("fits a hinge in a small ball, with too many sparse columns to factor", function()
    local rng, n, d = em.rng(1), 4000, 6000
    local i, j = em.floor(n * rng:uniform(20 * n)) + 1, em.floor(d ^ rng:uniform(20 * n))
    local X = em.sparse { rows = n, cols = d, i = i, j = j, v = em.ones(20 * n) / 5 }
    local z = X:dot(rng:normal(d))
    local y = 2 * em.gt(z + z:std() * rng:normal(n), z:median() + z:std()) - 1
    local o = { X = X, y = y, loss = "hinge", intercept = true, domain = em.ball { p = 2, radius = 0.2 } }
    assert_proved(o, solve(with(o, { max_passes = 1000 })), "hinge")
  end)

  it("gives exact zeros", function()
    assert.equal(0, fit("zero_column").x[2])
    near({ 0, 0, 0 }, fit("above_l1_max").x, 0)
    near(cases.above_l1_max.b, fit("above_l1_max").intercept, 1e-12)
    near(cases.above_l1_max.l1_max, em.erm.problem(erm.options(cases.above_l1_max)):l1_max(), 1e-9)
  end)

  it("starts a path at exactly zero, with an intercept and a ball too", function()
    for seed = 1, 40 do
      local o = erm.data(seed, 30, 5, erm.LOSSES[seed % 8 + 1])
      o.l2, o.intercept, o.count, o.domain = 1, true, 2, em.ball { p = 3 }
      near(em.zeros(5), em.erm.path(o)[1].x, 0, "seed " .. seed)
    end
  end)

  it("gives the shortest interpolating x", function()
    near(cases.minimum_norm.x, fit("minimum_norm").x, 1e-12)
    near(cases.minimum_norm.b, fit("minimum_norm").intercept, 1e-12)
  end)

  it("gives the shortest x on dependent columns and on wide data", function()
    for seed, shape in ipairs { { 300, 8 }, { 12, 40 }, { 9, 9 }, { 300, 8, 1e-5 } } do
      local n, d, closeness = table.unpack(shape)
      local o = with(erm.data(seed, n, d, "squared"), { intercept = true, weights = em.rng(seed):uniform(n) + 0.5 })
      local columns = o.X:transpose()
      columns[2] = 1 - em.gt(columns[1], 0)
      columns[1], columns[4], columns[6] = 1 - columns[2], 30 * columns[3] - columns[5], em.zeros(n)
      columns[8] = closeness and columns[7] + closeness * columns[8] or columns[8]
      o.X = columns:transpose()
      local share, root = o.weights / o.weights:sum(), em.sqrt(o.weights)
      local centred = (o.X - em.ones(n):outer(columns:dot(share))) * root:outer(em.ones(d))
      local U, s, Vt = em.linalg.svd(centred)
      local x = Vt:transpose():dot(em.where(em.gt(s, 1e-10), U:transpose():dot(root * o.y) / s, 0))
      near(x, solve(o).x, 1e-8 * x:norm(), "case " .. seed)
    end
  end)

  it("is read from LIBSVM text", function()
    local folder <close> = support.scratch_folder()
    for _, case in ipairs { cases.long_qid, cases.index_zero } do
      assert(io.open(folder.path .. "/data", "w")):write(case.libsvm):close()
      local X, y = em.read.libsvm(folder.path .. "/data")
      near(case.X, X:dense(), 0)
      near(case.y, y, 0)
    end
  end)
end)

describe("a linear model", function()
  local X = { { -2 }, { -1 }, { 1 }, { 3 } }

  it("predicts from dense rows, sparse rows and one sample", function()
    local fit = solve { X = X, y = { -3, -1, 3, 7 }, intercept = true }
    near({ 21, 1 }, fit:predict { { 10 }, { 0 } }, 1e-12)
    near({ 21, 1 }, fit:predict(em.sparse { dense = { { 10 }, { 0 } } }), 1e-12)
    near(21, fit:predict { 10 }, 1e-12)
    assert.matches("converged", tostring(fit))
    support.raises(function() fit:predict { { 1, 2 } } end, "X has 2 columns, but the model has 1")
    support.raises(function() fit:classify(X) end, "does not classify")
  end)

  it("gives labels back as they came", function()
    local signs = solve { X = X, y = { -1, -1, 1, 1 }, loss = "logistic", l2 = 0.1 }
    for _, y in ipairs { { 0, 0, 1, 1 }, { 2, 2, 4, 4 }, { "no", "no", "yes", "yes" } } do
      local fit = solve { X = X, y = y, loss = "logistic", l2 = 0.1 }
      local labels = fit:classify(X)
      near(signs.x, fit.x, 0)
      assert.same(y, { labels[1], labels[2], labels[3], fit:classify { 3 } })
    end
    near(1 / (1 + math.exp(-3 * signs.x[1])), signs:probability(X)[4], 1e-15)
  end)
end)

describe("bad input", function()
  local good = { X = { { 1 }, { 2 }, { -1 } }, y = { 1, 1, -1 } }
  for _, case in ipairs {
    { { X = { { 1 }, { 0 / 0 }, { 3 } } }, "X must be", "[2][1] is NaN" },
    { { y = { 1, 2 } }, "y has 2 entries, but X has 3 rows" },
    { { y = { 1, 2, 3 }, loss = "hinge" }, "y[3] is a third" },
    { { y = { "a", "", "b" }, loss = "hinge" }, "y[2] is missing" },
    { { y = { "a", "b", "a" } }, "y holds text" },
    { { loss = "logistic" }, "separable" },
    { { loss = "logistic", method = "saga" }, "separable" },
    { { y = { 1, 1, 1 }, loss = "logistic", l2 = 1, intercept = true }, "single class" },
    { { weights = { 1, -1, 1 } }, "weights[2] is negative" },
    { { weights = { 0, 0, 0 } }, "all zero" },
    { { l1 = -1 }, "l1 must be" },
    { { loss = "logistc" }, "did you mean 'logistic'" },
    { { tau = 0.3 }, "tau is not a parameter of the squared loss" },
    { { domain = em.simplex() }, "must be an em.ball" },
    { { start = { 1, 2 } }, "start has 2 entries" },
    { { y = { 1e200, -1e200, 1e200 } }, "overflows" },
    { with(erm.data(1, 200, 20, "squared"), { method = "sgd", l2 = 0.01, tol = 1e-14 }), "sgd is too slow" },
  } do
    it("is refused: " .. case[2], function()
      support.raises(function() solve(with(good, case[1])) end, "em.erm.solve", table.unpack(case, 2))
    end)
  end
end)
