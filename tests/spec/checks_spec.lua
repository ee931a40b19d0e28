local em = require "ermine"
local support = require "support"

local P, check, near = em.problems, em.check, support.near

local function dual(p)
  return 1 / (1 - 1 / p)
end

describe("a formula that cancels near its minimum", function()
  it("is not refuted by its own rounding", function()
    for _, case in ipairs {
      { function(x) return (em.exp(x) + em.exp(-x) - 2):sum() / 2 end, 0, pl = 1, gamma = 2, mu = 0.5 },
      { function(x) return (x * x - 60.6 * x + 30.3 ^ 2):sum() end, 30.3, pl = 2, gamma = 2, mu = 1 },
      { function(x) return (em.cos(x) - 1 + x * x / 2):sum() end, 0, gamma = 4, mu = math.cos(1) / 2 - 0.25 },
    } do
      local risk, centre = table.unpack(case)
      local problem = em.problem {
        d = 2, domain = em.box { lower = centre - 1, upper = centre + 1 }, solution = { centre, centre },
        risk = risk, loss = risk, sample = function(rng) return rng:normal() end,
      }
      for seed = 1, 3 do
        local growth = check.growth { problem = problem, gamma = case.gamma, mu = 0.999 * case.mu, seed = seed }
        assert.is_true(growth.holds)
        near(case.mu, growth.mu, 1e-3 * case.mu)
        if case.pl then
          near(case.pl, check.pl { problem = problem, seed = seed }.constant, 1e-3)
        end
      end
    end
  end)
end)

describe("em.check.growth", function()
  local mean_size = math.sqrt(2 / math.pi)
  for _, case in ipairs {
    { P.flat { d = 100, seed = 7 }, 4, 0.75 },
    { P.growth { d = 6, gamma = 1.3, p = 1.5 }, 1.3, 1 },
    { P.growth { d = 6, gamma = 7, p = math.huge }, 7, 1 },
    { P.growth { d = 1, gamma = 100 }, 100, 1 },
    { P.median { d = 40, a = 0.3 }, 1, 0.3 }, -- kinks
    { P.absreg { d = 5, s = 0.5 }, 2, mean_size / (math.sqrt(2.5) + 0.5) },
    { P.pl_sine { d = 12 }, 2, 1 + math.sin(3) ^ 2 / 3 },
    { P.coin { d = 30, k = 16, b = 0.5 }, 2, 0.5 / (2 * 4) }, -- on the boundary
    { P.coin { d = 9, k = 4, b = 0.5, p = 1 }, 1, 0.5 / (2 * 4) }, -- a face of it
    { P.regression { d = 16, k = 8 }, 2, 0.5 }, -- a subspace
  } do
    local problem, gamma, mu = table.unpack(case)
    it("recovers gamma and mu of " .. problem.name, support.at_every_level(function()
      local found = check.growth { problem = problem, seed = 1 }
      near(gamma, found.gamma, 0.002 * gamma)
      near(mu, found.mu, 0.005 * mu)
      assert.is_nil(found.holds)
      assert.matches("no violation found", tostring(check.growth { problem = problem, gamma = gamma, mu = mu }))

      local refuted = check.growth { problem = problem, gamma = gamma, mu = 1.01 * mu }
      local x, solution = refuted.witness.x, refuted.witness.solution
      assert.is_false(refuted.holds)
      assert.matches("violated", tostring(refuted))
      assert.is_true(problem.domain:contains(x))
      near(0, problem:excess(solution), 1e-12)
      assert.is_true(problem:excess(x) < 1.01 * mu * (x - solution):norm(refuted.p) ^ gamma)
    end))
  end

  it("refutes quadratic growth with any mu along one flat direction", function()
    for _, d in ipairs { 100, 700 } do
      local problem = P.flat { d = d }
      local refuted = check.growth { problem = problem, gamma = 2, mu = 1e-8 }
      assert.is_false(refuted.holds)
      near(1, math.abs(problem.direction:dot(refuted.witness.x)) / refuted.witness.distance, 1e-6)
      near(4, refuted.exponent, 0.01)
    end
  end)

  it("keeps within a radius", function()
    local found = check.growth { problem = P.flat { d = 10 }, radius = 0.5, gamma = 4 }
    near(1, found.mu, 1e-6) -- below 1 / sqrt 2 the flat direction itself is the worst
    assert.is_true(found.witness.distance <= 0.5 + 1e-12)
  end)

  it("takes the solutions as a function, and notices when they are left out", function()
    local problem = P.regression { d = 3, k = 2 }
    local function nearest(x)
      return { problem.solution[1], problem.solution[2], x[3] }
    end
    near(0.5, check.growth { problem = problem, solution = nearest }.mu, 1e-6)
    local none = check.growth { problem = problem, solution = problem.solution }
    assert.equal(0, none.mu)
    assert.matches("not unique", tostring(none))
    assert.is_false(check.growth { problem = problem, solution = problem.solution, gamma = 9, mu = 1e-3 }.holds)
    support.raises(function()
      check.growth { problem = problem, solution = function(x) return x[1] > 0.5 and error "mine" or nearest(x) end }
    end, "mine")
  end)

  it("refines a rounded solution, and refuses a wrong one", function()
    local problem = P.regression { d = 3 }
    local found = check.growth { problem = problem, solution = { 0.289, 0.289, 0.289 } }
    near({ 2, 0.5 }, { found.gamma, found.mu }, 1e-3)
    assert.matches("refined", tostring(found))
    support.raises(function() check.growth { problem = problem, solution = { 0, 0, 0 } } end, "no minimiser")
    support.raises(function() check.growth { problem = problem, mu = 1 } end, "em.check.growth", "mu needs gamma")
  end)
end)

