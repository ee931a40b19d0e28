-- A lasso path: the order in which a wine's measurements enter a model of its alcohol.
local o = em.params { target = "alcohol", count = 80, labelled = 6 }
local X, y, names = em.data("wine"):split(o.target, { standardize = true, drop = "cultivar" })
local path = em.erm.path { X = X, y = y, intercept = true, count = o.count }

local entering = {}
for j = 1, #names do
  local first = path.x:col(j):find()[1]
  entering[j] = first and path.l1[first] or 0
end
local order = em.array(-em.array(entering)):argsort()

local figure = { logx = true, xlabel = "l1", ylabel = "standardised coefficient", file = "lasso_path.png" }
for rank, j in ipairs(order) do
  local curve = { x = path.l1, y = path.x:col(j), color = "gray", width = 0.5 }
  if rank <= o.labelled then
    curve.label, curve.color, curve.width = names[j], rank, 1
  end
  figure[#order + 1 - rank] = curve -- the first to enter is drawn on top
end
figure.title = "Lasso path for " .. o.target
em.plot(figure)

local features = em.frame({ feature = names, enters = entering, last = path[#path].x }, { "feature", "enters", "last" })
local gaps = path.table.gap / path.table.value
print(("%d lasso fits of %s. Each feature, the l1 at which it enters, and its last coefficient:\n%s\n")
  :format(#path, o.target, features:take(order)))
print(("The largest gap is %.2g of the value. Wrote lasso_path.png."):format(gaps:max()))
