-- version1_all.journal holds this script's run, and version1_all.csv its rows. Never change the three files:
-- they stand for the journals that users keep. A new kind of work gets a new fixture.
local ODD = {0 / 0, -0.0, math.huge, 5e-324}
em.sweep{grid = {name = {"α, β", "=1"}, size = {1, 2.5}}, trials = 2, run = function(point, _, trial)
  return {odd = ODD[trial + (point.size == 1 and 0 or 2)], even = trial == 2, text = trial == 1 and point.name or nil}
end}

local function own(name, risk)
  return em.problem{name = name, d = 2, domain = em.ball{}, risk = risk,
    sample = function(rng) return rng:normal(2) end,
    loss = function(x, a) return ((x - a) ^ 2):sum() end}
end
em.learning_curve{problem = {own "scored", own("known", function(x) return x:dot(x) end)}, n = {2, 4},
  methods = {offline = em.offline.erm(), online = em.online.sgd{step = 0.1}}, trials = 9, sigma = 0.5}
em.trials{problem = em.problems.growth{d = 2}, method = em.offline.regularized(), n = 50, trials = 2, eps = 0.1}
em.trials{problem = em.problems.game{d = 3}, method = em.online.mirror_descent(), n = 5, trials = 2}
em.trials{problem = em.problems.barycenter(), method = em.offline.erm(), n = 2, trials = 2}
em.trials{problem = em.problems.dataset{data = em.read.csv "rows.csv", target = "y", loss = "squared", l2 = 1},
  method = em.offline.erm(), n = 3, trials = 2}

local losses = em.overfit.unimodal_chain{objects = 12, errors = 2, length = 3}
em.overfit.analyze{losses = losses, train = 6, eps = 0.2}
em.overfit.localize{losses = losses, train = 6, splits = 500}

-- The run stops before these answers are scored.
local unscored = em.problem{name = "unscored", d = 1, domain = em.ball{}, sample = function(rng) return rng:normal() end,
  loss = function(x, a) return -(x[1] - a) ^ 2 end}
em.trials{problem = unscored, method = em.online.sgd{step = 0.1}, n = 2, trials = 2}