describe("the checks of gradients", function()
  local function ratio_at(name, found, problem)
    local w, oracle = found.witness, problem:oracle()
    local function g(x)
      return w.xi and oracle:gradient_at(x, w.xi) or problem:risk_gradient(x)
    end
    if name == "lipschitz" then
      return g(w.x):norm(dual(found.p))
    elseif name == "pl" then
      return g(w.x):norm(2) ^ 2 / (2 * problem:excess(w.x))
    end
    local change, move = g(w.y) - g(w.x), w.y - w.x
    assert.is_true(problem.domain:contains(w.y))
    return name == "smoothness" and change:norm(dual(found.p)) / move:norm(found.p)
      or change:dot(move) / move:norm(found.p) ^ 2
  end

  for _, case in ipairs {
    { "lipschitz", P.flat { d = 100 }, 4, "risk" },
    { "lipschitz", P.strong { d = 30, p = 1.5 }, 2.5 },
    { "lipschitz", P.hidden_max { d = 30, mu = 2 }, 3 },
    { "smoothness", P.flat { d = 100 }, 12 },
    { "smoothness", P.pl_sine { d = 20 }, 8 },
    { "smoothness", P.regression { d = 9, p = 4 }, 3 },
    { "smoothness", P.hidden { d = 20, rho = 0.1 }, 2, "loss" },
    { "strong_convexity", P.hidden { d = 20, rho = 0.1 }, 0.2 },
    { "strong_convexity", P.strong { d = 20, p = 1.3, mu = 3 }, 3, "loss" },
    { "pl", P.pl_sine { d = 50 }, 0.17553 },
    { "pl", P.regression { d = 8, k = 3 }, 1 },
  } do
    local name, problem, truth, of = table.unpack(case)
    it(("find the constant of %s for %s"):format(name, problem.name), support.at_every_level(function()
      local side = (name == "lipschitz" or name == "smoothness") and 1 or -1
      local found = check[name] { problem = problem, of = of, constant = truth }
      near(truth, found.constant, 1e-3 * truth)
      near(found.constant, ratio_at(name, found, problem), 1e-8 * truth)
      assert.is_true(problem.domain:contains(found.witness.x))
      assert.is_true(found.holds)
      assert.is_false(found.unbounded)
      assert.is_false(check[name] { problem = problem, of = of, constant = truth * (1 - 0.01 * side) }.holds)
    end))
  end

  it("tell convex from nonconvex, kinks and flat parts included", function()
    local found = check.convexity { problem = P.pl_sine { d = 20 } }
    assert.is_false(found.holds)
    near(-4, ratio_at("convexity", found, P.pl_sine { d = 20 }), 1e-3)
    for _, problem in ipairs { P.flat { d = 20 }, P.median(), P.feldman(), P.coin(), P.hidden_max(), P.absreg(),
      P.regression { d = 30, k = 29 }, P.growth { p = 1, gamma = 1 } } do
      for _, of in ipairs { "risk", "loss" } do
        assert.is_true(check.convexity { problem = problem, of = of, draws = 50 }.holds, problem.name .. of)
      end
    end
    assert.equal(0, check.strong_convexity { problem = P.regression { d = 100, k = 99 } }.constant)
    assert.equal(0, check.strong_convexity { problem = P.hidden(), of = "loss" }.constant)
  end)

  it("see that a kink has no smoothness constant", function()
    for _, problem in ipairs { P.median(), P.feldman(), P.growth { gamma = 1.5 } } do
      local found = check.smoothness { problem = problem, L = 1000 }
      assert.is_true(found.unbounded)
      assert.is_false(found.holds)
    end
  end)

  it("find the extreme eigenvalues of a sample, which the user can draw again", function()
    local problem, rows = P.regression { d = 4, s = 0.1 }, {}
    local oracle = problem:oracle(em.rng(5))
    for i = 1, 21 do
      rows[i] = oracle:draw():slice(1, 4)
    end
    local values = em.linalg.eigh(em.vstack(rows):transpose():dot(em.vstack(rows)) / 21)
    local options = { problem = problem, of = "sample", draws = 21, seed = 5 }
    near(values[4], check.smoothness(options).constant, 1e-6)
    near(values[1], check.strong_convexity(options).constant, 1e-6)
    near(values[1], check.pl(options).constant, 1e-3)
    near(values[1] / 2, check.growth(options).mu, 1e-3)
  end)
end)

