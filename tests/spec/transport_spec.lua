local em = require "ermine"
local support = require "support"
local near, raises, solve = support.near, support.raises, em.transport.solve

local function range(cost)
  cost = em.array(cost)
  return cost:max() - cost:min()
end

-- Checks, from the plan and the potentials alone, all that a result claims.
local function audit(result, a, b, cost, reg)
  a, b, cost, reg = em.array(a), em.array(b), em.array(cost), reg or 0
  local plan, mass = result.plan, a:sum()
  local rounding = 1e-11 * (mass * (math.abs(result.cost / mass) + reg) + math.abs(result.value))
    + 1e-13 * result.f:norm(1)
  assert.is_true(plan:min() >= 0)
  near(a, plan:sum(2), 2e-13 * mass, "row sums")
  near(b, plan:sum(1), 2e-13 * mass, "column sums")
  near((plan * cost):sum(), result.cost, rounding, "cost")
  near(result.cost + reg * (plan * em.log(em.max(plan, 1e-300))):sum(), result.value, rounding, "value")
  local slack, dual = cost - result.f:reshape(#a, 1) - result.g, a:dot(result.f) + b:dot(result.g)
  if reg == 0 then
    assert.is_true(slack:min() >= -rounding / mass)
  else
    dual = dual - reg * ((em.exp(-em.max(slack / reg, -700)) * em.gt(a:outer(b), 0)):sum() - mass)
  end
  near(result.value - result.gap, dual, rounding + 1e-13 * mass, "the potentials' value")
end

local function clouds(rng, n, m)
  local a, b = rng:uniform(n) + 0.1, rng:uniform(m) + 0.1
  return a / a:sum(), b / b:sum(), em.transport.cost { x = rng:uniform(n, 2), y = rng:uniform(m, 2) }
end

local function awkward(kind)
  local cases = {}
  for _, case in ipairs(support.reference "transport_awkward") do
    cases[#cases + 1] = case.kind == kind and case or nil
  end
  return cases
end

describe("exact transport", function()
  it("matches rational arithmetic", support.at_every_level(function()
    for _, list in ipairs { support.reference "transport_emd", awkward "emd" } do
      for _, case in ipairs(list) do
        local result = solve { a = case.a, b = case.b, cost = case.cost }
        near(case.value, result.value, 1e-11 * math.abs(case.value), case.name)
        assert.is_true(result.converged)
        audit(result, case.a, case.b, case.cost)
      end
    end
  end))

  it("brackets the value with a feasible plan at an iteration limit", function()
    local case = awkward("emd")[3]
    local result = solve { a = case.a, b = case.b, cost = case.cost, max_iterations = case.max_iter }
    assert.is_false(result.converged)
    assert.equal(2, result.iterations)
    assert.is_true(result.value - result.gap <= case.value and case.value <= result.value)
    audit(result, case.a, case.b, case.cost)
  end)

  it("proves its answer on degenerate, lopsided and sparse problems", function()
    local rng = em.rng(1)
    for trial = 1, 150 do
      local n, m = rng:integer(1, 60), rng:integer(1, 60)
      local a, b, cost = clouds(rng, n, m)
      if trial % 2 == 0 then
        a, b, cost = em.ones(n) * m, em.ones(m) * n, rng:integer(-1, 2, n, m)
      elseif trial % 3 == 0 then
        a, b = a ^ 30, b * em.gt(b, b:median() * 0.999)
        a, b = a / a:sum(), b / b:sum()
      end
      local result = solve { a = a, b = b, cost = cost }
      assert.is_true(result.gap <= 1e-11 * a:sum() * math.max(range(cost), 1))
      audit(result, a, b, cost)
    end
  end)

  it("proves its answer on problems large enough to start from a sample", support.at_every_level(function()
    local rng = em.rng(8)
    for _, shift in ipairs { 0, 3 } do
      local a, b = clouds(rng, 210, 260)
      local cost = em.transport.cost { x = rng:normal(210, 2), y = rng:uniform(260, 2) + shift } + 100 * shift
      a = a ^ 8 / (a ^ 8):sum()
      local result = solve { a = a, b = b, cost = cost }
      assert.is_true(result.gap <= 1e-12 * range(cost))
      audit(result, a, b, cost)
    end
  end))

  it("sorts points on a line, and agrees with the network simplex there", function()
    local rng = em.rng(2)
    local a, b = clouds(rng, 30, 41)
    local x, y = rng:normal(30), rng:normal(41)
    for _, power in ipairs { 0.5, 1, 1.5, 2 } do
      local cost = em.transport.cost { x = x, y = y, power = power }
      local general, line = solve { a = a, b = b, cost = cost }, solve { a = a, b = b, x = x, y = y, power = power }
      assert.equal("network_simplex", general.method)
      assert.equal(power >= 1 and "line" or "network_simplex", line.method)
      near(general.value, line.value, 1e-13)
      audit(line, a, b, cost)
    end
    assert.equal("line", solve { cost = em.transport.cost { x = x:sort(), y = y:sort(), power = 1 } }.method)
    local many = rng:normal(100000)
    near(9, solve { x = many, y = many + 3 }.value, 1e-9)
  end)
end)

describe("entropic transport", function()
  it("matches extended precision", support.at_every_level(function()
    for _, list in ipairs { support.reference "transport_sinkhorn", awkward "sinkhorn" } do
      for _, case in ipairs(list) do
        local result = solve { a = case.a, b = case.b, cost = case.cost, reg = case.reg }
        near(case.value, result.value, 1e-7 * range(case.cost), case.name)
        near(case.cost_of_plan, result.cost, 1e-7 * range(case.cost), case.name)
        audit(result, case.a, case.b, case.cost, case.reg)
        assert.equal(0, (result.plan * em.eq(em.array(case.a):outer(case.b), 0)):max())
      end
    end
  end))

  it("takes a grid in place of its cost", function()
    local case = awkward("sinkhorn")[4]
    local result = solve { a = case.a, b = case.b, grid = { { 1, 2, 3 }, { 1, 2, 3, 4 } }, reg = case.reg }
    near(case.value, result.value, 1e-6)
    near(case.cost_of_plan, result.cost, 1e-6)
    near(solve { a = case.a, b = case.b, cost = case.cost, reg = case.reg }.plan, result.plan, 1e-7)
  end)

  it("works axis by axis on a large grid, with empty cells", function()
    local rng, grid = em.rng(7), { em.linspace(0, 1, 21), em.linspace(0, 2, 20) }
    local a, b, cost = em.max(rng:normal(420), 0), em.max(rng:normal(420), 0), em.transport.cost { grid = grid }
    a, b = 3 * a / a:sum(), 3 * b / b:sum()
    local dense = solve { a = a, b = b, cost = cost, reg = 0.004 }
    local separable = solve { a = a, b = b, grid = grid, reg = 0.004 }
    assert.is_nil(rawget(separable, "plan"))
    near(dense.value, separable.value, dense.gap + separable.gap)
    near(dense.cost, separable.cost, 1e-6)
    near(0, em.abs(dense.plan - separable.plan):sum(), 1e-6)
    near(a, separable.plan:sum(2), 1e-13)
  end)

  it("converges at every reg, shape and unit, and nears the exact cost", function()
    local rng = em.rng(3)
    for trial = 1, 60 do
      local n, m = rng:integer(1, 50), rng:integer(1, 50)
      local a, b, cost = clouds(rng, n, m)
      if trial % 3 == 0 then
        a, b = a ^ 20, b ^ 40
      elseif trial % 3 == 1 then
        a, b = em.ones(n), em.ones(m)
      end
      local mass, unit = 10.0 ^ rng:integer(-3, 3), 10.0 ^ rng:integer(-9, 9)
      a, b, cost = a * (mass / a:sum()), b * (mass / b:sum()), (cost - 0.3) * unit
      local reg = unit * 10 ^ (2 - trial % 10)
      local result, exact = solve { a = a, b = b, cost = cost, reg = reg }, solve { a = a, b = b, cost = cost }
      audit(result, a, b, cost, reg)
      local above = (result.cost - exact.value) / mass
      assert.is_true(above >= -1e-12 * unit and above <= reg * math.log(n * m) + 2e-8 * unit)
    end
  end)

  it("is not held back by very light points", function()
    local rng = em.rng(9)
    for trial = 1, 100 do
      local a, b, cost = clouds(rng, rng:integer(2, 40), rng:integer(2, 40))
      a, b = a ^ 100, b ^ 100
      assert.is_true(solve { a = a / a:sum(), b = b / b:sum(), cost = cost, reg = 10 ^ (-4 - trial % 4) }.converged)
    end
  end)

  it("brackets the value at any iteration limit, and keeps a history", function()
    local a, b, cost = clouds(em.rng(4), 20, 15)
    for _, reg in ipairs { 1e-2, 1e-5, 1e-20 } do
      local best = solve { a = a, b = b, cost = cost, reg = reg, tol = 1e-11, history = true }
      assert.equal(best.iterations, #best.history)
      assert.same({ "iteration", "passes", "seconds", "value", "gap" }, best.history:names())
      for _, limit in ipairs { 1, 4, 12 } do
        local early = solve { a = a, b = b, cost = cost, reg = reg, max_iterations = limit }
        assert.is_false(early.converged)
        assert.is_true(early.value - early.gap <= best.value and best.value - best.gap <= early.value)
        near(a, early.plan:sum(2), 1e-13)
      end
    end
  end)
end)

describe("forbidden moves", function()
  it("carry no rounding error, even if the other costs are equal or a stray mass has no other move", function()
    for _, reg in ipairs { 0, 0.1 } do
      near(0, solve { a = { 0.1 + 0.2, 0.7 }, b = { 0.3, 0.7 }, cost = 1e25 * (1 - em.eye(2)), reg = reg }.cost, 0)
      local stray = solve { a = { 0.5, 0.5, 1e-17 }, b = { 1 }, cost = { { 1 }, { 2 }, { 1e25 } }, reg = reg }
      near(1.5, stray.cost, 1e-14)
      near(1.5 - reg * math.log(2), stray.value - stray.gap, 1e-12)
    end
  end)

  it("are avoided, whatever their price and with masses that round", function()
    local rng = em.rng(5)
    for trial = 1, 24 do
      local _, _, cost = clouds(rng, 12, 14)
      local allowed = em.max(em.gt(rng:uniform(12, 14), 0.6), em.hstack { em.eye(12), em.ones(12, 2) })
      local some = allowed * rng:uniform(12, 14)
      local a, b, reg = some:sum(2) / some:sum(), some:sum(1) / some:sum(), ({ 0, 0.1, 1e-4 })[trial % 3 + 1]
      local mild = solve { a = a, b = b, cost = em.where(allowed, cost, 60), reg = reg, tol = 1e-11 }
      local result = solve { a = a, b = b, cost = em.where(allowed, cost, trial % 2 == 0 and 1e25 or 1e300), reg = reg }
      near(mild.value, result.value, 2e-8)
      assert.is_true(result.gap <= 2e-8)
      assert.equal(0, (result.plan * (1 - allowed)):max())
    end
  end)

  it("are told from the other costs when those come in several sizes", function()
    local cost = { { 0, 1e-20, 1 }, { 0, 0, 1e25 }, { 1e25, 1e10, 2 } }
    for _, reg in ipairs { 0, 1e-7 } do
      local result = solve { a = { 0.5, 0.25, 0.25 }, b = { 0.25, 0.25, 0.5 }, cost = cost, reg = reg }
      near(0.75, result.value, 1e-6)
      assert.is_true(result.gap <= 2e-8)
    end
  end)

  it("are paid for when there is no other way", function()
    for _, reg in ipairs { 0, 0.1 } do
      near(0.25e25, solve { a = { 0.75, 0.25 }, cost = { { 1, 1e25 }, { 2, 3 } }, reg = reg }.value, 1e12)
    end
  end)
end)

describe("em.transport.cost", function()
  it("raises any norm to any power", support.at_every_level(function()
    local rng = em.rng(6)
    local x, y = rng:normal(3, 4), rng:normal(11, 4)
    for _, p in ipairs { 1, 2, 3, math.huge } do
      for _, power in ipairs { 0.5, 1, 2 } do
        local cost = em.transport.cost { x = x, y = y, p = p, power = power }
        for j = 1, 11 do
          near((x[2] - y[j]):norm(p) ^ power, cost[2][j], 1e-13)
        end
      end
    end
    near(awkward("sinkhorn")[4].cost, em.transport.cost { grid = { { 0, 1, 2 }, { 0, 1, 2, 3 } } }, 0)
  end))
end)

describe("bad input to em.transport.solve", function()
  it("is refused with the figures", function()
    local cost = { { 0, 1 }, { 1, 0 } }
    for _, case in ipairs {
      { { a = { 1.5, -0.5 }, cost = cost }, "a must not be negative; entry 2 is -0.5" },
      { { b = { 0 / 0, 1 }, cost = cost }, "entry 1 is NaN" },
      { { a = { 0.5, 0.5 }, b = { 0.5, 0.6 }, cost = cost }, "a sums to 1 and b to 1.1" },
      { { a = { 0.5, 0.5 }, b = { 0.5, 0.6 }, x = { 1, 2 } }, "a sums to 1 and b to 1.1" },
      { { a = { 0, 0 }, b = { 0, 0 }, cost = cost }, "it sums to 0" },
      { { a = { 1, 1, 1 }, cost = cost }, "a has 3 entries, but cost has 2 rows" },
      { { cost = { { 0, 1e308 }, { -1e308, 0 } } }, "at most 1e300" },
      { { x = { { 1, 2 } }, y = { 1, 2 } }, "2 coordinate(s)" },
      { { x = { 0, 1e200 } }, "overflow" },
      { { cost = cost, x = { 1, 2 } }, "got cost and x" },
      { { cost = cost, reg = -1 }, "reg must be" },
    } do
      raises(function() solve(case[1]) end, "em.transport.solve", case[2])
    end
  end)
end)
