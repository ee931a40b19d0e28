-- Conjugates, the three forms, and regularisation paths.
local em = require "ermine"
local erm = require "erm_support"
local support = require "support"

local near, with = support.near, erm.with

describe("em.erm.loss", function()
  local grid = em.linspace(-12, 12, 24001)
  for _, o in ipairs {
    { loss = "squared", y = 0.7 }, { loss = "huber", delta = 0.4, y = -2 }, { loss = "absolute", y = 0.5 },
    { loss = "quantile", tau = 0.2, y = 1 }, { loss = "hinge", y = -1 }, { loss = "squared_hinge", y = 1 },
    { loss = "smoothed_hinge", gamma = 0.3, y = 1 }, { loss = "logistic", y = -1 },
  } do
    it("agrees with a search on a grid: " .. o.loss, function()
      local f, values = em.erm.loss(o), erm.losses(o, grid, o.y)
      near(0, (f:value(grid) - values):norm(math.huge), 1e-13)
      for _, z in ipairs { -2.1, 0.13, 0.9, 3 } do
        local u = 0.9 * f:slope(z)
        near((erm.losses(o, z + 1e-6, o.y) - erm.losses(o, z - 1e-6, o.y)) / 2e-6, f:slope(z), 1e-8)
        near((u * grid - values):max(), f:conjugate(u), 1e-6)
        near(grid[(0.8 * values + (grid - z) ^ 2 / 2):argmin()], f:prox(z, 0.8), 1e-3)
      end
      assert.is_true(f.high == math.huge or f:conjugate(f.high + 0.01) == math.huge)
    end)
  end
end)

describe("em.erm.problem", function()
  it("puts the saddle form between the dual and the primal, and all three meet at the optimum", function()
    for seed, loss in ipairs(erm.LOSSES) do
      local o = with(erm.data(seed, 40, 4, loss), { l1 = 0.02, l2 = 0.1, weights = em.rng(seed):uniform(40) })
      local P, fit, x = em.erm.problem(o), em.erm.solve(o), em.rng(seed):normal(4)
      local u = P:slopes(-x)
      near(erm.objective(o, x, 0), P:primal(x), 1e-13)
      near(P:primal(x), P:saddle(x, P:slopes(x)), 1e-12)
      assert.is_true(P:dual(u) < P:saddle(x, u) and P:saddle(x, u) < P:primal(x))
      near(fit.value, P:saddle(fit.x, fit.dual), 1e-8)
    end
  end)

  it("has the penalty's conjugate in closed form, and infinities outside the domains", function()
    local data, v = { X = em.eye(2), y = { 1, 2 }, l1 = 1 }, { 4, -5 }
    local in_ball = em.erm.problem(with(data, { domain = em.ball { p = 1, radius = 2 } }))
    near(25 / 4, em.erm.problem(with(data, { l2 = 2 })):penalty_conjugate(v), 1e-14)
    near(8, in_ball:penalty_conjugate(v), 1e-14)
    assert.same({ 2, math.huge }, { in_ball:penalty { 1, -1 }, in_ball:primal(v) })
    local lasso = em.erm.problem(data)
    assert.same({ 0, math.huge }, { lasso:penalty_conjugate { 1, 0 }, lasso:penalty_conjugate(v) })
    assert.equal(-math.huge, em.erm.problem(with(data, { intercept = true })):dual { 0.1, 0.1 })
  end)
end)

describe("em.erm.path", function()
  it("is soft thresholding on an orthogonal design", function()
    local y = em.array { 4, -2, 1, 0.5 }
    local path = em.erm.path { X = 2 * em.eye(4), y = y, count = 7, ratio = 0.05 }
    near(em.geomspace(2, 0.1, 7), path.l1, 1e-9)
    for k, l1 in ipairs(path.l1) do
      near(y / em.abs(y) * em.max(em.abs(y) / 2 - l1, 0), path.x[k], 1e-9)
    end
  end)

  it("starts where x leaves zero, and matches fits from scratch", function()
    for seed, case in ipairs {
      { 40, 300, "squared" }, { 900, 12, "squared" }, { 900, 12, "squared", 0.5 }, { 80, 9, "logistic" },
      { 50, 6, "absolute" },
    } do
      local o = with(erm.data(seed, table.unpack(case)), { intercept = seed ~= 3 })
      o.weights = em.rng(seed):uniform(case[1])
      local path = em.erm.path(with(o, { count = 8, ratio = 0.05 }))
      assert.is_true(path.table.nonzeros[1] == 0 and path.table.nonzeros[2] > 0, case[3])
      for k, fit in ipairs(path) do
        o.l1 = path.l1[k]
        near(em.erm.solve(o).value, fit.value, 2e-8, case[3])
        near(erm.objective(o, path.x[k], path.intercept[k]), fit.value, 1e-11, case[3])
        near(fit.value, em.erm.problem(o):dual(fit.dual), 2e-8, case[3])
      end
    end
  end)

  it("follows a list of l2", function()
    local path = em.erm.path { X = { { 1 } }, y = { 6 }, l2 = { 2, 1, 0.5 } }
    near({ 2, 3, 4 }, path.x:col(1), 1e-12)
    local uneven = { X = { { 1 } }, y = { 6 }, l1 = { 1, 2 }, l2 = { 1 } }
    support.raises(function() em.erm.path(uneven) end, "l1 has 2 entries")
  end)
end)
