local em = require "ermine"
local support = require "support"
local near, raises, barycenter = support.near, support.raises, em.transport.barycenter

local function range(cost)
  cost = em.array(cost)
  return cost:max() - cost:min()
end

local function with(case, extra)
  local options = { measures = case.measures, cost = case.cost, weights = case.weights, reg = case.reg }
  for name, value in pairs(extra or {}) do
    options[name] = value
  end
  return options
end

-- The objective at x, by the solver for two measures.
local function objective(case, x)
  local total, cost = 0, case.cost
  for k = 1, #case.weights do
    local moved = em.transport.solve { a = x, b = case.measures[k], cost = cost, reg = case.reg }
    total = total + case.weights[k] * moved.value
  end
  return total
end

local function assert_brackets(result, value, label)
  local slack = 1e-11 * (1 + math.abs(value))
  assert.is_true(result.value - result.gap <= value + slack and value <= result.value + slack, label)
end

local function random_case(rng, count, rows, cols)
  local measures, weights = rng:uniform(count, cols) ^ 4, rng:uniform(count)
  measures = measures * em.gt(measures, 0.01)
  for k = 1, count do
    measures[k][rng:integer(1, cols)] = 0.5
  end
  return {
    measures = measures / measures:sum(2):reshape(count, 1),
    weights = weights / weights:sum(),
    cost = em.transport.cost { x = rng:uniform(rows, 2), y = rng:uniform(cols, 2) } - 0.2,
  }
end

