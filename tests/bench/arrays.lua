-- Array operations as users' own methods call them, from tiny vectors to ones beyond the cache.
local em = require "ermine"

local cases = {}

local function add(task, rows, cols, repeats, target, step)
  cases[#cases + 1] = {
    name = ("%s_%d%s"):format(task, rows, cols and "x" .. cols or ""),
    task = task,
    target = target,
    inputs = function()
      local rng = em.rng(1)
      return { a = rng:normal(rows, cols), x = rng:normal(cols or rows), repeats = repeats }
    end,
    run = function(inputs)
      local a, x, result = inputs.a, inputs.x, nil
      for _ = 1, repeats do
        result = step(a, x)
      end
      return result
    end,
    score = function(result) return em.abs(result):sum() end,
    tolerance = 1e-8,
  }
end

local function sgd_step(a, x) return x - 0.01 * (a:dot(x) - 1) * a end
local function adam_step(a, x) return x - 0.01 * a / (em.sqrt(0.9 * x ^ 2 + 0.1 * a ^ 2) + 1e-8) end

for _, d in ipairs { 5, 100 } do
  add("sgd_step", d, nil, 30000, 2, sgd_step)
  add("adam_step", d, nil, 10000, 2, adam_step)
end
add("adam_step", 100000, nil, 100, 1, adam_step)
add("sgd_step", 2000000, nil, 10, 1, sgd_step)
add("softplus", 100000, nil, 30, 2, function(a) return em.softplus(a) end)
add("sort", 100000, nil, 20, 1, function(a) return a:sort() end)
add("quantile", 100000, nil, 30, 1, function(a) return a:quantile { 0.9 } end)
add("standardize", 5000, 50, 50, 1, function(A) return (A - A:mean(1)) / A:std(1) end)
add("solve", 300, 300, 20, 1, em.linalg.solve)

return cases
