-- em.overfit.analyze: what ERM does on a finite class, over all training samples.
local classes = require "ermine.overfit.class"
local errors = require "ermine.errors"
local fields = require "ermine.overfit.fields"
local frame = require "ermine.frame"
local margins = require "ermine.overfit.margins"
local one_or_more = require("ermine.studies.fields").one_or_more
local runner = require "ermine.runner"
local schema = require "ermine.schema"
local types = require "ermine.types"

local em = schema.em

local Analysis = schema.class("analysis", "What ERM does on a finite class. Numbers: `probability` (with `low` and "
  .. "`high`), `uniform`, `mean_excess`, `mean_train`, `mean_test`, `ez`, `ez_upper`, `sigma2`. Vectors, by level of "
  .. "excess: `levels`, `size`, `excess_pmf`, `diam2`, `phi`, `psi`. `intervals[name]` is {low, high}, and `table` "
  .. "holds the numbers as a frame.")

---Each quantity, the work that gives it and, for a number, what it means.
local QUANTITIES = {
  { "probability", "choice", "ERM overfits" },
  { "uniform", "choice", "some column overfits" },
  { "mean_excess", "choice", "ERM's excess risk" },
  { "mean_train", "choice", "ERM's training error" },
  { "mean_test", "choice", "ERM's test error" },
  { "ez", "suprema", "max |risk - training error|" },
  { "ez_upper", "suprema", "max (risk - training error)" },
  { "sigma2", "sigma2", "variance proxy of Theorem 1" },
  { "excess_pmf", "choice" },
  { "phi", "suprema" },
  { "psi", "suprema" },
  { "diam2", "diam2" },
}

local NAMES, WORK = {}, {}
for i, quantity in ipairs(QUANTITIES) do
  NAMES[i], WORK[quantity[1]] = quantity[1], quantity[2]
end

function Analysis:__tostring()
  local visited = self.splits and ("%d random samples, %g%% intervals"):format(self.splits, 100 * self.confidence)
    or "all " .. classes.all_samples(self.objects, self)
  return ("%d objects, %d classifiers, %d to train on%s; %s ties%s; %s\n%s"):format(
    self.objects, self.classifiers, self.train, self.sampling == "iid" and " with replacement" or "", self.ties,
    self.eps and (", eps = %g"):format(self.eps) or "", visited, self.table)
end

