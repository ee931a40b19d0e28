-- A batch of trials: for each method and sample size, the quantile of the excess with its interval.
local core = require "ermine.core"
local errors = require "ermine.errors"
local fields = require "ermine.studies.fields"
local measure = require "ermine.studies.measure"
local problems = require "ermine.problems.problem"
local schema = require "ermine.schema"
local scoring = require "ermine.studies.scoring"

---The trials of one method at one sample size. Figures are the worst over the problems.
---@class em.Column
---@field n integer
---@field excess em.Array[] for each problem, in trial order
---@field least number the best trial
---@field complete boolean false after a first look at a few trials; the figures below are then nil
---@field low number
---@field quantile number
---@field high number
---@field mean number
---@field worst integer the problem that has the quantile
---@field failures integer
---@field answers table<integer, em.Array>? of the problems whose risk is estimated, one in each row
---@field without table<integer, em.Array>? their excess, a row for each block of the evaluation sample left out
---@field deviations em.Array? the jackknife's, of the quantile

---@class em.Series
---@field method em.Method
---@field name string? what the user calls it
---@field seed integer
---@field target em.Target
---@field columns em.Column[] by increasing n

---@class em.Batch
---@field problems em.Problem[]
---@field sigma number
---@field confidence number
---@field trials integer
---@field seed integer
---@field ranks { low: integer, quantile: integer, high: integer }
---@field note fun(text: string)
local Batch = {}
Batch.__index = Batch

local batch = { RESAMPLES = 1000 }

---The order statistics that estimate and bracket the 1 - sigma quantile. A maximum over several
---problems is too high whenever one of them is, so the lower rank shares its risk among them.
---@param trials integer
---@param sigma number
---@param confidence number
---@param problem_count integer
---@return { low: integer, quantile: integer, high: integer }
function batch.ranks(trials, sigma, confidence, problem_count)
  local tail = (1 - confidence) / 2
  return {
    low = core.binomial_quantile(trials, 1 - sigma, tail / problem_count),
    quantile = math.max(1, math.ceil((1 - sigma) * trials - 1e-9)),
    high = core.binomial_quantile(trials, 1 - sigma, 1 - tail) + 1,
  }
end

---@param o { problem: em.Problem[], sigma: number, trials: integer?, confidence: number, seed: integer }
---@param note fun(text: string)
---@return em.Batch
function batch.new(o, note)
  local trials = o.trials or fields.trials_type.convert(math.max(200, -(-10 // o.sigma)))
    or errors.fail("sigma = %g needs %.3g trials, over the limit of 1e7", o.sigma, 10 / o.sigma)
  local needed = -(-math.log((1 - o.confidence) / 2) // math.log(1 - o.sigma))
  local ranks = needed > 0 and needed <= trials and batch.ranks(trials, o.sigma, o.confidence, #o.problem)
  if not ranks or ranks.high > trials then
    errors.fail("trials must be at least %.0f for an upper limit at sigma = %g; got %d", math.abs(needed),
      o.sigma, trials)
  end
  local ready = {}
  for i, problem in ipairs(o.problem) do
    ready[i] = problems.ready(problem)
  end
  return setmetatable({
    problems = ready, sigma = o.sigma, confidence = o.confidence, trials = trials, seed = o.seed, ranks = ranks,
    note = note,
  }, Batch)
end

---@param method em.Method
---@param eps number?
---@param name string?
---@return em.Series
function Batch:series(method, eps, name)
  return { method = method, name = name, seed = self.seed, target = { eps = eps, note = self.note }, columns = {} }
end

---@param column em.Column
function Batch:summarise(column)
  column.least, column.failures = 0.0, 0
  column.low, column.quantile, column.high, column.mean = nil, nil, nil, nil
  for i, excess in ipairs(column.excess) do
    local sorted = excess:sort()
    column.least = math.max(column.least, sorted[1])
    if column.complete then
      if sorted[self.ranks.quantile] > (column.quantile or -1) then
        column.worst = i
      end
      for name, rank in pairs(self.ranks) do
        column[name] = math.max(column[name] or 0.0, rank > 0 and sorted[rank] or 0.0)
      end
      local last = #sorted
      while last > 0 and sorted[last] == math.huge do
        last, column.failures = last - 1, column.failures + 1
      end
      column.mean = math.max(column.mean or 0.0, last < #sorted and math.huge or excess:mean())
    end
  end
end

---Adds columns to series, or replaces those of the same n.
---@param wishes { series: em.Series, sizes: integer[] }[] with increasing sizes
---@param trials integer? fewer than the batch has, for a first look
function Batch:run(wishes, trials)
  trials = trials or self.trials
  local requests, row = {}, 0
  for i, wish in ipairs(wishes) do
    local series = wish.series
    requests[i] = { method = series.method, name = series.name, sizes = wish.sizes, target = series.target }
  end
  local excess, scored = measure(self.problems, requests, trials, self.seed)
  for _, wish in ipairs(wishes) do
    local columns, place = wish.series.columns, 1
    for _, n in ipairs(wish.sizes) do
      local column = { n = n, excess = {}, complete = trials == self.trials }
      row = row + 1
      for i, rows in ipairs(excess) do
        column.excess[i] = rows[row]
      end
      scoring.complete(self, wish.series, column)
      for i, rows in ipairs(excess) do
        rows[row] = column.excess[i]
      end
      while columns[place] and columns[place].n < n do
        place = place + 1
      end
      if columns[place] and columns[place].n == n then
        columns[place] = column
      else
        table.insert(columns, place, column)
      end
    end
  end
  scored(excess)
end

---The quantiles of complete columns under resampling of whole trials, which keeps their correlation.
---@param columns em.Column[]
---@return em.Array quantiles a row for each resample
function Batch:resample(columns)
  local worst
  for i in ipairs(self.problems) do
    local vectors = {}
    for j, column in ipairs(columns) do
      vectors[j] = column.excess[i]
    end
    local quantiles = core.bootstrap_ranks(vectors, self.ranks.quantile, batch.RESAMPLES, self.seed)
    worst = worst and schema.em.max(worst, quantiles) or quantiles
  end
  return scoring.perturb(self, columns, worst)
end

---Tells the user when drawing a data set's rows with replacement makes a difference.
---@param n number the largest sample size reported
function Batch:note_replacement(n)
  local rows = self.problems[1].hints.rows
  if rows and n > rows / 10 and n < math.huge then
    self.note(("N = %d is over a tenth of the %d rows. They are drawn with replacement, as new data would be; "
      .. "about %.0f distinct rows would come as close to the fit on all of them."):format(n, rows, n / (1 + n / rows)))
  end
end

---Tells the user when the list of problems may stop short of the worst case.
---@param column em.Column the one at the largest N that matters
---@param name string the method's
function Batch:note_worst(column, name)
  if #self.problems > 2 and (column.worst == 1 or column.worst == #self.problems) then
    self.note(("%s: at N = %d the worst problem, %s, ends the list; a longer list might be worse still."):format(
      name, column.n, self.problems[column.worst].name))
  end
end

return batch
