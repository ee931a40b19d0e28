-- Equations (4), (5): N ~ eps^-max(2, p) while N <= d, and d^(1 - 2/p) / eps^2 beyond.
local o = em.params { p = 3.0, d = 256, trials = 48, tolerance = 0.15 }
assert(o.d >= 128 and o.p >= 1 and o.p < math.huge, "d must be at least 128, and p finite and at least 1")
local power = math.max(2, o.p)

-- The rates are worst cases. Hard instances have a bias b that N draws can barely detect...
local function over_biases(d, least_n, most_n)
  local list, blur = {}, o.p > 2 and d or o.p == 1 and math.log(2 * d) or 1
  for i, b in ipairs(em.geomspace(4 * math.sqrt(blur / least_n), math.sqrt(blur / most_n), o.p > 2 and 6 or 20)) do
    local family = o.p > 2 and em.problems.coin or em.problems.rademacher
    list[i] = family { d = d, p = o.p, b = math.min(b, 1), k = o.p == 1 and 1 or d }
  end
  return list
end

-- ...or, for p > 2 and N <= d, about as many coordinates as the draws can visit.
local function over_widths()
  local list = {}
  for i, k in ipairs(em.geomspace(4, o.d, 13)) do
    list[i] = em.problems.coin { d = math.floor(k + 0.5), p = o.p, b = 1 }
  end
  return list
end

local function curve(name, problems, n)
  return em.learning_curve { problem = problems, methods = { [name] = em.online.mirror_descent() }, n = n,
    sigma = 0.5, trials = o.trials }
end

local few = curve("N <= d", o.p > 2 and over_widths() or over_biases(o.d, o.d / 8, o.d / 2),
  em.geomspace(o.d / 8, o.d / 2, 5))
local many = curve("N > d", over_biases(o.d, 4 * o.d, 16 * o.d), em.geomspace(4 * o.d, 16 * o.d, 3))
print(("Mirror descent on the %g-ball, d = %d.\n\n%s\n\n%s\n"):format(o.p, o.d, few, many))

local rows = em.sweep { grid = { d = em.floor(em.geomspace(o.d / 16, o.d, 5) + 0.5) }, run = function(point)
  local n = 16 * point.d
  local row = curve("online", over_biases(point.d, n, n), n).table[1]
  local bound = em.theory.online_convex { M = 1, p = o.p, d = point.d, eps = 1, equation = 5 }
  return { factor = n * row.excess ^ 2, low = n * row.low ^ 2, high = n * row.high ^ 2, bound = bound.n }
end }
local centred = em.log(rows.d) - em.log(rows.d):mean()
local weights = centred / centred:dot(centred)
local slope, predicted = weights:dot(em.log(rows.factor)), math.abs(weights:dot(em.log(rows.bound)))
print(("The factor N eps^2 at N = 16 d:\n%s\n"):format(rows:select { "d", "factor", "low", "high" }))

local function verdict(what, measured, theory, allowed)
  print(("Verdict: %s is %.2f, %s %.2g of the paper's %.2f."):format(what, measured,
    math.abs(measured - theory) <= allowed and "within" or "NOT within", allowed, theory))
end
verdict("(4): the exponent of eps while N <= d", few.fits["N <= d"].exponent, power, o.tolerance * power)
verdict("(5): the exponent of eps beyond", many.fits["N > d"].exponent, 2, o.tolerance * 2)
verdict("(5): the exponent of d, with any logarithm in it,", slope, predicted, o.tolerance)

-- Each regime's points, and the theory's slope through them as far as the other side of N = d.
local rates = { title = ("Exponent of eps: p = %g, d = %d"):format(o.p, o.d), xlabel = "sample size N",
  ylabel = "median excess risk", logx = true, logy = true }
for color, regime in ipairs { { few, power, { o.d / 8, 4 * o.d } }, { many, 2, { o.d / 4, 16 * o.d } } } do
  local study, exponent, ends = table.unpack(regime)
  local level = em.exp(em.log(study.table.excess * study.table.n ^ (1 / exponent)):mean())
  rates[2 * color - 1] = study:panel()[1]
  rates[2 * color - 1].color = color
  rates[2 * color] = { x = ends, y = level * em.array(ends) ^ (-1 / exponent), style = "dashed", color = color }
end
em.plot { file = "claim_lp_rate.png", panels = {
  rates,
  {
    { x = rows.d, y = rows.factor, low = rows.low, high = rows.high, style = "linespoints",
      label = ("measured: d^%.2f"):format(slope) },
    { x = rows.d, y = em.exp(em.log(rows.factor):mean() + predicted * centred), style = "dashed", color = 1,
      label = ("theory: d^%.2f"):format(predicted) },
    title = "Factor of the dimension", xlabel = "dimension d", ylabel = "N eps² at N = 16 d", logx = true, logy = true,
  },
} }
