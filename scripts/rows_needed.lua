-- How many rows of a CSV file a linear model needed, and how many it needs for half the error.
-- The error is the share of the model's gain over a constant prediction that is still missing.
local o = em.params {
  file = "", target = "", drop = "", loss = "", positive = "", missing = "error",
  l2 = 0.01, error = 0.02, sigma = 0.1, trials = 200,
}
local data = o.file == "" and em.data "breast_cancer" or em.read.csv(o.file)
local target = o.target ~= "" and o.target or o.file == "" and "diagnosis"
  or error("name the column to predict with target=NAME", 0)
local drop = {}
for name in o.drop:gmatch "[^,]+" do
  drop[#drop + 1] = name
end

local X, y = data:split(target, {
  drop = drop[1] and drop, missing = o.missing, standardize = true, positive = o.positive ~= "" and o.positive or nil,
})
local two_classes = (em.eq(y, y:min()) + em.eq(y, y:max())):sum() == #y
local loss = o.loss ~= "" and o.loss or two_classes and "logistic" or "squared"
local problem = em.problems.dataset { X = X, y = y, loss = loss, l2 = o.l2, intercept = true }
print(("Predicting %s from %d features of %d rows, with the %s loss and l2 = %g."):format(
  target, X.cols, X.rows, loss, o.l2))
print(("All rows bring the objective from %.4g, for a constant prediction, down to %.4g.\n"):format(
  problem.optimum + problem.baseline, problem.optimum))
if problem.baseline <= 1e-8 * problem.optimum then
  error("the features do not help to predict " .. target .. ", so there is no gain to reach", 0)
end

local shares = { 4 * o.error, 2 * o.error, o.error, o.error / 2 }
local study = em.scaling {
  problem = problem, methods = { fit = em.offline.erm() }, eps = em.array(shares) * problem.baseline,
  sigma = o.sigma, trials = o.trials,
}
print(study)

print(("\nWith probability %g, and with 95%% intervals:"):format(1 - o.sigma))
for i = 3, 4 do
  local row = study.table[i]
  print(("  %.0f rows [%.0f, %.0f] give all but %g%% of that gain%s"):format(
    row.n, row.low, row.high, 100 * shares[i], row.n > X.rows and ": more than you have." or "."))
end

local rows = study.table
em.plot {
  { x = em.array(shares) * 100, y = rows.n, low = rows.low, high = rows.high, style = "linespoints", label = "needed" },
  { x = { 100 * shares[4], 100 * shares[1] }, y = { X.rows, X.rows }, style = "dashed", label = "in the data" },
  title = "Rows needed to predict " .. target, xlabel = "gain still missing, %", ylabel = "rows",
  logx = true, logy = true, file = "rows_needed.png",
}
print "Wrote rows_needed.png."
