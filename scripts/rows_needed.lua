-- How many rows of a CSV file a linear model needed, and how many it needs for half the error.
-- The error is the share of the model's gain over a constant prediction that is still missing.
-- Give file= and target=, the column to predict; drop=a,b leaves out columns. A target of two values gets the
-- logistic loss, and one of numbers the squared loss; of more labels, name one in positive=. Identifiers, empty
-- columns and text with over `levels` values are left out. An empty cell gets its column's mean (or missing=drop).
local o = em.params {
  file = "", target = "", drop = "", loss = "", positive = "", missing = "mean", levels = 50,
  l2 = 0.01, error = 0.02, sigma = 0.1, trials = 200,
}
if not (o.error > 0 and o.error < 1) then
  error(("error is a share between 0 and 1, such as 0.02 for 2%%; got %g"):format(o.error), 0)
end
local data = o.file == "" and em.data "breast_cancer" or em.read.csv(o.file)
local target = o.target ~= "" and o.target or o.file == "" and "diagnosis"
  or error("name the column to predict with target=NAME, one of: " .. table.concat(data:names(), ", "), 0)

local function survey(values)
  local seen, distinct, present, example = {}, 0, 0, nil
  for _, value in ipairs(values) do
    if value == value and value ~= "" then
      distinct, present, example = distinct + (seen[value] and 0 or 1), present + 1, example or value
      seen[value] = true
    end
  end
  return distinct, present, example
end

local function why_useless(name, distinct, present, example)
  if distinct < 2 then
    return present == 0 and "it is empty" or "it has one value"
  elseif type(example) == "string" then
    return distinct > math.min(o.levels, math.max(present / 2, 5))
      and ("it has %d different texts, such as '%s'"):format(distinct, example)
  end
  local is_named_id = (" " .. name):lower():find "[ _.]id$" or name:find "%lI[dD]$"
  return is_named_id and distinct > present / 2 and "it is an identifier"
end

local drop, dropped = {}, { [target] = true }
for name in o.drop:gmatch "%s*([^,]*[^,%s])" do
  drop[#drop + 1], dropped[name] = name, true
end
data:column(target)
for name, values in pairs(data) do
  local distinct, present, example = survey(values)
  local reason = not dropped[name] and why_useless(name, distinct, present, example)
  if not (reason or dropped[name]) and type(example) == "string" then
    print(("'%s' is text, with %d categories."):format(name, distinct))
  end
  if reason then
    drop[#drop + 1] = name
    print(("Leaving out '%s': %s."):format(name, reason))
  elseif present < #data and o.missing ~= "error" and (name == target or not dropped[name]) then
    print(("'%s' lacks %d of its %d values: %s."):format(name, #data - present, #data,
      (name == target or o.missing == "drop") and "those rows are left out" or "the mean stands in"))
  end
end

local X, y = data:split(target, {
  drop = drop[1] and drop, missing = o.missing, standardize = true, positive = o.positive ~= "" and o.positive or nil,
})
local two_classes = (em.eq(y, y:min()) + em.eq(y, y:max())):sum() == #y
local loss = o.loss ~= "" and o.loss or two_classes and "logistic" or "squared"
local problem = em.problems.dataset { X = X, y = y, loss = loss, l2 = o.l2, intercept = true }
print(("Predicting %s from %d features of %d rows, with the %s loss and l2 = %g."):format(
  target, X.cols, X.rows, loss, o.l2))
print(("All rows bring the objective from %.4g, for a constant prediction, down to %.4g."):format(
  problem.optimum + problem.baseline, problem.optimum))
if problem.baseline <= 1e-8 * problem.optimum then
  error("the features do not help to predict " .. target .. ", so there is no gain to reach", 0)
end

local shares = { 4 * o.error, 2 * o.error, o.error, o.error / 2 }
local rows = em.scaling {
  problem = problem, methods = { fit = em.offline.erm() }, eps = em.array(shares) * problem.baseline,
  sigma = o.sigma, trials = o.trials,
}.table

print(("\nWith probability %g, for rows drawn like yours, and with 95%% intervals:"):format(1 - o.sigma))
for i, share in ipairs(shares) do
  local row = rows[i]
  local count = row.n == math.huge and "over a million rows"
    or ("%.0f rows [%.0f, %.0f]"):format(row.n, row.low, row.high)
  print(("  %s give all but %g%% of that gain%s"):format(count, 100 * share,
    row.n > X.rows and ": more than you have." or "."))
end

em.plot {
  { x = em.array(shares) * 100, y = rows.n, low = rows.low, high = rows.high, style = "linespoints", label = "needed" },
  { x = { 100 * shares[4], 100 * shares[1] }, y = { X.rows, X.rows }, style = "dashed", label = "in the data" },
  title = "Rows needed to predict " .. target, xlabel = "gain still missing, %", ylabel = "rows",
  logx = true, logy = true, file = "rows_needed.png",
}
print "Wrote rows_needed.png."
