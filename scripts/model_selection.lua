-- What picking the best model on a validation set costs: file= a CSV of losses, a column for each model.
local o = em.params { file = "", drop = { "" }, totals = "", train = 0, eps = 0.02, eta = 0.05, splits = 20000 }

-- With no file, the models are rules that call a tumour malignant if one feature is in its top 40%.
local function example()
  local X, y, features = em.data("breast_cancer"):split "diagnosis"
  local losses = {}
  for j, name in ipairs(features) do
    losses[name] = em.ne(em.gt(X:col(j), X:col(j):quantile(0.6)), em.gt(y, 0))
  end
  return em.frame(losses, features)
end

local sheet = o.file == "" and example() or em.read.csv(o.file, { totals = o.totals ~= "" and o.totals or nil })
local dropped, models = {}, {}
for _, name in ipairs(o.drop) do
  dropped[name] = name ~= "" and sheet:column(name)
end
for _, name in ipairs(sheet:names()) do
  if type(sheet:column(name)) == "table" then
    print(("Column '%s' is text, not losses, so it is left out."):format(name))
  elseif not dropped[name] then
    models[#models + 1] = name
  end
end

local losses = #models > 0 and sheet:select(models) or error("the file has no column of numbers left", 0)
local train = o.train ~= 0 and o.train or nil
local ok, found = pcall(em.overfit.analyze, { losses = losses, train = train, eps = o.eps, splits = o.splits })
if not ok then
  error(found .. (found:find "column '" and "\n(drop=NAME leaves out a column that holds no losses)" or ""), 0)
end
print(("The model with the least loss on %d objects is picked, and tested on the other %d.\n\n%s\n")
  :format(found.train, found.objects - found.train, found))
print(("The best model over all objects is '%s', with mean loss %.4g."):format(
  models[found.best], sheet:column(models[found.best]):mean()))
print(("The pick is as good as that %.1f%% of the time, and its loss looks %.3g lower than it tests, on average.")
  :format(100 * found.excess_pmf[1], found.mean_test - found.mean_train))

local bound = em.overfit.localize { losses = losses, train = found.train, eta = o.eta, splits = o.splits }
print(("With probability %g it is within %.3g of the best (estimated), and at most %.3g from it (proven)."):format(
  1 - o.eta, bound.truth, bound.bound))

local sizes, quantiles, lows, highs, proven = {}, {}, {}, {}, {}
for tenth = 1, 9 do
  local size = math.max(1, found.objects * tenth // 10)
  if size ~= sizes[#sizes] then
    local at, i = em.overfit.localize { losses = losses, train = size, eta = o.eta, splits = o.splits }, #sizes + 1
    sizes[i], quantiles[i], lows[i], highs[i], proven[i] = size, at.truth, at.low, at.high, at.bound
  end
end
local shares, excess = em.linspace(0.01, 0.98, 400), { y = {}, low = {}, high = {} }
for i, share in ipairs(shares) do
  excess.y[i], excess.low[i], excess.high[i] = found:quantile(share)
end
excess.x = shares
em.plot {
  panels = {
    {
      excess,
      title = ("The pick from %d objects"):format(found.train), xlabel = "share of the splits",
      ylabel = "loss above the best, at most",
    },
    {
      { x = sizes, y = quantiles, low = lows, high = highs, style = "linespoints", label = "estimated" },
      { x = sizes, y = proven, style = "linespoints", label = "proven bound" },
      title = "How many objects to pick on", xlabel = "objects",
      ylabel = ("loss above the best, %g quantile"):format(1 - o.eta),
    },
  },
  columns = 2, file = "model_selection.png",
}
print "\nWrote model_selection.png."