local METHODS = { "auto", "ibp", "accelerated_ibp", "fast_ibp", "mirror_prox", "dual_extrapolation", "stochastic" }
local EXACT, ENTROPIC = support.reference "transport_barycenter", support.reference "transport_barycenter_entropic"
for _, case in ipairs(support.reference "transport_awkward") do
  ENTROPIC[#ENTROPIC + 1] = case.kind == "barycenter_entropic" and case or nil
end

describe("an exact barycenter", function()
  it("matches the linear programme, with the points in any order", support.at_every_level(function()
    for _, case in ipairs(EXACT) do
      local order = em.rng(1):permutation(#case.cost)
      for _, cost in ipairs { case.cost, em.array(case.cost):take(order) } do
        local result = barycenter(with(case, { cost = cost }))
        near(case.value, result.value, 1e-8 * range(cost), case.name)
        assert_brackets(result, case.value, case.name)
        assert_brackets(result, objective(with(case, { cost = cost }), result.x), case.name)
      end
    end
  end))

  it("is proved on lopsided problems, in any units", function()
    local rng = em.rng(2)
    for _ = 1, 40 do
      local case = random_case(rng, rng:integer(1, 6), rng:integer(1, 25), rng:integer(1, 25))
      local mass, unit = 10.0 ^ rng:integer(-3, 3), 10.0 ^ rng:integer(-8, 8)
      local result = barycenter(with(case, { measures = case.measures * mass, cost = case.cost * unit }))
      near(mass, result.x:sum(), 1e-12 * mass)
      near(objective(case, result.x / mass), result.value / (mass * unit), 2e-8)
    end
  end)

  it("shifts a measure halfway on a line", function()
    local measures = { { 1, 3, 0, 0, 0, 0 }, { 0, 0, 0, 0, 1, 3 } }
    local result = barycenter { measures = measures, grid = { em.linspace(0, 5, 6) } }
    assert.equal("line", result.method)
    near({ 0, 0, 1, 3, 0, 0 }, result.x, 1e-14)
    near(16, result.value, 1e-13)
  end)

  it("shares a tie evenly", function()
    local result = barycenter { measures = { { 1, 0, 0, 0 }, { 0, 0, 0, 1 } }, grid = { { 0.1, 0.2, 0.3, 0.4 } } }
    near({ 0, 0.5, 0.5, 0 }, result.x, 0)
  end)

  it("is bracketed on a grid too large for the interior point method", function()
    local a, b, axis = em.zeros(48, 48), em.zeros(48, 48), em.linspace(1, 48, 48)
    a[10][10], a[12][14], b[30][20], b[32][24] = 0.5, 0.5, 0.5, 0.5
    local result = barycenter { measures = { a, b }, grid = { axis, axis }, tol = 1e-4 }
    assert.equal("anderson_ibp", result.method)
    assert_brackets(result, 10 ^ 2 + 5 ^ 2)
  end)
end)

describe("an entropic barycenter", function()
  it("matches the reference", support.at_every_level(function()
    for _, case in ipairs(ENTROPIC) do
      local result = barycenter(with(case))
      near(case.value, result.value, 2e-8 * (range(case.cost) + case.reg), case.name)
      near(case.cost_of_plans, result.cost, 1e-6 * range(case.cost), case.name)
      near(case.barycenter, result.x, 1e-7, case.name)
      assert_brackets(result, case.value, case.name)
    end
  end))

  it("is the same by every kind of IBP", function()
    for _, method in ipairs { "ibp", "accelerated_ibp", "fast_ibp" } do
      for _, case in ipairs(ENTROPIC) do
        local result = barycenter(with(case, { method = method }))
        assert.equal(method, result.method)
        near(case.barycenter, result.x, 1e-6, method .. ", " .. case.name)
        near(1, result.x:sum(), 1e-14)
        assert_brackets(result, case.value, case.name)
      end
    end
  end)

  it("is the same on a grid as with its matrix, however small reg is", support.at_every_level(function()
    local rng = em.rng(3)
    for _, grid in ipairs { { { 0, 1, 3 }, { 5, 1, 2, 4 } }, { { 1, 2 }, { 0, 2, 3 }, { 7, 9 } } } do
      for _, reg in ipairs { 5, 0.1, 1e-3 } do
        local case = random_case(rng, 3, 12, 12)
        local dense = barycenter(with(case, { cost = em.transport.cost { grid = grid }, reg = reg }))
        local separable = barycenter { measures = case.measures, weights = case.weights, grid = grid, reg = reg }
        near(dense.x, separable.x, 1e-6)
        near(dense.cost, separable.cost, 1e-6)
      end
    end
  end))

  it("converges on sharp images with a blur of under a pixel", function()
    local z = em.linspace(0, 1, 36)
    local down, across = z:outer(em.ones(36)), em.ones(36):outer(z)
    local images = { em.lt(em.abs(down - across), 0.1), em.lt(down + across, 0.6), em.gt(down * across, 0.5) }
    for k, image in ipairs(images) do
      images[k] = image / image:sum()
    end
    local result = barycenter { measures = images, grid = { z, z }, reg = 2e-4 }
    assert.equal("anderson_ibp", result.method)
    local middle = (images[1] + images[2] + images[3]) / 3
    near((middle * down):sum(), result.x:dot(down:reshape()), 1e-3, "the centre of mass")
  end)

  it("converges down to a millionth of the range", function()
    local rng = em.rng(4)
    for trial = 1, 28 do
      local case = random_case(rng, rng:integer(1, 5), rng:integer(1, 20), rng:integer(1, 20))
      case.reg = 10 ^ -(trial % 7)
      local result = barycenter(case)
      near(objective(case, result.x), result.value, 4e-8)
      local raised = barycenter(with(case, { cost = case.cost + 1e5 }))
      near({ result.value, result.cost }, { raised.value - 1e5, raised.cost - 1e5 }, 1e-6)
    end
  end)
end)

describe("every method", function()
  it("brackets the unregularised value, converged or not", function()
    for _, method in ipairs(METHODS) do
      for _, case in ipairs(EXACT) do
        local result = barycenter(with(case, { method = method, tol = 0.04 }))
        assert.is_true(result.gap <= 0.04 * range(case.cost))
        assert_brackets(result, case.value, method .. ", " .. case.name)
        assert_brackets(result, objective(case, result.x), method .. ", " .. case.name)
        assert_brackets(barycenter(with(case, { method = method, max_iterations = 3 })), case.value, method)
      end
    end
  end)

  it("takes rectangular and constant costs, and zero weights", function()
    local case = random_case(em.rng(5), 3, 5, 8)
    case.weights = { 0.25, 0, 0.75 }
    local value = barycenter(case).value
    for _, method in ipairs(METHODS) do
      assert_brackets(barycenter(with(case, { method = method })), value, method)
      near(-2, barycenter(with(case, { method = method, cost = em.zeros(5, 8) - 2 })).value, 1e-15)
    end
  end)
end)

describe("forbidden moves of a barycenter", function()
  local axis = em.linspace(1, 9, 9)
  local squares = em.transport.cost { x = axis }
  local measures = { { 0.3, 0.3, 0.4, 0, 0, 0, 0, 0, 0 }, { 0, 0, 0, 0, 0.1, 0.2, 0.7, 0, 0 } }

  it("are avoided", function()
    for _, reg in ipairs { 0, 0.5 } do
      local case = { measures = measures, weights = { 0.9, 0.1 }, reg = reg }
      local mild = barycenter(with(case, { cost = em.where(em.gt(squares, 9), 2000, squares), tol = 1e-11 }))
      near(mild.value, barycenter(with(case, { cost = em.where(em.gt(squares, 9), 1e25, squares) })).value, 2e-7)
    end
  end)

  it("are paid for when there is no other way", function()
    local result = barycenter { measures = measures, cost = em.where(em.gt(squares, 1), 1e25, squares) }
    near(0.5e25 * 0.9, result.value, 1e18)
    local order = em.rng(1):permutation(9)
    local cost = em.where(em.gt(squares, 1), 1e25, squares):take(order)
    assert_brackets(barycenter { measures = measures, cost = cost, max_iterations = 2 }, 0.5e25 * 0.9)
  end)

  it("are paid for with reg too, which is then lost in rounding", function()
    local cost = em.where(em.gt(squares, 1), 1e25, squares)
    near(0.5e25 * 0.9, barycenter { measures = measures, cost = cost, reg = 0.5 }.value, 1e18)
  end)

  it("are avoided by every method, and need not leave other costs to differ", function()
    local case = { measures = measures, weights = { 0.9, 0.1 }, cost = em.where(em.gt(squares, 9), 1e25, squares) }
    local value = barycenter(case).value
    for _, method in ipairs(METHODS) do
      local result = barycenter(with(case, { method = method, tol = 0.2 }))
      assert.is_true(result.gap <= 0.2 * 9, method)
      assert_brackets(result, value, method)
      near(objective(case, result.x), result.value, 1e-12, method)
      assert.is_true(barycenter(with(case, { method = method, max_iterations = 2 })).value <= 9, method)
    end
    near(0, barycenter(with(case, { cost = 1e25 * em.gt(squares, 9) })).value, 1e-12)
  end)

  it("leave an x that needs none, however few points do and however light a measure is", function()
    local rng = em.rng(6)
    for trial = 1, 30 do
      local count, n = rng:integer(2, 4), rng:integer(4, 12)
      local allowed, hidden = em.gt(rng:uniform(n, n), 0.8), rng:uniform(n) ^ 2
      local case = { measures = em.zeros(count, n), weights = rng:uniform(count) + 0.1, reg = trial % 2 * 0.05 }
      for k = 1, count do
        for i = 1, n do
          local j = (i * k + trial) % n + 1
          allowed[i][j], case.measures[k][j] = 1, case.measures[k][j] + hidden[i] / hidden:sum()
        end
      end
      case.weights[1] = 10 ^ -(trial % 5)
      case.weights, case.cost = case.weights / case.weights:sum(), em.where(allowed, rng:uniform(n, n), 1e25)
      local result = barycenter(case)
      assert.is_true(result.value <= objective(case, hidden / hidden:sum()) + 2e-8)
      near(objective(case, result.x), result.value, 2e-8)
    end
  end)
end)

describe("bad input to em.transport.barycenter", function()
  it("is refused with the figures", function()
    local base = { measures = { { 0.5, 0.5 }, { 1, 0 } }, cost = { { 0, 1 }, { 1, 0 } } }
    for _, case in ipairs {
      { { measures = { { 0.5, 0.5 }, { 1, 1 } } }, "measure 1 sums to 1 and measure 2 to 2" },
      { { measures = { { 0.5, 0.5 }, { 2, -1 } } }, "measure 2 must not be negative; entry 2 is -1" },
      { { measures = { { 0.5, 0.5, 0 } } }, "3 entries, but cost has 2 columns" },
      { { measures = { em.eye(2), em.eye(3) } }, "entry 2 is a 3 by 3 matrix" },
      { { weights = { 1 } }, "weights has 1 entries" },
      { { weights = { 2, -1 } }, "weights must not be negative" },
      { { reg = 1, method = "mirror_prox" }, "leave out reg" },
      { { grid = { { 1, 2 } } }, "got cost and grid" },
    } do
      raises(function() barycenter(with(base, case[1])) end, "em.transport.barycenter", case[2])
    end
    local axis = em.linspace(0, 1, 128)
    raises(function() barycenter { measures = em.ones(2, 128 * 128), grid = { axis, axis } } end, "give reg")
    raises(function() barycenter { measures = em.ones(2, 1e5), grid = { em.linspace(0, 1, 1e5) } } end, "the limit")
  end)
end)
