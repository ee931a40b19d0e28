-- Maxima of convex functions, a user's saddle, and trials of stochastic saddles.
local em = require "ermine"

local cases = {}

local function least_maximum(name, count, d, functions_of)
  cases[#cases + 1] = {
    name = ("%s_%dx%d"):format(name, count, d),
    task = name,
    inputs = function() return { A = em.rng(1):normal(count, d), b = em.rng(2):normal(count) } end,
    run = function(given)
      local box = em.box { lower = -10, upper = 10 }
      return em.saddle.minimize_max { f = functions_of(given.A, given.b), domain = box, d = d }.value
    end,
    tolerance = 1e-7,
  }
end

for _, shape in ipairs { { 100, 5 }, { 2000, 20 }, { 1000, 100 } } do
  least_maximum("enclosing_ball", shape[1], shape[2], function(A)
    local squares = (A * A):sum(2)
    return function(x) return squares - 2 * A:dot(x) + x:dot(x) end
  end)
  least_maximum("worst_residual", shape[1], shape[2], function(A, b)
    return function(x) return (A:dot(x) - b) ^ 2 end
  end)
end

-- Logistic regression against an adversary who reweighs the rows.
for _, shape in ipairs { { 300, 20 }, { 3000, 50 } } do
  local n, d = shape[1], shape[2]
  cases[#cases + 1] = {
    name = ("robust_logistic_%dx%d"):format(n, d),
    task = "robust_logistic",
    inputs = function() return { A = em.rng(1):normal(n, d) + 0.2 } end,
    run = function(given)
      return em.saddle.solve {
        f = function(w, q) return q:dot(em.log(1 + em.exp(-given.A:dot(w)))) - 0.1 * n * ((q - 1 / n) ^ 2):sum() end,
        x_domain = em.ball { radius = 5 }, y_domain = em.simplex(), d = { d, n },
      }.value
    end,
    tolerance = 1e-7,
  }
end

-- The two sides draw differently, so their mean gaps agree only to sampling error.
local function trials(name, method, inputs)
  cases[#cases + 1] = {
    name = ("%s_gamma%g_d%d"):format(name, inputs.gamma, inputs.d),
    task = name,
    inputs = inputs,
    run = function(given)
      local problem = em.problems.saddle { d = given.d, gamma = given.gamma, s = 0.5 }
      return em.trials { problem = problem, method = method, n = given.n, trials = given.trials, seed = 1 }:mean()
    end,
    tolerance = 0.15,
  }
end

trials("descent_ascent", em.online.sgd { step = 0.01 }, { d = 4, gamma = 2.0, n = 10000, trials = 1000 })
trials("descent_ascent", em.online.sgd { step = 0.01 }, { d = 50, gamma = 4.0, n = 2000, trials = 400 })
trials("sample_saddle", em.offline.erm(), { d = 4, gamma = 2.0, n = 1000, trials = 1000 })
trials("sample_saddle", em.offline.erm(), { d = 50, gamma = 4.0, n = 1000, trials = 200 })

return cases
