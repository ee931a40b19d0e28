-- Problems and methods written in Lua, beside the same loops in numba and numpy.
local em = require "ermine"

local function truth(d)
  local xs = em.zeros(d)
  xs[1] = 0.5
  return xs
end

local function linear_draw(xs, noise)
  return function(rng)
    local a = rng:normal(#xs)
    return a, a:dot(xs) + 0.5 * noise(rng)
  end
end

local function normal(rng) return rng:normal() end

local LOSSES = {
  least_squares = function(xs)
    return linear_draw(xs, normal), function(x, a, b) return 0.5 * (a:dot(x) - b) ^ 2 end
  end,
  logistic = function(xs)
    return function(rng)
      local a = rng:normal(#xs)
      return a, 2 * em.lt(rng:uniform(), em.sigmoid(a:dot(xs))) - 1
    end, function(x, a, y) return em.softplus(-y * a:dot(x)) end
  end,
  huber = function(xs)
    return linear_draw(xs, function(rng) return rng:student(3) end), function(x, a, b)
      local r = em.abs(a:dot(x) - b)
      return em.where(em.le(r, 1), 0.5 * r ^ 2, r - 0.5)
    end
  end,
  newsvendor = function(xs)
    local scale = xs / math.log(4)
    return function(rng) return rng:exponential(#xs) * scale end,
      function(x, demand) return em.max(3 * (demand - x), x - demand):sum() end
  end,
  branching = function(xs)
    return linear_draw(xs, normal), function(x, a, b)
      local r = a:dot(x) - b
      return (b ~= 0 and b > 1 and 2 or 1) * 0.5 * r ^ 2
    end
  end,
}

local function adam(oracle, n)
  local x, m, v, total = oracle.start, 0, 0, 0
  for k = 1, n do
    total = total + x
    local g = oracle:gradient(x)
    m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
    x = oracle.domain:project(x - 0.01 / (1 - 0.9 ^ k) * m / (em.sqrt(v / (1 - 0.999 ^ k)) + 1e-8))
  end
  return total / n
end

-- Every case is scored by the mean of |x - xs|^2 / 2, which costs next to nothing.
local function run(inputs)
  local xs = inputs.loss == "newsvendor" and em.ones(inputs.d) * 0.5 / math.sqrt(inputs.d) or truth(inputs.d)
  local sample, loss = LOSSES[inputs.loss](xs)
  local problem = em.problem {
    d = inputs.d, domain = em.ball { p = inputs.p }, sample = sample, loss = loss, optimum = 0,
    risk = function(x) return 0.5 * (x - xs):dot(x - xs) end,
  }
  local method = inputs.adam and adam or em.online.mirror_descent {
    step = 0.2 / math.sqrt(inputs.n), prox = inputs.p == 1 and "entropy" or inputs.p == 2 and "euclid" or "pnorm",
  }
  return em.trials { problem = problem, method = method, n = inputs.n, trials = inputs.trials, seed = 1 }:mean()
end

local cases = {}
local function case(name, task, target, inputs)
  inputs.p, inputs.n, inputs.trials = inputs.p or 2, inputs.n or 10000, inputs.trials or 200
  cases[#cases + 1] = { name = name, task = task, target = target, inputs = inputs, run = run, tolerance = 0.25 }
end

for _, d in ipairs { 5, 100 } do
  for _, p in ipairs { 1, 1.5, 2 } do
    case(("least_squares_p%g_d%d"):format(p, d), "compiled", 2, { loss = "least_squares", d = d, p = p })
  end
  for _, loss in ipairs { "logistic", "huber", "newsvendor" } do
    case(("%s_d%d"):format(loss, d), "compiled", 2, { loss = loss, d = d })
  end
  case("untraced_d" .. d, "plain_loop", 1, { loss = "branching", d = d, n = 1000, trials = 96 })
  case("lua_method_d" .. d, "plain_loop", 1, { loss = "least_squares", adam = true, d = d, n = 1000, trials = 96 })
end

-- Offline ERM to a gap of 1e-5, on rows drawn from one table. A user's loss is scored by distance from the full fit.
local ROW_LOSSES = {
  logistic = function(z, y) return em.softplus(-y * z) end,
  absolute = function(z, y) return em.abs(z - y) end,
  huber = function(z, y)
    local r = math.abs(z - y)
    return r < 1 and r * r / 2 or r - 0.5
  end,
}

local function population(o)
  return function()
    local rng = em.rng(1)
    o.X = rng:normal(o.rows, o.d) * em.geomspace(1, 1 / (o.spread or 1), o.d)
    o.y = o.X:dot(rng:sphere(o.d)) + rng:laplace(o.rows)
    o.y, o.l2 = o.loss == "logistic" and em.sign(o.y) or o.y, o.loss == "logistic" and 1e-3 or 0
    return o
  end
end

local function mean_excess(problem, o)
  local method = em.offline.erm { delta = 1e-5 }
  return em.trials { problem = problem, method = method, n = o.n, trials = o.trials, seed = 1 }:mean()
end

local function own_erm(o)
  local X, y, l2, loss = o.X, o.y, o.l2, ROW_LOSSES[o.loss]
  local total = em.problems.dataset { X = X, y = y, loss = o.loss, l2 = l2 }
  local problem = em.problem {
    d = o.d, optimum = 0,
    sample = function(rng)
      local row = rng:integer(1, #X)
      return X[row], y[row]
    end,
    loss = function(x, a, b) return loss(a:dot(x), b) + (l2 > 0 and l2 / 2 * x:dot(x) or 0) end,
    risk = function(x) return (x - total.solution):norm() ^ 2 end,
  }
  return mean_excess(problem, o)
end

local function dataset_erm(o)
  return mean_excess(em.problems.dataset { X = o.X, y = o.y, loss = o.loss, l2 = o.l2 }, o)
end

for name, inputs in pairs {
  erm_logistic_d7 = { loss = "logistic", rows = 2000, d = 7, n = 300, trials = 200 },
  erm_logistic_d83 = { loss = "logistic", rows = 4000, d = 83, n = 2000, trials = 24 },
  erm_huber_ill_d30 = { loss = "huber", rows = 2000, d = 30, spread = 30, n = 1000, trials = 48 },
  erm_absolute_d20 = { loss = "absolute", rows = 1000, d = 20, n = 400, trials = 48 },
  dataset_logistic = { loss = "logistic", rows = 3001, d = 37, n = 500, trials = 200 },
  dataset_squared_tall = { loss = "squared", rows = 50000, d = 23, n = 2000, trials = 200 },
} do
  local is_own = name:find "^erm" ~= nil
  inputs.by_distance = is_own
  cases[#cases + 1] = { name = name, task = "refits", target = 2, inputs = population(inputs), tolerance = 0.3,
    run = is_own and own_erm or dataset_erm }
end
table.sort(cases, function(a, b) return a.name < b.name end)
return cases