---@param class em.Class
---@param o table
---@param means table
---@param put fun(name: string, value: any, interval: function)
local function put_choice(class, o, means, put)
  local draws, risk, top = o.splits, 1 - o.confidence, class.levels[#class.levels]
  local train, excess = means.least_loss / o.train, means.chosen:dot(class.levels)
  local function train_interval(share)
    local margin = margins.of_supremum(draws, margins.effective_size(class.objects, o), share * risk / 2)
    return train - margin, train + margin
  end
  local function excess_interval(share)
    local low, high = margins.of_mean(top > 0 and excess / top or 0, draws, share * risk)
    return top * low, top * high
  end
  local function test_error(of_excess, of_train)
    local total = class.level_total[1] + class.objects * of_excess
    return o.sampling == "iid" and total / class.objects or (total - o.train * of_train) / (class.objects - o.train)
  end
  if o.eps then
    local interval = o.ties == "random" and margins.of_mean or margins.of_event
    put("probability", means.overfits, function() return interval(means.overfits, draws, risk) end)
    put("uniform", means.any_overfits, function() return margins.of_event(means.any_overfits, draws, risk) end)
  end
  put("mean_excess", excess, function() return excess_interval(1) end)
  put("mean_train", train, function() return train_interval(1) end)
  put("mean_test", test_error(excess, train), function()
    local excess_low, excess_high = excess_interval(0.5)
    local train_low, train_high = train_interval(0.5)
    return test_error(excess_low, train_high), test_error(excess_high, train_low)
  end)
  put("excess_pmf", means.chosen, function()
    local margin = margins.of_supremum(draws, 1, risk / 2)
    return means.chosen - margin, means.chosen + margin
  end)
end

---@param class em.Class
---@param o table
---@param means table
---@param put fun(name: string, value: any, interval: function)
local function put_suprema(class, o, means, put)
  local unit = margins.of_supremum(o.splits, margins.effective_size(class.objects, o), (1 - o.confidence) / 2)
  for name, range in pairs { ez = 1, ez_upper = 1, phi = 2, psi = 2 } do
    put(name, means[name], function() return means[name] - range * unit, means[name] + range * unit end)
  end
end

---@param result table
---@return em.Frame
local function tabulate(result)
  local rows = {}
  for _, quantity in ipairs(QUANTITIES) do
    local name, work, meaning = table.unpack(quantity)
    if meaning and result[name] then
      local label = result.splits and work ~= "sigma2" and "estimated" or "exact"
      rows[#rows + 1] = { name, result[name], result.intervals[name][1], result.intervals[name][2], label, meaning }
    end
  end
  return frame.from_rows({ "quantity", "value", "low", "high", "label", "meaning" }, rows)
end

local function analyze(o)
  local wanted, needs = {}, {}
  for _, name in ipairs(o.want or NAMES) do
    wanted[name], needs[WORK[name]] = true, true
  end
  if o.want and (wanted.probability or wanted.uniform) and not o.eps then
    errors.fail "eps is missing (overfitting is test error - training error >= eps)"
  elseif o.want and wanted.sigma2 and o.sampling == "iid" then
    errors.fail 'sigma2 is defined for splits, not for sampling = "iid"'
  end
  local class <close> = classes.open(o.losses)
  classes.check_train(o, class.objects)
  o.seed = o.splits and runner.seed(o.seed)
  local result = {
    objects = class.objects, classifiers = class.columns, best = class.best, levels = class.levels, size = class.size,
    train = o.train, eps = o.eps, ties = o.ties, sampling = o.sampling, exact = not o.splits, splits = o.splits,
    seed = o.seed, confidence = o.confidence, intervals = {},
  }
  local function put(name, value, interval)
    if wanted[name] then
      result[name], result.intervals[name] = value, { value, value }
      if o.splits and interval then
        local low, high = interval()
        result.intervals[name] = { em.max(low, 0), em.min(high, WORK[name] == "choice" and 1 or 2) }
      end
    end
  end

  o.choice, o.suprema = needs.choice, needs.suprema
  local means = (o.choice or o.suprema) and class:survey(o)
  if o.choice then
    put_choice(class, o, means, put)
  end
  if o.suprema then
    put_suprema(class, o, means, put)
  end
  if needs.sigma2 and o.sampling == "split" then
    put("sigma2", class:sigma2(o.train))
  end
  if needs.diam2 then
    put("diam2", (class:diameters(false)))
  end
  result.low, result.high = table.unpack(result.intervals.probability or {})
  result.table = tabulate(result)
  return setmetatable(result, Analysis)
end

local CHAIN = "em.overfit.monotone_chain{objects = 20, errors = 4, length = 8}"

schema.define {
  name = "em.overfit.analyze",
  summary = "How likely the classifier with the least training loss is to overfit, and what it loses: "
    .. "exactly over all splits, or by Monte Carlo with intervals.",
  formula = "probability = Pr[test error - training error >= eps]; with sampling = \"iid\" the risk is the test error",
  options = {
    fields.losses,
    fields.train,
    { "eps", fields.eps[2], fields.eps[3] .. "; needed for `probability` and `uniform`", optional = true },
    fields.ties,
    fields.splits,
    { "want", one_or_more(types.one_of(table.unpack(NAMES))), "what to compute; all by default", optional = true },
    fields.sampling,
    schema.CONFIDENCE,
    schema.SEED,
  },
  returns = "an analysis",
  example = ("print(em.overfit.analyze{losses = %s, train = 10, eps = 0.25})"):format(CHAIN),
  run = analyze,
}

schema.define {
  name = "analysis:quantile",
  self = Analysis,
  summary = "A quantile of ERM's excess risk. The limits hold for all quantiles at once.",
  formula = "the least x with Pr[excess <= x] >= p",
  args = { { "p", types.probability, "the probability" } },
  returns = "value, low, high",
  example = ("print(em.overfit.analyze{losses = %s}:quantile(0.9))"):format(CHAIN),
  run = function(self, p)
    local pmf = self.excess_pmf or errors.fail 'this analysis left out the law of the excess; add "excess_pmf" to want'
    return margins.quantile(self.levels, pmf, p, margins.of_distribution(self.splits, 1 - self.confidence))
  end,
}

schema.define {
  name = "analysis:profile",
  self = Analysis,
  summary = "The delta-minimal sets: for each level of excess, their size, diameter and modulus, "
    .. "and how often ERM ends there.",
  returns = "a frame",
  example = ("print(em.overfit.analyze{losses = %s}:profile())"):format(CHAIN),
  run = function(self)
    local names, columns = { "excess", "size" }, { self.levels, self.size }
    for _, name in ipairs { "diam2", "excess_pmf", "phi", "psi" } do
      names[#names + 1], columns[#columns + 1] = self[name] and name, self[name]
      for side, suffix in ipairs(self[name] and self.splits and name ~= "diam2" and { "_low", "_high" } or {}) do
        names[#names + 1], columns[#columns + 1] = name .. suffix, self.intervals[name][side]
      end
    end
    for j, values in ipairs(columns) do
      columns[j] = values:copy()
    end
    return frame.adopt(names, columns)
  end,
}

schema.define {
  name = "em.overfit.minimal_set",
  summary = "The columns whose excess risk is at most delta.",
  options = { fields.losses, { "delta", types.nonnegative, "the largest excess risk" } },
  returns = "a vector of column numbers",
  example = ("print(em.overfit.minimal_set{losses = %s, delta = 0.1})"):format(CHAIN),
  run = function(o)
    local class <close> = classes.open(o.losses)
    return em.le(class.total, (class.level_total[1] + o.delta * class.objects) * (1 + 1e-12)):find()
  end,
}
