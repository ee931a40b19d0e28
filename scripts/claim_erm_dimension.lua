-- Equation (6): ERM pays for the dimension, and regularisation removes the cost.
local o = em.params { bits = { 4, 6, 8, 10, 12 }, hidden_d = { 16, 64, 256, 1024, 4096 }, rho = 0.5, sigma = 0.1,
  trials = 200 }
local methods = { SGD = em.online.sgd(), ERM = em.offline.erm(), regularized = em.offline.regularized() }

-- ERM fails until each of a problem's `parts(d)` hiding places has been seen, and that law is exact.
local function measure(title, problem, dimensions, parts)
  local study = em.scaling { problem = problem, vary = { d = dimensions }, methods = methods, eps = o.rho / 4,
    sigma = o.sigma, trials = o.trials, max_n = math.ceil(32 / o.rho ^ 2) }
  print(("%s\n"):format(study))
  local law = em.log(-em.expm1(math.log(1 - o.sigma) / parts(em.array(dimensions)))) / math.log(1 - o.rho)
  for _, name in ipairs(study.names) do
    local rows = study.table:where(function(row) return row.method == name end):sort "d"
    local first, last = rows[1], rows[#rows]
    print(("Verdict: on %s, %s %s: N goes from %g at d = %d to %g at d = %d."):format(title, name,
      last.low > first.high and "pays for the dimension" or "shows no cost of the dimension",
      first.n, first.d, last.n, last.d))
  end
  print()
  local panel = { title = title, xlabel = "dimension d", ylabel = "sample size N", ylim = { 0, 1.7 * law:max() } }
  for i, name in ipairs(study.names) do
    local rows = study.table:where(function(row) return row.method == name end)
    panel[i] = { x = rows.d, y = rows.n, low = rows.low, high = rows.high, style = "linespoints", label = name }
  end
  panel[#panel + 1] = { x = dimensions, y = em.ceil(law), style = "dashed", color = 1, label = "ERM's law" }
  return panel
end

local linear = measure("feldman", function(d) return em.problems.feldman { n = d // 8, rho = o.rho } end,
  8 * em.array(o.bits), function(d) return 2 ^ (d / 8) end)
local logarithmic = measure("hidden", function(d) return em.problems.hidden { d = d, rho = o.rho } end,
  o.hidden_d, function(d) return d end)
linear.title, logarithmic.title, logarithmic.logx = "feldman: ERM needs N ~ d", "hidden: ERM needs N ~ ln d", true
em.plot { panels = { linear, logarithmic }, file = "claim_erm_dimension.png" }
