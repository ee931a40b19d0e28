-- A lasso path: the order in which a wine's measurements enter a model of its alcohol.
local o = em.params { target = "alcohol", count = 80, labelled = 6 }
local X, y, names = em.data("wine"):split(o.target, { standardize = true, drop = o.target ~= "cultivar" and "cultivar" or nil })
local path = em.erm.path { X = X, y = y, intercept = true, count = o.count }

local entering = {}
for j = 1, #names do
  local first = path.x:col(j):find()[1]
  entering[j] = first and path.l1[first] or 0
end
local order = (-em.array(entering)):argsort()

local figure = { logx = true, xlabel = "l1", ylabel = "coefficient of the standardised feature", file = "lasso_path.png" }
for rank, j in ipairs(order) do
  local named = rank <= o.labelled
  figure[#order + 1 - rank] =
    { x = path.l1, y = path.x:col(j), label = named and names[j] or nil, color = named and rank or "gray", width = named and 1 or 0.5 }
end
figure.title = "Lasso path for " .. o.target
em.plot(figure)

print(("%d lasso fits of %s on %d features. Each feature, and the largest l1 at which it is in the model:\n"):format(
  #path, o.target, #names))
print(em.frame({ feature = names, enters = entering, last = path[#path].x }, { "feature", "enters", "last" }):take(order))
print(("\nThe largest gap is %.2g of the value. Wrote lasso_path.png."):format((path.table.gap / path.table.value):max()))
