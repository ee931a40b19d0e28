-- Fits a linear model to your own CSV or LIBSVM file, as in: ermine fit file=mine.csv target=price
-- The target is the last column unless named. The loss is logistic for two labels, else squared.
local o = em.params {
  file = "", target = "", drop = "", missing = "error", positive = "", loss = "auto",
  l1 = 0.0, l2 = 1e-3, tau = 0.5, delta = 1.0, intercept = true, standardize = true,
}
local function given(text) return text ~= "" and text or nil end

local function is_libsvm(path)
  local file <close> = io.open(path)
  local head = file and file:read(1 << 16) or ""
  head = "\n" .. head:gsub("#[^\r\n]*", "") .. "\n"
  return head:find "[\r\n][^%w]*%d[%d.eE+-]*[ \t]+%w+:[%d.eE+-]+%s" and not head:find "[,;]"
end

local X, y, names, target
local center, scale = 0, 1
if is_libsvm(o.file) then -- stays sparse, and so is not standardised
  if given(o.target .. o.drop .. o.positive) then
    error("target, drop and positive name the columns and labels of a CSV file, but this one is LIBSVM", 0)
  end
  X, y = em.read.libsvm(o.file)
  names, target = em.ones(X.cols):cumsum(), "the label"
else
  local data = given(o.file) and em.read.csv(o.file) or em.data "breast_cancer"
  local columns, drop = data:names(), {}
  for name in o.drop:gmatch "%s*([^,]+)" do
    drop[#drop + 1] = name
  end
  target = given(o.target) or columns[#columns]
  if not given(o.target) then
    print(("Taking the last column, %s, as the target; name another with target=."):format(target))
  end
  X, y, names = data:split(target, { drop = drop[1] and drop, missing = o.missing, positive = given(o.positive) })
  local labels = data:column(target)
  if type(labels) == "table" then
    local last = ""
    for _, label in ipairs(labels) do
      last = label > last and label or last
    end
    target = ("%s = %s"):format(target, given(o.positive) or last)
  end
  if o.standardize then
    local ones, varies = em.ones(X.rows), em.gt(X:max(1), X:min(1))
    center = o.intercept and em.where(varies, X:mean(1), X[1]) or 0 * varies
    X = X - ones:outer(center)
    scale = em.where(varies, X:norm(2, 1) / math.sqrt(X.rows), 1)
    X = X / ones:outer(scale)
  end
end

local two_labels = y:min() < y:max() and #((y - y:min()) * (y - y:max())):find() == 0
local loss = o.loss ~= "auto" and o.loss or two_labels and "logistic" or "squared"
local fit = em.erm.solve {
  X = X, y = y, loss = loss, l1 = o.l1, l2 = o.l2, intercept = o.intercept,
  tau = o.tau ~= 0.5 and o.tau or nil, delta = o.delta ~= 1 and o.delta or nil,
}

local x, z = fit.x / scale, fit:predict(X)
local intercept = fit.intercept - (center * x):sum()
local COLUMNS = { "feature", "coefficient" }
local model = em.frame({ feature = names, coefficient = x }, COLUMNS)
print(("A model of %s from %d rows and %d features: %s loss, l1 = %g, l2 = %g%s."):format(
  target, X.rows, X.cols, loss, o.l1, o.l2, scale ~= 1 and " on standardised features" or ""))
print(("The objective is %.8g, proved to be within %.1g of the best.\n"):format(fit.value, fit.gap))
print(model:take(em.array(-em.abs(fit.x)):argsort()):head(20))
print(("\nThese are the %d strongest, in the file's units. The intercept is %.6g."):format(math.min(20, #x), intercept))

local figure = { file = "fit.png", title = target, xlabel = "prediction" }
if fit.classes then
  print(("It misclassifies %d of the rows that it was fitted to."):format(#(fit:classify(X) - y):find()))
  for k, class in ipairs(fit.classes) do
    local scores = z:take((1 - em.gt(em.abs(y - class), 0)):find()):sort()
    local share = em.ones(#scores):cumsum() / #scores
    figure[k] = { x = scores, y = k == 1 and 1 - share or share, style = "steps", label = ("class %g"):format(class) }
  end
  figure.xlabel, figure.ylabel = "threshold on the score", "share of the class that is misclassified"
else
  print(("On the rows it was fitted to, the root mean square error is %.6g."):format((z - y):norm() / math.sqrt(#y)))
  figure[1] = { x = z, y = y, style = "points" }
  figure[2] = { x = { z:min(), z:max() }, y = { z:min(), z:max() }, style = "dashed", color = "black" }
  figure.ylabel = "observed"
end
local rows = { "(intercept)" }
for j = 1, #x do
  rows[j + 1] = type(names[j]) == "string" and names[j] or ("%d"):format(j)
end
em.write.csv("fit.csv", em.frame({ feature = rows, coefficient = em.concat { intercept, x } }, COLUMNS))
em.plot(figure)
print "Wrote every coefficient to fit.csv, and fit.png."