describe("the checks of noise", function()
  local normal, laplace = P.growth { d = 1, s = 0.5 }, P.pl_sine { d = 1, s = math.sqrt(0.5) }
  local normal_B = (15 / 720) ^ (1 / 4)
  local student = P.growth { d = 1, df = 3, s = 0.5 / math.sqrt(3) }

  it("find lambda, in the worst direction", function()
    for _, problem in ipairs { normal, P.growth { d = 9, p = math.huge }, P.strong { d = 1 } } do
      local lambda = problem.constants.lambda
      local found = check.subgaussian { problem = problem, constant = lambda, seed = 1 }
      near(lambda, found.constant, 0.02 * lambda)
      assert.is_true(found.holds and not found.heavy_tail)
      assert.is_false(check.subgaussian { problem = problem, lambda = 0.95 * lambda, seed = 1 }.holds)
    end
  end)

  it("refute lambda = 1 for heavier tails of variance 1, with the draw to show", function()
    for _, problem in ipairs { laplace, student } do
      local found = check.subgaussian { problem = problem, constant = 1, seed = 1 }
      local w, oracle = found.witness, problem:oracle()
      local change = oracle:loss_at(w.y, w.xi) - oracle:loss_at(w.x, w.xi) - problem:risk(w.y) + problem:risk(w.x)
      assert.is_false(found.holds)
      assert.is_true(found.heavy_tail or problem == laplace) -- whose constant grows too slowly to be sure
      near(w.w, change / (w.y - w.x):norm(2), 0.02)
      assert.is_true(math.abs(w.w) > math.sqrt(2 * math.log(2e5 / 0.01)))
    end
  end)

  it("find Bernstein's constant from the moments", function()
    -- For a normal variable k = 6 decides. For a Laplace one of scale b, B = b 2^(-1/6) at k = 8.
    near(normal_B, check.bernstein { problem = normal, seed = 1 }.constant, 0.02 * normal_B)
    local found = check.bernstein { problem = laplace, draws = 1e6, constant = 0.5, seed = 1 }
    near(math.sqrt(0.5) * 2 ^ (-1 / 6), found.constant, 0.05)
    assert.is_false(found.holds)
    near(found.witness.size, laplace:oracle():gradient_at({ 0 }, found.witness.xi):norm(2), 1e-12)
    assert.is_true(check.bernstein { problem = student, seed = 1 }.heavy_tail)
    assert.equal(0, check.bernstein { problem = P.growth { s = 0 }, draws = 1000 }.constant)
    assert.equal(0, check.subgaussian { problem = P.growth { s = 0 }, draws = 1000 }.constant)
  end)

  it("have intervals that cover", function()
    local covered = { 0, 0 }
    for seed = 1, 60 do
      local a = check.subgaussian { problem = normal, draws = 4000, seed = seed }
      local b = check.bernstein { problem = normal, draws = 20000, seed = seed }
      covered[1] = covered[1] + (a.low <= 1 and 1 <= a.high and 1 or 0)
      covered[2] = covered[2] + (b.low <= normal_B and normal_B <= b.high and 1 or 0)
    end
    assert.is_true(covered[1] >= 55 and covered[2] >= 55, table.concat(covered, " "))
  end)
end)

