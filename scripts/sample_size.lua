-- How the sample size of online and offline methods grows with accuracy and dimension on lp balls.
local o = em.params { sigma = 0.1, trials = 200 }
local P = em.problems
local panels, exponents = {}, {}
local csv = { study = {}, method = {}, variable = {}, value = {}, n = {}, low = {}, high = {} }

local function append(columns, row)
  for name, column in pairs(columns) do
    column[#column + 1] = row[name]
  end
end

-- Measures N against eps, or against whatever `setup` varies, then prints and keeps the result.
local function measure(title, explanation, setup)
  setup.sigma, setup.trials = o.sigma, o.trials
  local study, variable = em.scaling(setup), setup.vary and next(setup.vary) or "eps"
  print(("\n== %s ==\n%s\n\n%s"):format(title, explanation, study))
  panels[#panels + 1] = study:panel { title = title, ylim = setup.vary and { 2, 50 } }
  for _, row in ipairs(study.table) do
    row.study, row.variable, row.value = title, variable, row[variable]
    append(csv, row)
  end
  exponents[#exponents + 1] = { title = title, summary = study:summary() }
end

-- The theory's rates are worst cases, so each linear study takes the worst of a list of problems.
local function biased_signs(p, k)
  local list = {}
  for j = 0, 21 do
    list[#list + 1] = P.rademacher { d = 16, p = p, k = k, b = 2 ^ (-j / 3) }
  end
  return list
end

local coins = {}
for j = 2, 11 do
  coins[#coins + 1] = P.coin { d = 1 << j, p = 3, b = 1 }
end

local descent = { online = em.online.mirror_descent(), offline = em.offline.erm() }

measure("l1 ball", "A linear loss on the l1 ball. Halving eps should take four times the samples, for both methods.",
  { problem = biased_signs(1, 1), methods = descent, eps = em.geomspace(0.36, 0.045, 7), max_n = 8192 })

measure("l2 ball", "The same on the Euclidean ball: again the exponent should be 2.",
  { problem = biased_signs(2, 16), methods = descent, eps = em.geomspace(0.08, 0.015, 6), max_n = 8192 })

measure("l3 ball", "With p > 2 and fewer samples than dimensions, the exponent should rise to p = 3.",
  { problem = coins, methods = descent, eps = em.geomspace(0.2, 0.11, 5), max_n = 512 })

for _, case in ipairs { { 1.5, 2e-3, 2e-5 }, { 2, 7e-3, 3e-4 }, { 3, 2e-2, 2e-3 }, { 4, 2e-2, 3e-3 } } do
  local gamma, loose, tight = table.unpack(case)
  measure(("growth, gamma = %g"):format(gamma),
    "The risk grows as distance^gamma, which should lower the exponent to 2 (gamma - 1) / gamma.", {
      problem = P.growth { d = 8, gamma = gamma, s = 0.5 },
      methods = { online = em.online.restarted(), offline = em.offline.erm() },
      eps = em.geomspace(loose, tight, 6),
    })
end

local three = { online = em.online.sgd(), offline = em.offline.erm(), regularized = em.offline.regularized() }

measure("feldman: cost of d",
  "Now eps is fixed and the dimension d grows. ERM needs about 3 + d / 8 samples, so its exponent nears 1 only for\n"
    .. "a much larger d. With a regulariser, or online, N should not rise at all.", {
    problem = function(d) return P.feldman { n = d // 8 } end,
    vary = { d = { 32, 48, 64, 80, 96 } }, methods = three, eps = 0.125, max_n = 64,
  })

measure("hidden: cost of d",
  "ERM fails until every coordinate has been seen, so its N rises with ln d, well within the theory's bound d.\n"
    .. "The regulariser removes that cost.", {
    problem = function(d) return P.hidden { d = d } end,
    vary = { d = { 16, 64, 256, 1024, 4096 } }, methods = three, eps = 0.125, max_n = 64,
  })

local summary = { study = {}, method = {}, exponent = {}, low = {}, high = {}, theory = {} }
for _, entry in ipairs(exponents) do
  for _, row in ipairs(entry.summary) do
    row.study = entry.title
    append(summary, row)
  end
end
local fits = em.frame(summary, { "study", "method", "exponent", "low", "high", "theory" })
print("\n== All exponents ==\nN ~ eps^-a, or d^a in the last two studies, with 95% intervals.\n")
print(fits:markdown { digits = 3 })

em.plot { panels = panels, columns = 3, file = "sample_size.png" }
em.write.csv("sample_size.csv", em.frame(csv, { "study", "method", "variable", "value", "n", "low", "high" }))
print "\nWrote sample_size.png and sample_size.csv."
