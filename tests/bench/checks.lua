-- The checks, beside scipy.optimize on the same ratios. Each side must come within 1% of the true constant.
local em = require "ermine"

-- A user's risk: a quadratic with curvatures from 0.01 to 1 in a random basis, plus a quartic term.
local function bowl(d)
  local G = em.rng(d):normal(d, d)
  local _, Q = em.linalg.eigh(G + G:transpose())
  local A = Q:transpose():dot(Q * em.geomspace(0.01, 1, d):reshape(d, 1))
  local function risk(x)
    return 0.5 * x:dot(A:dot(x)) + 0.25 * x:dot(x) ^ 2
  end
  return A, em.problem {
    d = d, domain = em.ball(), solution = em.zeros(d), risk = risk, loss = risk,
    sample = function(rng) return rng:normal() end,
  }
end

local cases = {}

local function add(name, check, truth, make)
  local problem
  cases[#cases + 1] = {
    name = name,
    task = "search",
    inputs = function()
      local inputs
      inputs, problem = make()
      inputs.check = check
      return inputs
    end,
    run = function(o)
      return em.check[check] { problem = problem, of = "risk", gamma = o.gamma, seed = 1 }.constant
    end,
    agree = function(ours, theirs)
      return math.max(math.abs(ours / truth - 1), math.abs(theirs / truth - 1)) <= 0.01,
        ("%g and %g against %g"):format(ours, theirs, truth)
    end,
  }
end

for _, d in ipairs { 10, 100 } do
  for _, case in ipairs {
    { "lipschitz", 2 }, { "smoothness", 4 }, { "strong_convexity", 0.01 }, { "pl", 0.01 }, { "growth", 0.005, 2 },
  } do
    add(("%s_d%d"):format(case[1], d), case[1], case[2], function()
      local A, problem = bowl(d)
      return { A = A, gamma = case[3] }, problem
    end)
  end
end

add("growth_flat_d100", "growth", 0.75, function()
  local problem = em.problems.flat { d = 100 }
  return { flat = problem.native.vector, gamma = 4 }, problem
end)

return cases
