-- Equation (4) at p = 1: the l1 ball costs a factor ln d, and the l2 ball costs nothing for d.
local o = em.params { d = { 4, 16, 64, 256, 1024 }, n = 256, trials = 200, tolerance = 0.15 }
assert(#o.d >= 3, "d must list at least three dimensions")
table.sort(o.d)
local methods = { ["mirror descent"] = em.online.mirror_descent(), ERM = em.offline.erm() }

local rows = em.sweep { grid = { p = { 1, 2 }, method = methods, d = o.d }, run = function(point)
  -- The worst bias is one that n draws can barely tell from the noise of the other coordinates.
  local problems, blur = {}, point.p == 1 and math.log(2 * point.d) or 0.25
  for i, size in ipairs(em.geomspace(1, 4, point.p == 1 and 24 or 6)) do
    local b = math.min(1, size * math.sqrt(blur / o.n))
    problems[i] = em.problems.rademacher { d = point.d, p = point.p, k = point.p == 1 and 1 or point.d, b = b }
  end
  local row = em.learning_curve { problem = problems, methods = point.method, n = o.n, trials = o.trials }.table[1]
  return { factor = o.n * row.excess ^ 2, low = o.n * row.low ^ 2, high = o.n * row.high ^ 2 }
end }
print(("The factor N eps^2 at N = %d, with eps the 0.9 quantile of the excess at the worst bias.\n"):format(o.n))

local figure = { title = "The factor ln d at p = 1", xlabel = "dimension d", ylabel = "N eps²", logx = true }
for color, name in ipairs { "mirror descent", "ERM" } do
  for p = 1, 2 do
    local part = rows:where(function(row) return row.p == p and row.method == name end)
    local factor, last, label = part.factor, #part, ("%s, p = %d"):format(name, p)
    print(("%s:\n%s"):format(label, part:select { "d", "factor", "low", "high" }))
    figure[#figure + 1] = { x = part.d, y = factor, low = part.low, high = part.high, style = "linespoints",
      color = color + 2 * (p - 1), label = label }
    if part.low[last] <= part.high[1] then
      print(("Verdict: no cost of d: the factor goes from %.2f to %.2f.\n"):format(factor[1], factor[last]))
    else
      -- A straight line in ln d; its intercept is the cost of the confidence.
      local logs = em.log(part.d)
      local line = em.linalg.lstsq(em.vstack { em.ones(last), logs }:transpose(), factor)
      local fitted, formula = line[1] + line[2] * logs, ("%.1f + %.2f ln d"):format(line[1], line[2])
      local stray = em.abs(factor / fitted - 1):max()
      print(("Verdict: the factor grows, %s ln d: it strays up to %.0f%% from %s.\n"):format(
        stray <= o.tolerance and "and follows" or "but does NOT follow", 100 * stray, formula))
      figure[#figure + 1] = { x = part.d, y = fitted, style = "dashed", color = color, label = formula }
    end
  end
end
figure.file = "claim_l1_factor.png"
em.plot(figure)
