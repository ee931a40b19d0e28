local em = require "ermine"
local support = require "support"
local near, raises = support.near, support.raises

-- Checks a vector, and the same vector as a row among others, which takes the bundle kernels.
local function both_layouts(apply, input, expected, tolerance, label)
  near(expected, apply(input), tolerance, label)
  near(expected, apply({ em.zeros(#input):totable(), input })[2], tolerance, label .. " as a row")
end

local function rising(d)
  return em.linspace(1, 2, d)
end

describe("sets", function()
  it("match the reference projections", support.at_every_level(function()
    for _, c in ipairs(support.reference "sets_projection") do
      local ball = em.ball { p = c.p, radius = c.radius }
      both_layouts(function(y) return ball:project(y) end, c.y, c.x, 1e-12 * c.radius, c.tag .. " " .. c.p)
    end
    for _, c in ipairs(support.reference "sets_simplex") do
      local simplex = em.simplex { radius = c.radius }
      both_layouts(function(y) return simplex:project(y) end, c.y, c.x, 1e-12 * c.radius, "simplex")
    end
  end))

  it("match the reference norms and linear oracles", support.at_every_level(function()
    for _, c in ipairs(support.reference "sets_norm_lmo") do
      local ball = em.ball { p = c.p, radius = c.radius }
      near(c.norm, ball:norm(c.g), 1e-13 * c.norm)
      near(c.dual_norm, ball:dual_norm(c.g), 1e-13 * c.dual_norm)
      both_layouts(function(g) return ball:lmo(g) end, c.g, c.lmo, 1e-10 * c.radius, "lmo " .. c.p)
    end
  end))

  it("match the reference mirror maps", support.at_every_level(function()
    for _, c in ipairs(support.reference "sets_mirror") do
      local ball = em.ball { p = c.p, radius = c.radius }
      local function map(theta) return ball:mirror_map(theta, { prox = c.prox }) end
      both_layouts(map, c.theta, c.x, 1e-10 * c.radius, c.prox .. " " .. c.p)
    end
  end))

  it("project to a boundary point whose normal is the residual", support.at_every_level(function()
    local rng = em.rng(1)
    for _, p in ipairs { 1, 1.01, 1.1, 1.5, 1.9, 2, 2.5, 3, 4, 30, 500, math.huge } do
      local ball = em.ball { p = p, radius = 3 }
      for _, d in ipairs { 1, 2, 5, 37 } do
        for _, ratio in ipairs { 1.001, 2, 1e3, 1e40 } do
          local y = rng:normal(d)
          y = y * (3 * ratio / ball:norm(y))
          local x = ball:project(y)
          near(3, ball:norm(x), 1e-11, "norm at p = " .. p)
          near(3, (y - x):dot(x) / ball:dual_norm(y - x), 1e-8, "alignment at p = " .. p)
        end
      end
    end
  end))

  local geometries = {
    { em.ball { p = 1, radius = 2 }, "entropy" }, { em.simplex { radius = 2 }, "entropy" },
    { em.ball { p = 1 }, "power" }, { em.ball { p = 1.05 }, "power" }, { em.ball { p = 3 }, "power" },
    { em.ball { p = 4, radius = 2 }, "power" }, { em.ball { p = 1.5, radius = 2 }, "pnorm" },
    { em.ball { p = 1.7 }, "pnorm" }, { em.simplex(), "euclid" }, { em.box { lower = -1, upper = 2 }, "euclid" },
    { em.product { em.ball(), em.simplex(), sizes = { 2, 3 } }, "entropy" },
  }
  for _, p in ipairs { 1, 1.5, 1.8, 2, 3, 5, math.huge } do
    geometries[#geometries + 1] = { em.ball { p = p }, "euclid" }
  end

  it("step as the prox function's gradient and mirror map say", support.at_every_level(function()
    local rng = em.rng(2)
    for _, case in ipairs(geometries) do
      local set, o = case[1], { prox = case[2] }
      local label = ("%s with %s"):format(set, o.prox)
      local x, g = set:mirror_map(rng:normal(5) * 0.1, o), rng:normal(5)
      local theta = set:prox_gradient(x, o)
      near(x, set:mirror_map(theta, o), 1e-12, label)
      near(set:mirror_map(theta - 0.7 * g, o), set:mirror_step(x, g, 0.7, o), 1e-12, label)
      local across = set:mirror_map(g, o) - x
      local rise = set:prox_value(x + 1e-8 * across, o) - set:prox_value(x, o)
      near(theta:dot(across), rise / 1e-8, 1e-4, label)
    end
  end))

  it("give a row the same bits whatever its neighbours", support.at_every_level(function()
    local rng = em.rng(3)
    for _, case in ipairs(geometries) do
      local set, o = case[1], { prox = case[2] }
      local rows = {}
      for i, size in ipairs { 0, 1e-250, 0.01, 1, 3, 1e3, 1e40, 1e250 } do
        rows[i] = (rng:normal(5) * size):totable()
      end
      local together = set:mirror_map(rows, o)
      for i, row in ipairs(rows) do
        near(set:mirror_map({ row, row }, o)[1], together[i], 0, ("%s with %s"):format(set, o.prox))
        assert.is_true(set:contains(together[i]))
      end
    end
  end))

  it("know kappa and the default prox", function()
    for p, kappa in pairs { [1] = 5.298, [1.001] = 20.29, [1.1] = 5, [1.5] = 1, [2] = 0.5 } do
      near(kappa, em.ball { p = p }:kappa(100), 5e-3)
    end
    near(math.log(7), em.simplex():kappa(7), 1e-15)
  end)

  it("handle boxes, products and outlines", function()
    local box = em.box { lower = 0, upper = { 1, 2 } }
    near({ 1, 0 }, box:project { 3, -4 }, 0)
    near({ 0, 2 }, box:lmo { 3, -4 }, 0)
    near({ 0, 1, 1, 0, 0 }, box:outline().x, 0)
    near({ 1, 0, -1, 0, 1 }, em.box { lower = -1, upper = 1 }:project { 2, 0, -2, 0, 2 }, 0)
    local product = em.product { em.ball(), em.simplex(), sizes = { 2, 3 } }
    near({ 0.6, 0.8, 0.5, 0.5, 0 }, product:project { 3, 4, 1, 1, 0 }, 1e-15)
    near({ -0.6, -0.8, 0, 0, 1 }, product:lmo { 3, 4, 1, 1, 0 }, 1e-15)
    assert.is_false(product:contains(rising(5)))
  end)

  it("contain the rows that projection hardly moves", function()
    for _, set in ipairs { em.ball { p = 1 }, em.ball { p = 3 }, em.simplex(), em.box { lower = -1, upper = 1 } } do
      local rng = em.rng(1)
      local X = set:project(5 * rng:normal(300, 9)) + rng:normal(300, 9) * em.geomspace(1e-6, 0.1, 300):reshape(300, 1)
      local moves, inside = em.abs(X - set:project(X)):max(2), 0
      for row, answer in ipairs(set:contains(X, { tol = 1e-3 })) do
        assert.equal(moves[row] <= 1e-3, answer)
        inside = inside + (answer and 1 or 0)
      end
      assert(inside > 50 and inside < 250)
    end
  end)

  it("name the cause of bad input", function()
    raises(function() em.ball { p = 0.5 } end, "em.ball", "p must be at least 1")
    raises(function() em.ball():project { 1, 0 / 0 } end, "set:project", "NaN")
    raises(function() em.box { lower = 2, upper = 1 } end, "empty")
    raises(function() em.box { lower = { 0, 0 } }:project { 1 } end, "dimension 2")
    raises(function() em.box():lmo { 1 } end, "unbounded")
    raises(function() em.ball():mirror_map({ 1 }, { prox = "entropy" }) end, "needs a simplex")
    raises(function() em.simplex():mirror_step({ 1, 1 }, { 1, 0 }, 1) end, "outside the set")
  end)
end)
