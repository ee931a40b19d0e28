-- Projections, random numbers, mirror descent trials and a whole study.
local em = require "ermine"

local cases = {}

for _, p in ipairs { 1, 1.5, 2.5, 3 } do
  for _, shape in ipairs { { 20000, 100 }, { 100000, 7 }, { 2, 1000000 } } do
    local ball = em.ball { p = p }
    cases[#cases + 1] = {
      name = ("project_p%g_d%d"):format(p, shape[2]),
      task = "project",
      inputs = function()
        local Y = em.rng(1):normal(shape[1], shape[2])
        for i = 1, Y.rows do
          Y[i] = Y[i] * (2 / Y[i]:norm(p))
        end
        return { Y = Y, p = p + 0.0, repeats = 10 }
      end,
      run = function(inputs)
        local projected
        for _ = 1, inputs.repeats do
          projected = ball:project(inputs.Y)
        end
        return projected
      end,
      score = function(projected) return em.abs(projected):sum() end,
      tolerance = 1e-10,
    }
  end
end

cases[#cases + 1] = {
  name = "normal",
  inputs = { size = 10000, repeats = 3000 },
  run = function(inputs)
    local rng, block = em.rng(1), nil
    for _ = 1, inputs.repeats do
      block = rng:normal(inputs.size)
    end
    return block:std()
  end,
  tolerance = 0.05,
}

-- The two sides draw differently, so their mean excesses agree only to sampling error.
for _, d in ipairs { 100, 37, 5 } do
  for _, p in ipairs { 1, 1.5, 2 } do
    cases[#cases + 1] = {
      name = ("mirror_descent_p%g_d%d"):format(p, d),
      task = "mirror_descent",
      target = 4,
      inputs = { d = d, p = p + 0.0, n = 10000, trials = 200 },
      run = function(o)
        local solution = em.zeros(d)
        solution[1] = 0.5
        return em.trials {
          problem = em.problems.regression { d = d, p = p, s = 0.5, solution = solution },
          method = em.online.mirror_descent { step = 0.2 / math.sqrt(o.n) },
          n = o.n, trials = o.trials, seed = 1,
        }:mean()
      end,
      tolerance = 4 * math.sqrt(4 / (d * 200)),
    }
  end
end

cases[#cases + 1] = {
  name = "learning_curve",
  target = 5,
  inputs = { d = 20, sizes = { 64, 128, 256, 512, 1024, 2048, 4096, 8192 }, trials = 400 },
  run = function(o)
    local fits = em.learning_curve {
      problem = em.problems.growth { d = o.d, gamma = 2, s = 0.5 },
      methods = { online = em.online.sgd { step = "constant" }, offline = em.offline.erm() },
      n = o.sizes, trials = o.trials, seed = 1,
    }.fits
    return { fits.online.exponent, fits.offline.exponent }
  end,
  tolerance = 0.05,
}

return cases