describe("the checks on a user's problem", function()
  local d = 100
  local v = em.rng(3):sphere(d)

  local function problem_of(risk, options)
    options = options or {}
    options.d, options.domain = options.d or d, options.domain or em.ball()
    options.sample = function(rng) return rng:normal() end
    options.loss = function(x, xi) return risk(x) + xi * x[1] end
    options.risk = not options.no_risk and risk or nil
    options.no_risk = nil
    return em.problem(options)
  end

  local function spiked(weight)
    return problem_of(function(x) return 0.5 * x:dot(x) + 0.5 * weight * x:dot(v) ^ 2 end)
  end

  it("find one steep or concave direction among 100", function()
    near(10, check.smoothness { problem = spiked(9) }.constant, 1e-6)
    near(10, check.lipschitz { problem = spiked(9), of = "risk" }.constant, 1e-6)
    near(0.25, check.pl { problem = spiked(-0.75) }.constant, 1e-6)
    local concave = check.convexity { problem = spiked(-1.05) }
    near(-0.05, concave.constant, 1e-6)
    assert.is_false(concave.holds)
    assert.is_true(check.convexity { problem = spiked(-1) }.holds)
  end)

  it("find the floor of a valley with kinks, and a flat direction under a constant", function()
    for _, case in ipairs {
      { function(x) return (x - v * x:dot(v)):norm(1) + x:dot(v) ^ 2 end, 2, 1 },
      { function(x) return (x - v * x:dot(v)):norm(1) + 0.1 * em.abs(x:dot(v)) end, 1, 0.1 },
      { function(x) return 1 + x:dot(x) - x:dot(v) ^ 2 + x:dot(v) ^ 4 end, 4, 0.75 },
    } do
      local found = check.growth { problem = problem_of(case[1], { solution = em.zeros(d) }) }
      near({ case[2], case[3] }, { found.gamma, found.mu }, 0.01 * case[3])
    end
  end)

  it("are not fooled at a kink by a gradient that is no subgradient", function()
    for _, risk in ipairs {
      function(x) return x[1] * em.gt(x[1], 0) + x[1] * em.lt(x[1], 0) end, -- x[1], with slope 0 at 0
      function(x) return math.max(x[1], x[2], x[3]) end, -- by differences
    } do
      for _, of in ipairs { "risk", "loss" } do
        assert.is_true(check.convexity { problem = problem_of(risk, { d = 3 }), of = of, draws = 8 }.holds)
      end
    end
    local ridge = problem_of(function(x) return x:dot(x) - 0.01 * em.abs(x:sum() - 0.3) end, { d = 3 })
    assert.is_false(check.convexity { problem = ridge }.holds)
  end)

  it("name what they lack, and say where they looked", function()
    local function square(x) return x:dot(x) end
    local bare = problem_of(square, { d = 2, no_risk = true, domain = em.box() })
    assert.matches("mean loss stands in", tostring(check.pl { problem = bare, draws = 8 }))
    support.raises(function() check.bernstein { problem = bare } end, "`solution`")
    support.raises(function() check.growth { problem = problem_of(square, { d = 2 }) } end, "`solution`")
    local found = check.smoothness { problem = bare, draws = 8 }
    near(2, found.constant, 1e-6)
    assert.matches("the loss f.*unbounded", tostring(found))
    near(1, check.growth { problem = bare, of = "sample", draws = 20 }.mu, 1e-3)
  end)
end)

describe("an ill-conditioned quadratic in a turned basis", function()
  local function bowl(d, least)
    local curvatures, axis = em.geomspace(least, 1, d), em.rng(d):sphere(d)
    local function risk(x)
      local turned = x - 2 * axis:dot(x) * axis
      return 0.5 * turned:dot(curvatures * turned)
    end
    return em.problem {
      d = d, domain = em.ball(), solution = em.zeros(d), risk = risk, loss = risk,
      sample = function(rng) return rng:normal() end,
    }
  end

  it("gives its least curvature to both checks", function()
    near(1, check.pl { problem = bowl(600, 1e-3), starts = 1, seed = 1 }.constant / 1e-3, 0.01)
    near(1, check.strong_convexity { problem = bowl(20, 1e-8), seed = 1 }.constant / 1e-8, 0.01)
  end)
end)
