-- Offline ERM on a user's loss. A loss that ignores its draw makes the sample risk known.
local em = require "ermine"
local support = require "support"

local function fixed(d, domain, objective, start)
  return em.problem {
    d = d, domain = domain, start = start, sample = function(rng) return rng:uniform() end,
    loss = function(x) return objective(x) end,
  }
end

local function minimise(problem, method)
  return em.run { problem = problem, method = method or em.offline.erm(), n = 1 }.x
end

local LOSSES = {
  square = function(z, b) return (z - b) ^ 2 / 2 end,
  abs = function(z, b) return em.abs(z - b) end,
  logistic = function(z, b) return em.softplus(-b * z) end,
  hinge = function(z, b) return em.max(1 - b * z, 0) end,
}

local function omega(case, x)
  if case.prox == "power" then
    local r = 1 + 1 / (2 * math.log(#x))
    return (#x) ^ (2 - 2 / r) / (r - 1) / r * x:norm(r) ^ r
  end
  return x:norm(case.p) ^ 2 / (2 * (case.p - 1))
end

describe("ERM on any convex loss", function()
  it("reaches every reference optimum", support.at_every_level(function()
    for _, data in ipairs(support.reference "stochastic_erm") do
      local A, b = em.array(data.A), em.array(data.b)
      local function objective(x) return LOSSES[data.loss](A:dot(x), b):mean() end
      for _, case in ipairs(data.cases) do
        local method = case.mu > 0 and em.offline.regularized { mu = case.mu, prox = case.prox } or nil
        local x = minimise(fixed(4, em.ball { p = case.p, radius = case.radius }, objective), method)
        local value = objective(x) + (method and case.mu * omega(case, x) or 0)
        support.near(case.value, value, 1e-7, ("%s, p = %g, mu = %g"):format(data.loss, case.p, case.mu))
      end
    end
  end))

  it("fits features of any scale, with terms that ignore the draw", support.at_every_level(function()
    local d, rng = 13, em.rng(1)
    local mixing, xs = rng:normal(d, d) * em.geomspace(1, 1e-3, d), rng:normal(d)
    for _, l2 in ipairs { 0, 1e-5, 1 } do
      -- The square is least at xs, and so is the sum of the last two terms.
      local problem = em.problem {
        d = d,
        sample = function(draws) return mixing:dot(draws:normal(d)) end,
        loss = function(x, a) return 1 + (a:dot(x) - a:dot(xs)) ^ 2 + l2 * x:dot(x) - 2 * l2 * x:dot(xs) end,
      }
      local x = em.run { problem = problem, method = em.offline.erm(), n = 203, seed = 1 }.x
      assert.is_true(mixing:transpose():dot(x - xs):norm() < 1e-4)
    end
  end))

  it("finds the projection as the least distance, squared or not, on every set", function()
    local free = em.box { lower = -math.huge, upper = math.huge }
    local domains = {
      em.simplex { radius = 2 }, em.ball { p = 1 }, em.ball { p = 1.2 }, em.ball { p = 7 }, em.ball { p = math.huge },
      em.box { lower = 0, upper = math.huge }, em.box { lower = 1, upper = 1 },
      em.product { em.simplex(), free, em.ball(), sizes = { 4, 2, 3 } },
    }
    for seed, domain in ipairs(domains) do
      local y = 2 * em.rng(seed):normal(9)
      for _, power in ipairs { 1, 2 } do
        local x = minimise(fixed(9, domain, function(x) return (x - y):norm(2) ^ power end))
        support.near((domain:project(y) - y):norm(2), (x - y):norm(2), 1e-8, tostring(domain))
      end
    end
  end)

  it("solves a matrix game on the simplex, and an ill-scaled fit with no bounds", function()
    local rng = em.rng(1)
    local A = rng:normal(12, 20)
    local x = minimise(fixed(12, em.simplex(), function(x) return x:dot(A):max() end))
    support.near(em.game.solve { A = A }.value, x:dot(A):max(), 1e-7)

    local X, y = rng:normal(40, 6) * em.geomspace(1e-3, 1e3, 6), 1e4 * rng:normal(40)
    for name, loss in pairs { squared = LOSSES.square, absolute = LOSSES.abs } do
      local function objective(w) return loss(X:dot(w), y):mean() end
      local found = objective(minimise(fixed(6, em.box { lower = -math.huge, upper = math.huge }, objective)))
      support.near(1, found / em.erm.solve { X = X, y = y, loss = name }.value, 1e-7, name)
    end
  end)

  it("regularises by entropy, and backs away from where the loss is infinite", function()
    local c = em.array { 0.3, -1, 2, 0 }
    local x = minimise(fixed(4, em.simplex(), function(x) return c:dot(x) end), em.offline.regularized { mu = 0.5 })
    support.near(em.exp(-2 * c) / em.exp(-2 * c):sum(), x, 1e-4)
    local w = em.array { 1e-3, 0.1, 0.2, 0.699 }
    support.near(w, minimise(fixed(4, em.simplex(), function(v) return -w:dot(em.log(v)) end)), 1e-4)
  end)

  it("has no answer when there is no minimum, and refuses a loss that is not convex", function()
    local x = minimise(fixed(2, em.box { lower = -math.huge, upper = math.huge }, function(x) return x:sum() end))
    assert.is_true(x[1] ~= x[1])
    local concave = fixed(2, em.ball(), function(v) return -v:dot(v) end, { 0.1, 0.2 })
    support.raises(function() minimise(concave) end, "not convex")
  end)
end)
