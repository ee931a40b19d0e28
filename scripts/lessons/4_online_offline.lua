-- # Online against offline
-- An online method, such as stochastic gradient descent, uses each sample once and
-- forgets it. An offline method, empirical risk minimisation (ERM), keeps all N samples
-- and minimises their average loss. Does keeping them save samples?
--
-- Try `d = 16`, and more noise `s`.
local d, s = 8, 0.5

-- ## The same samples, used in two ways
-- In the plane, SGD wanders around the solution and answers with an average of its
-- path. ERM's answer for the same draws is a single point. Both close in as N grows.
local plane = em.problems.regression { d = 2, s = s }
local function dot(x, label)
  return { x = { x[1] }, y = { x[2] }, style = "points", width = 2, label = label }
end
for k = 2, 9 do
  local n = 1 << k
  local online = em.run { problem = plane, method = em.online.sgd(), n = n, seed = 1, path = true }
  local offline = em.run { problem = plane, method = em.offline.erm(), n = n, seed = 1 }
  em.plot { { x = online.path:col(1), y = online.path:col(2), color = "gray", width = 0.4 },
    dot(online.x, "SGD"), dot(offline.x, "ERM"), dot(plane.solution, "solution"),
    xlim = { -0.2, 0.9 }, ylim = { -0.2, 0.9 }, equal = true, legend = "outside", title = "N = " .. n }
end

-- ## The same rate
-- For least squares, both need N proportional to 1/ε. Compare the slopes, and then the
-- heights: what separates the methods here is only a constant factor.
local methods = { online = em.online.sgd(), offline = em.offline.erm() }
local study = em.scaling { problem = em.problems.regression { d = d, s = s },
  methods = methods, eps = em.geomspace(0.02, 0.001, 5) }
study:plot()
print(study:summary())

-- ## Where the dimension matters
-- In Feldman's convex problem, a small sample has many minimisers, and some are bad. To
-- rule those out ERM needs one more sample for every 8 more dimensions. SGD never moves
-- far without evidence, and a regulariser gives ERM the same caution.
local function feldman(size) return em.problems.feldman { n = size // 8 } end
local function needs(method, label)
  local found = em.scaling { problem = feldman, vary = { d = { 16, 32, 48, 64, 80 } },
    methods = { method }, eps = 0.125, max_n = 64 }.table
  print(("%-12s N = %s"):format(label, found.n))
  return { x = found.d, y = found.n, style = "linespoints", label = label }
end
em.plot { needs(em.offline.erm(), "offline"), needs(em.online.sgd(), "online"),
  needs(em.offline.regularized(), "regularized"), xlabel = "d", ylabel = "sample size N" }
