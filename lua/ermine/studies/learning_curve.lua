local batches = require "ermine.studies.batch"
local fields = require "ermine.studies.fields"
local fit = require "ermine.studies.fit"
local frame = require "ermine.frame"
local keys = require "ermine.keys"
local rates = require "ermine.studies.rates"
local runner = require "ermine.runner"
local schema = require "ermine.schema"
local scoring = require "ermine.studies.scoring"
local study = require "ermine.studies.study"

---The excess at the start, where a curve may linger, and the excess that is mere rounding.
---@param batch em.Batch
---@return number plateau
---@return number rounding
local function levels(batch)
  local plateau, rounding = 0, 0
  for _, problem in ipairs(batch.problems) do
    local at_start = scoring.excess_at_start(batch, problem)
    plateau = at_start < math.huge and math.max(plateau, at_start) or plateau
    if problem.solution and not problem.hints.estimated_risk then
      local function short_by(share)
        return math.abs(problem:excess(problem.solution * (1 - share)))
      end
      -- A solver that compares values finds a smooth minimum to half the digits only.
      rounding = math.max(rounding, short_by(1e-13), math.min(short_by(1e-8), 1e-16 * plateau))
    end
    if problem.constants.gamma == 1 then -- the excess is then a distance, and restarts stop halving it here
      rounding = math.max(rounding, 1e-16 * plateau)
    end
  end
  return plateau, rounding
end

---@param batch em.Batch
---@param method em.Method
---@param columns em.Column[]
---@return number? exponent nil unless one theorem covers the whole window
local function theory_of(batch, method, columns)
  local first = rates.at(batch.problems, method, columns[1].n, 1)
  return first == rates.at(batch.problems, method, columns[#columns].n, 1) and first or nil
end

---@param slope number of the ln excess on ln N
---@return number
local function exponent_of(slope)
  return slope < 0 and -1 / slope or math.huge
end

---@param batch em.Batch
---@param series em.Series
---@param confidence number
---@return em.Fit
local function fit_curve(batch, series, confidence)
  local plateau, rounding = levels(batch)
  local used, sizes, quantiles, threshold = {}, {}, {}, nil
  for _, column in ipairs(series.columns) do
    local q = column.quantile
    threshold = q <= rounding and (threshold or column.n) or nil
    if q > rounding and q < math.huge and (#used > 0 or math.abs(q - plateau) > 0.05 * plateau) then
      used[#used + 1], sizes[#used + 1], quantiles[#used + 1] = column, column.n, q
    end
  end
  local theory = theory_of(batch, series.method, #used > 0 and used or series.columns)
  if threshold then
    return fit.none(("the excess is zero, to rounding, from N = %d on."):format(threshold), theory, threshold)
  elseif #used < 2 then
    return fit.none("fewer than two sizes have a finite excess that has left its starting level.", theory)
  end
  local x, y = schema.em.array(sizes), schema.em.array(quantiles)
  if fit.slope(x, y) >= 0 then
    return fit.none("the excess does not fall with N.", theory)
  end
  return fit.power_law {
    x = x, y = y, resampled = batch:resample(used), exponent = exponent_of, confidence = confidence, theory = theory,
  }
end

schema.define {
  name = "em.learning_curve",
  summary = "The 1 - sigma quantile of the excess at each sample size, and the exponent that its slope implies.",
  formula = "excess ~ N^(-1/a), so that N ~ eps^-a",
  options = {
    fields.problem,
    fields.methods,
    { "n", fields.one_or_more(fields.rounded_size_type), "the sample sizes; they are rounded to whole numbers" },
    fields.sigma,
    fields.trials,
    schema.CONFIDENCE,
    schema.SEED,
  },
  returns = "a study; its table has `method`, `n`, `excess`, `low`, `high`, `mean`, and for a list `worst`",
  example = "print(em.learning_curve{problem = em.problems.growth(), methods = {online = em.online.sgd()}, "
    .. "n = {64, 256, 1024}})",
  run = function(o)
    o.seed = runner.seed(o.seed)
    local notes, note = study.notebook()
    local batch, distinct, wishes = batches.new(o, note), {}, {}
    for _, n in ipairs(o.n) do
      distinct[n] = true
    end
    for i, entry in ipairs(o.methods) do
      wishes[i] = { series = batch:series(entry.method, nil, entry.name), sizes = keys(distinct) }
    end
    batch:run(wishes)

    local result = { names = {}, fits = {}, notes = notes, failures = 0, seed = o.seed, trials = batch.trials }
    local rows = {}
    local listed = #o.problem > 1 or nil
    for i, entry in ipairs(o.methods) do
      local series = wishes[i].series
      for _, c in ipairs(series.columns) do
        rows[#rows + 1] = { entry.name, c.n, c.quantile, c.low, c.high, c.mean, listed and c.worst }
      end
      batch:note_replacement(series.columns[#series.columns].n)
      batch:note_worst(series.columns[#series.columns], entry.name)
      result.names[i], result.fits[entry.name] = entry.name, fit_curve(batch, series, o.confidence)
      result.failures = result.failures + study.count_failures(series, entry.name)
    end
    result.table = frame.from_rows({ "method", "n", "excess", "low", "high", "mean", listed and "worst" }, rows)
    result.title = ("Excess risk reached with probability %g on %s (%d trials)"):format(1 - o.sigma,
      study.subject(o.problem), batch.trials)
    result.axes = {
      x = "n",
      y = "excess",
      xlabel = "sample size N",
      ylabel = ("excess risk, %g quantile"):format(1 - o.sigma),
      slope = function(exponent) return exponent > 0 and -1 / exponent or nil end,
    }
    return study.new(result)
  end,
}
