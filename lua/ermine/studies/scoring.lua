-- Scores a batch's columns where the risk has no formula, and adds that error to their intervals.
local core = require "ermine.core"
local evaluation = require "ermine.problems.evaluation"
local schema = require "ermine.schema"

local em = schema.em
local scoring = {}

---A first look only asks whether every trial fails, which a sample for this N can tell.
local FIRST_LOOK_N = 1 << 13

---The size from which a series has met its target in every column below n; nil if it has not.
---@param series em.Series
---@param n integer
---@return integer?
local function passing_since(series, n)
  local since
  for _, column in ipairs(series.columns) do
    if column.n < n then
      since = series.target.eps and (column.high or math.huge) <= series.target.eps and (since or column.n) or nil
    end
  end
  return since
end

---@param batch em.Batch
---@param column em.Column
local function widen(batch, column)
  local quantiles
  for _, without in pairs(column.without) do
    local own = em.zeros(#without)
    for block = 1, #without do
      own[block] = without[block]:sort()[batch.ranks.quantile]
    end
    quantiles = quantiles and em.max(quantiles, own) or own
  end
  column.deviations = evaluation.deviations(quantiles)
  local q, margin = column.quantile, evaluation.multiplier(batch.confidence) * column.deviations:norm()
  if q < math.huge then
    column.low = math.max(q - math.sqrt((q - column.low) ^ 2 + margin ^ 2), 0.0)
    column.high = q + math.sqrt((column.high - q) ^ 2 + margin ^ 2)
  end
end

---@param batch em.Batch
---@param column em.Column
---@param n integer the sample size that the evaluation sample must suit
---@param eps number?
local function score(batch, column, n, eps)
  column.without = {}
  for i, problem in ipairs(batch.problems) do
    if column.answers[i] then
      local scores = evaluation.sample(problem, batch.seed, evaluation.size(n)):score(column.answers[i], eps)
      column.excess[i], column.without[i] = scores.excess, scores.without
      if scores.undefined then
        batch.note "At some answers the loss is NaN or infinite on a draw of the evaluation sample; those fail."
      end
    end
  end
  batch:summarise(column)
  if column.complete then
    widen(batch, column)
  end
end

---Fills in the figures of a new column, whose `excess` is as studies/measure.lua gave it.
---@param batch em.Batch
---@param series em.Series
---@param column em.Column
function scoring.complete(batch, series, column)
  for i, problem in ipairs(batch.problems) do
    if problem.hints.estimated_risk then
      column.answers = column.answers or {}
      column.answers[i] = column.excess[i]:reshape(#column.excess[i] // problem.d, problem.d)
    end
  end
  if not column.answers then
    return batch:summarise(column)
  end
  -- Past the N that is sought, a column need only be seen to pass, on the sample that suits that N.
  local eps, since = series.target.eps, column.complete and passing_since(series, column.n)
  score(batch, column, since or column.complete and column.n or math.min(column.n, FIRST_LOOK_N), eps)
  if since and column.high > eps and evaluation.size(since) < evaluation.size(column.n) then
    score(batch, column, column.n, eps)
  end
  column.answers, column.without = nil, nil
  batch.note("The risk has no formula, so answers are scored on an evaluation sample of 100 N draws or more; "
    .. "the intervals include its error.")
end

---Adds the evaluation sample's error, which neighbouring columns share, to resampled quantiles.
---@param batch em.Batch
---@param columns em.Column[]
---@param resampled em.Array a row for each resample
---@return em.Array
function scoring.perturb(batch, columns, resampled)
  if not (columns[1] and columns[1].deviations) then
    return resampled
  end
  local shares = {}
  for j, column in ipairs(columns) do
    shares[j] = column.deviations / (column.quantile > 0 and column.quantile or math.huge)
  end
  local rng, blocks = core.rng(batch.seed, 0), #shares[1]
  local spread = (rng:normal(#resampled, blocks - 1) ^ 2):mean(2):reshape(#resampled, 1)
  local noise = rng:normal(#resampled, blocks) / em.sqrt(spread) -- Student's t, since the error is estimated
  return resampled * em.exp(noise:dot(em.hstack(shares)))
end

---@param batch em.Batch
---@param problem em.Problem
---@return number
function scoring.excess_at_start(batch, problem)
  if not problem.hints.estimated_risk then
    return problem:excess(problem.start)
  end
  local start = problem.start:reshape(1, problem.d)
  local scores = evaluation.sample(problem, batch.seed, evaluation.size(1)):score(start)
  return scores.excess[1]
end

return scoring
