-- With a margin, choosing a threshold takes about 1/eps samples; without one, up to 1/eps^2.
local o = em.params { objects = 8000, cuts = 800, trials = 600, sigma = 0.1 }

local x = (2 * em.linspace(1, o.objects, o.objects) - 1) / o.objects - 1

-- Labels are positive at the given rate, spread evenly so that the population has no noise of its own.
local function thresholds(rate, bernstein, cuts)
  local sums = rate:cumsum()
  local y = em.floor(sums + 0.5) - em.floor(sums - rate + 0.5)
  local losses = em.overfit.thresholds { x = x, y = em.gt(y, 0.5), cuts = em.linspace(-1, 1, cuts + 1) }
  return em.problems.finite_class { losses = losses, bernstein = bernstein }
end

-- On one finite class the excess ends at zero, so the slow rate shows only in the worst of several.
local vanishing = {}
for j = 0, 8 do
  vanishing[j + 1] = thresholds(0.5 + 2 ^ (-2 - j / 2) * em.sign(x), 0, o.cuts // 10)
end

local CASES = {
  { "Margin", "P(y = 1) jumps from 1/4 to 3/4", thresholds(0.5 + em.sign(x) / 4, 1, o.cuts) },
  { "Soft margin", "P(y = 1) crosses 1/2 along a line", thresholds(0.5 + x / 2, 0.5, o.cuts) },
  { "No margin", "the worst of ever smaller jumps", vanishing },
}

local panels, fits = {}, { case = {}, exponent = {}, low = {}, high = {}, theory = {} }
for i, case in ipairs(CASES) do
  local study = em.learning_curve {
    problem = case[3], methods = { erm = em.offline.erm() }, n = em.geomspace(50, 1600, 6),
    sigma = o.sigma, trials = o.trials,
  }
  print(("\n== %s: %s ==\n%s"):format(case[1], case[2], study.table))
  panels[i] = study:panel { title = case[1] }
  for name, column in pairs(fits) do
    column[i] = name == "case" and case[1] or study.fits.erm[name] or 0 / 0
  end
end

print(("\nN ~ eps^-a for the %g quantile of ERM's excess risk, with 95%% intervals."):format(1 - o.sigma))
print "The theory's exponent is an upper bound, for large N.\n"
print(em.frame(fits, { "case", "exponent", "low", "high", "theory" }))
print(fits.high[1] < fits.low[2] and fits.high[2] < fits.low[3] and "\nThe stronger the margin, the faster the rate."
  or "\nThe intervals do not put the three rates in order; more trials may.")
em.plot { panels = panels, columns = 3, file = "fast_rates.png" }
print "Wrote fast_rates.png."
