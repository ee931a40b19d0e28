local batches = require "ermine.studies.batch"
local fields = require "ermine.studies.fields"
local runner = require "ermine.runner"
local schema = require "ermine.schema"
local search = require "ermine.studies.search"
local study = require "ermine.studies.study"
local types = require "ermine.types"

local SampleSize = schema.class("sample size", "An estimate `n` of N(eps, sigma), with its interval `low`, `high`; "
  .. "math.huge if not reached. Also `checked` (the largest size tried), `worst` (the hardest problem of a list), "
  .. "`trials`, `seed`, `failures` and `notes`.")

---@param n number
---@param checked integer
---@return string
local function size_text(n, checked)
  return n < math.huge and ("%d"):format(n) or ("more than %d"):format(checked)
end

function SampleSize:__tostring()
  local head = self.n < math.huge and ("N = %d"):format(self.n) or "N is not reached by max_n"
  local interval = self.low > self.checked and ""
    or (", %g%% interval [%d, %s]"):format(100 * self.confidence, self.low, size_text(self.high, self.checked))
  local text = ("%s%s, for excess <= %g with probability %g\n%d trials, checked up to N = %d"):format(
    head, interval, self.eps, 1 - self.sigma, self.trials, self.checked)
  return table.concat({ text, table.unpack(self.notes) }, "\n")
end

schema.define {
  name = "em.sample_size",
  summary = "How many draws a method needs, with a confidence interval.",
  formula = "the least N with P(excess <= eps) >= 1 - sigma, at N and at every larger size",
  options = {
    fields.problem,
    fields.method,
    { "eps", types.positive, "the excess risk to reach" },
    fields.sigma,
    fields.trials,
    fields.max_n,
    schema.CONFIDENCE,
    schema.SEED,
  },
  returns = "a sample size",
  example = "print(em.sample_size{problem = em.problems.growth{d = 10}, method = em.offline.erm(), eps = 0.1})",
  run = function(o)
    o.seed = runner.seed(o.seed)
    local notes, note = study.notebook()
    local batch = batches.new(o, note)
    local series = batch:series(o.method, o.eps)
    search.run(batch, { { series = series, targets = { o.eps } } }, o.max_n)
    local estimate = search.estimate(series, o.eps)
    batch:note_replacement(estimate.n)
    local worst = o.problem[estimate.column.worst]
    if worst and #o.problem > 1 then
      note(("The worst problem is %s."):format(worst.name))
      batch:note_worst(estimate.column, o.method.label)
    end
    return setmetatable({
      n = estimate.n,
      low = estimate.low,
      high = estimate.high,
      eps = o.eps,
      sigma = o.sigma,
      confidence = o.confidence,
      trials = batch.trials,
      seed = o.seed,
      checked = series.columns[#series.columns].n,
      worst = worst,
      failures = study.count_failures(series, o.method.label),
      notes = notes,
    }, SampleSize)
  end,
}
