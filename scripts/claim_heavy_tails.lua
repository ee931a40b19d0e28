-- N grows as ln(1/sigma) under light tails; heavy tails break that, and clipping mends it.
local o = em.params { sigma = { 0.1, 0.03, 0.01, 0.003, 0.001 }, df = 2.5, clip = 2.5, eps = 0.05, s = 0.7,
  tolerance = 0.25 }
assert(o.df > 2, "df must be above 2, so that the two noises can have one variance")
assert(#o.sigma >= 2, "sigma must list at least two values")
table.sort(o.sigma, function(a, b) return a > b end)
local methods = { ERM = em.offline.erm(), SGD = em.online.sgd { mu = 2 },
  clipped = em.online.sgd { mu = 2, clip = o.clip } }
local logs = -em.log(o.sigma)

local function measure(title, problem)
  local rows, last = { ERM = {}, SGD = {}, clipped = {} }, {}
  for _, sigma in ipairs(o.sigma) do
    local study = em.scaling { problem = problem, methods = methods, eps = o.eps, sigma = sigma,
      trials = math.ceil(math.max(4000, 20 / sigma)) }
    for _, row in ipairs(study.table) do
      table.insert(rows[row.method], { row.n, row.low, row.high })
    end
  end
  local panel = { title = title, xlabel = "ln(1 / sigma)", ylabel = "sample size N" }
  for i, name in ipairs { "ERM", "SGD", "clipped" } do
    local n, low, high = table.unpack(em.array(rows[name]):transpose():totable())
    print(("%s, %s:\n%s"):format(title, name,
      em.frame({ sigma = o.sigma, n = n, low = low, high = high }, { "sigma", "n" })))
    -- The least growth of N / ln(1/sigma) that the intervals allow.
    local growth = (low[#n] / logs[#n]) / (high[1] / logs[1])
    print(("Verdict: N grows %s ln(1/sigma): their ratio goes from %.1f to %.1f.\n"):format(
      growth > 1 + o.tolerance and "faster than" or "no faster than", n[1] / logs[1], n[#n] / logs[#n]))
    panel[i] = { x = logs, y = n, low = low, high = high, style = "linespoints", label = name }
    last[name] = rows[name][#n]
  end
  panel[4] = { x = logs, y = 2 * o.s ^ 2 / o.eps * logs, style = "dashed", color = "black",
    label = "ERM's law, normal noise" }
  return panel, last
end

-- In the plane ERM's N under normal noise is exactly 2 s^2 ln(1/sigma) / eps. The two noises have one variance.
local light = measure("Normal noise", em.problems.growth { d = 2, s = o.s })
local heavy, last = measure(("Student noise, df = %g"):format(o.df),
  em.problems.growth { d = 2, s = o.s * math.sqrt(1 - 2 / o.df), df = o.df })
print(("Verdict: under heavy tails clipping %s: at sigma = %g SGD needs N = %g, and %g when clipped."):format(
  last.clipped[3] < last.SGD[2] and "helps" or "is NOT shown to help", o.sigma[#o.sigma], last.SGD[1], last.clipped[1]))
em.plot { panels = { light, heavy }, file = "claim_heavy_tails.png" }
