local em = require "ermine"
local support = require "support"
local near, raises, population = support.near, support.raises, em.transport.population

local normals = em.problems.barycenter()
local FLOOR = (8 / 63) ^ 2 / 12

local function streamed(method, step_scale)
  return function(oracle, n)
    return population { sample = function() return oracle:draw() end, grid = { normals.points }, n = n,
      method = method, step_scale = step_scale, validation = 0 }.x
  end
end

local function mean_error(method, n, trials)
  return em.trials { problem = normals, method = method, n = n, trials = trials, seed = 1 }:mean() + FLOOR
end

describe("em.problems.barycenter", function()
  it("has the risk and the gradients of its draws", support.at_every_level(function()
    local oracle, x = normals:oracle(em.rng(1)), em.exp(-(normals.points - 1) ^ 2)
    x = x / x:sum()
    local losses, xi = em.zeros(2000), nil
    for k = 1, #losses do
      xi = oracle:draw()
      losses[k] = oracle:loss_at(x, xi)
    end
    near(normals:risk(x), losses:mean(), 4 * (losses - losses:mean()):norm(2) / #losses)
    near(em.transport.solve { a = x, b = xi, x = normals.points }.value, losses[#losses], 1e-12)
    local along = 1e-7 * (normals.solution - x)
    near(oracle:loss_at(x + along, xi) - losses[#losses], oracle:gradient_at(x, xi):dot(along), 1e-11)
    near(normals:excess(x + along) - normals:excess(x), normals:risk_gradient(x):dot(along), 1e-11)
  end))

  it("scores a point mass by its closed form", function()
    near(0, normals:excess(normals.solution), 1e-14)
    near(normals.points[40] ^ 2 + 0.6 ^ 2, normals:excess(em.eye(64)[40]) + FLOOR, 1e-5)
  end)

  it("gives the sample average an excess of (Var m + Var s) / n", function()
    for _, n in ipairs { 10, 100 } do
      local expected = (1 / 3 + 0.4 ^ 2 / 12) / n
      near(expected + FLOOR, mean_error(em.offline.erm(), n, 200), 4 * math.sqrt(2 / 200) * expected)
    end
  end)

  it("refuses a grid on which the answer is not known", function()
    raises(function() em.problems.barycenter { narrowest = 0.01 } end, "too coarse", "raise d")
  end)
end)

describe("em.transport.population", function()
  it("takes the steps of the studies' mirror descent", function()
    for _, scale in ipairs { 1, 10 } do
      local own = em.run { problem = normals, method = streamed("mirror_descent", scale), n = 100, seed = 1 }
      local descent = em.online.mirror_descent { step_scale = scale }
      local built_in = em.run { problem = normals, method = descent, n = 100, seed = 1 }
      near(built_in.x, own.x, 1e-6)
    end
  end)

  it("has the errors of an independent implementation's single runs", function()
    for _, row in ipairs {
      { "mirror_descent", 1, 0.74, 0.22, 0.091 }, { "mirror_descent", 10, 0.056, 0.011, 0.0047 },
      { "kernel", 1, 1.56, 0.58, 0.26 }, { "kernel", 10, 0.21, 0.057, 0.027 },
    } do
      for k, n in ipairs { 100, 1000, 4000 } do
        near(row[2 + k], mean_error(streamed(row[1], row[2]), n, math.ceil(400 / n)), 0.3 * row[2 + k], row[1])
      end
    end
  end)

  it("has an interval that covers the optimum and the value of x", function()
    local rng = em.rng(2)
    local measures, cost = rng:uniform(6, 7) ^ 3, rng:uniform(5, 7)
    measures = 2 * measures / measures:sum(2):reshape(6, 1)
    local optimum, covered = em.transport.barycenter { measures = measures, cost = cost }.value, 0
    for seed = 1, 200 do
      local result = population { measures = measures, cost = cost, n = 50, validation = 30, seed = seed }
      local value = 0
      for k = 1, 6 do
        value = value + em.transport.solve { a = result.x, b = measures[k], cost = cost }.value / 6
      end
      covered = covered + (result.low <= optimum and value <= result.high and 1 or 0)
    end
    assert.is_true(covered >= 182, covered)
  end)

  it("avoids forbidden moves, and pays for those that it cannot", function()
    local squares = em.transport.cost { x = em.linspace(1, 9, 9) }
    local left, right = { 0.3, 0.3, 0.4, 0, 0, 0, 0, 0, 0 }, { 0, 0, 0, 0, 0.1, 0.2, 0.7, 0, 0 }
    local measures = { left, left, left, right }
    for _, case in ipairs { { "mirror_descent", 9 }, { "kernel", 9 }, { "mirror_descent", 1 } } do
      local cost = em.where(em.gt(squares, case[2]), 1e25, squares)
      local optimum = em.transport.barycenter { measures = measures, cost = cost }.value
      local result = population { measures = measures, cost = cost, n = 1000, method = case[1], seed = 1 }
      local function to(b) return em.transport.solve { a = result.x, b = b, cost = cost }.value end
      local largest = case[2] == 9 and 9 or 1e25
      near(optimum, 0.75 * to(left) + 0.25 * to(right), 2 * largest * math.sqrt(math.log(9) / 2000), case[1])
      assert.is_true(result.low <= optimum and result.high <= largest)
    end
  end)

  it("names a bad draw, and passes on the error of sample", function()
    local function with(sample)
      return function() population { sample = sample, grid = { { 1, 2 } }, n = 5 } end
    end
    raises(with(function() return { 1, 2, 3 } end), "em.transport.population", "must return 2 masses")
    raises(with(function() return { 1, 0 / 0 } end), "entry 2 is NaN")
    raises(with(function() return { 2, -1 } end), "draw 1 must not be negative")
    raises(with(function(rng) return rng:uniform(2) end), "the totals differ")
    raises(with(function() error "no more" end), "no more")
  end)
end)
