-- Transport and barycenters beside POT and HiGHS. Quick solves are repeated, for the clock's sake.
local em = require "ermine"
local transport = em.transport

local function clouds(n, extra)
  return function()
    local rng = em.rng(1000 + n)
    local m = extra.cols or n
    local a, b, d = 0.5 + rng:uniform(n), 0.5 + rng:uniform(m), extra.d or 2
    local cost = transport.cost { x = rng:uniform(n, d), y = rng:uniform(m, d) + (extra.shift or 0) }
    if extra.uniform then
      a, b = em.ones(n), em.ones(n)
    end
    local repeats = m * n <= 400 and 2000 or m * n <= 1e4 and 50 or 1
    return { a = a / a:sum(), b = b / b:sum(), cost = cost / cost:max(), reg = extra.reg, repeats = repeats }
  end
end

local function solve(inputs)
  local result
  for _ = 1, inputs.repeats do
    result = transport.solve { a = inputs.a, b = inputs.b, cost = inputs.cost, reg = inputs.reg, tol = 1e-9 }
  end
  return result.cost
end

local function exact(name, n, target, extra)
  local inputs = clouds(n, extra or {})
  return { name = name, task = "exact", target = target, inputs = inputs, run = solve, tolerance = 1e-8 }
end

-- The task "accelerated" adds ott-jax to the peers, if it is installed.
local function entropic(n, reg, target, task)
  task = task or "sinkhorn"
  local name, inputs = ("%s_%d_reg_%g"):format(task, n, reg), clouds(n, { reg = reg })
  return { name = name, task = task, target = target, inputs = inputs, run = solve, tolerance = 1e-5 }
end

local function normalised(rows)
  local measures = em.vstack(rows) + 1e-6
  return measures / measures:sum(2):reshape(#rows, 1)
end

local function bumps(n, count, reg)
  local rng, z, rows = em.rng(2000 + n), em.linspace(0, 1, n), {}
  local function bump()
    local height, center, width = 0.3 + 0.7 * rng:uniform(), 0.2 + 0.6 * rng:uniform(), 0.03 + 0.07 * rng:uniform()
    return height * em.exp(-0.5 * ((z - center) / width) ^ 2)
  end
  for k = 1, count do
    rows[k] = bump() + bump()
  end
  return { measures = normalised(rows), cost = transport.cost { x = z }, reg = reg }
end

local function rings(side, count)
  local rng, z, rows = em.rng(3000 + side), em.linspace(0, 1, side), {}
  local function offset()
    return ((z - 0.3 - 0.4 * rng:uniform()) / (0.1 + 0.15 * rng:uniform())) ^ 2
  end
  for k = 1, count do
    local radius = em.sqrt(offset():outer(em.ones(side)) + offset())
    rows[k] = em.exp(-0.5 * ((radius - 1) / 0.2) ^ 2):reshape()
  end
  return normalised(rows), { z, z }
end

local function blurred(name, inputs, target)
  return {
    name = name,
    task = name:match "^bary_%dd",
    target = target or 10,
    inputs = inputs,
    run = function(given)
      return transport.barycenter { measures = given.measures, cost = given.cost, grid = given.grid, reg = given.reg }.x
    end,
    agree = function(ours, theirs)
      local apart = (ours - em.array(setmetatable(theirs, nil))):norm(1)
      return apart <= 1e-7, ("%g apart"):format(apart)
    end,
  }
end

local function images(side, reg)
  return function()
    local measures, grid = rings(side, 4)
    return { measures = measures, grid = grid, reg = reg }
  end
end

local function linear_programme(name, inputs)
  return {
    name = name,
    task = "bary_lp",
    target = 10,
    inputs = inputs,
    run = function(given) return transport.barycenter(given).value end,
    agree = function(ours, theirs) return math.abs(ours - theirs) <= 2e-8 end,
  }
end

return {
  exact("exact_12", 12, 2),
  exact("exact_17_by_9000", 17, 2, { cols = 9000 }),
  exact("exact_7000_by_130", 7000, 2, { cols = 130 }),
  exact("exact_370", 370, 2),
  exact("exact_100", 100, 2),
  exact("exact_1000", 1000, 2),
  exact("exact_1500", 1500, 3),
  exact("exact_3000", 3000, 3),
  exact("exact_1500_assignment", 1500, 3, { uniform = true }),
  exact("exact_1500_apart", 1500, 3, { shift = 2 }),
  exact("exact_1500_d20", 1500, 3, { d = 20 }),
  entropic(100, 5e-2, 3),
  entropic(1000, 5e-2, 2),
  entropic(100, 1e-3, 10),
  entropic(1000, 1e-3, 10),
  entropic(100, 5e-4, 20),
  entropic(1000, 5e-4, 20),
  entropic(100, 1e-3, 2, "accelerated"),
  entropic(700, 1e-3, 2, "accelerated"),
  blurred("bary_1d", function() return bumps(500, 10, 1e-3) end),
  blurred("bary_1d_many", function() return bumps(50, 700, 1e-2) end, 2),
  blurred("bary_1d_long", function() return bumps(2000, 2, 1e-2) end, 2),
  blurred("bary_2d", images(64, 2e-3)),
  blurred("bary_2d_128", images(128, 2e-3)),
  linear_programme("bary_lp", function() return bumps(60, 10) end),
  linear_programme("bary_lp_plane", function()
    local measures, grid = rings(10, 10)
    return { measures = measures, cost = transport.cost { grid = grid } / 2 }
  end),
}
