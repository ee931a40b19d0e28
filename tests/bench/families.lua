-- The trials of each family, online and offline, beside the same loops in numba.
local em = require "ermine"

local SMALL_AND_LARGE = { 10, 100 }

-- The options of each family, which the peer reads under the same names.
local FAMILIES = {
  { "coin", { b = 0.5 } },
  { "rademacher", { b = 0.1 } },
  { "feldman", { rho = 0.02 }, { 32, 80 }, draws = 2e5 },
  { "hidden", { rho = 0.3, eta = 1e-3 } },
  { "hidden_max", { rho = 0.3, mu = 1.0 }, delta = 1e-2 },
  { "strong", { mu = 1.0, s = 0.5 } },
  { "regression", { s = 0.5 } },
  { "pl_sine", { s = 0.5 } },
  { "growth", { gamma = 3.0, s = 0.5 } },
  { "growth", { gamma = 2.0, s = 0.5, df = 5.0 }, label = "student" },
  { "flat", { s = 0.5 } },
  { "median", { a = 0.02 } },
  { "absreg", { s = 0.5 }, online_only = true },
}

local cases = {}

local function add(family, d, approach)
  local name, options = family[1], { [family[1] == "feldman" and "n" or "d"] = family[1] == "feldman" and d // 8 or d }
  for key, value in pairs(family[2]) do
    options[key] = value
  end
  local problem = em.problems[name](options)
  local n = family.draws and 200 or 2000
  cases[#cases + 1] = {
    name = ("%s_%s_d%d"):format(family.label or name, approach, d),
    task = approach,
    inputs = {
      family = family.label or name,
      options = family[2],
      start = problem.start,
      vector = problem.native.vector or problem.solution,
      n = n,
      trials = math.floor((family.draws or 2e7 / d) / n),
      step = 0.2 / math.sqrt(n),
      delta = family.delta,
    },
    run = function(o)
      local method = approach == "online" and em.online.sgd { step = o.step } or em.offline.erm { delta = o.delta }
      return em.trials { problem = problem, method = method, n = o.n, trials = o.trials, seed = 1 }
    end,
    -- The sides draw differently, so the peer's answers are scored here and compared within sampling error.
    agree = function(ours, answers)
      local theirs = em.zeros(#answers)
      for i, x in ipairs(answers) do
        theirs[i] = problem:excess { table.unpack(x) }
      end
      local allowed = 4.5 * math.sqrt(ours:var() / #ours + theirs:var() / #theirs) + 1e-12
      return math.abs(ours:mean() - theirs:mean()) <= allowed, ("%g against %g"):format(ours:mean(), theirs:mean())
    end,
  }
end

for _, family in ipairs(FAMILIES) do
  for _, d in ipairs(family[3] or SMALL_AND_LARGE) do
    add(family, d, "online")
    if not family.online_only then
      add(family, d, "offline")
    end
  end
end

return cases
