-- em.run and em.trials: the raw outcomes of a method at one sample size.
local errors = require "ermine.errors"
local evaluation = require "ermine.problems.evaluation"
local fields = require "ermine.studies.fields"
local measure = require "ermine.studies.measure"
local problems = require "ermine.problems.problem"
local run_trials = require "ermine.studies.run_trials"
local runner = require "ermine.runner"
local schema = require "ermine.schema"
local study = require "ermine.studies.study"
local types = require "ermine.types"

local Run = schema.class("run", "One trial: the answer `x`, its `excess` (computed when read), `n`, `seed`, `trial`, "
  .. "`notes` and, if asked for, the iterates as the rows of `path`.")

---@param problem em.Problem
---@param answers em.Array one after another
---@param o { n: integer, seed: integer, eps: number? }
---@return em.Array
local function estimated_excess(problem, answers, o)
  local points = answers:reshape(#answers // problem.d, problem.d)
  return evaluation.sample(problem, o.seed, evaluation.size(o.n)):score(points, o.eps).excess
end

function Run:__index(key)
  if key == "excess" then
    local problem = problems.ready(self.problem)
    local excess = types.vector.convert(self.x)
      and (problem.hints.estimated_risk and estimated_excess(problem, self.x, self)[1] or problem:excess(self.x))
    self.excess = types.number.convert(excess) and math.max(excess, 0.0) or math.huge
    return self.excess
  end
end

function Run:__tostring()
  local text = ("excess %.6g after %d draws (seed %d, trial %d)\nx = %s"):format(self.excess, self.n, self.seed,
    self.trial, self.x)
  return table.concat({ text, table.unpack(self.notes) }, "\n")
end

local N = { "n", fields.size_type, "the sample size" }
local EPS = { "eps", types.positive, "sets the defaults that a study with this eps would use", optional = true }

schema.define {
  name = "em.run",
  summary = "One trial of a method. With a study's seed and a trial's number it replays that trial.",
  options = {
    { "problem", problems.type, "the problem" },
    fields.method,
    N,
    schema.SEED,
    { "trial", types.count, "which trial", default = 1 },
    { "path", types.boolean, "keep an online method's iterates, from the start on", default = false },
    EPS,
  },
  returns = "a run",
  example = "print(em.run{problem = em.problems.growth{d = 2}, method = em.online.sgd(), n = 100, seed = 1})",
  run = function(o)
    local notes, note = study.notebook()
    o.problem = problems.current(o.problem)
    local run = {
      problem = o.problem, eps = o.eps, n = o.n, seed = runner.seed(o.seed), trial = o.trial, notes = notes,
    }
    local learner = o.method.plan(o.problem, { o.n }, { eps = o.eps, note = note, diverged = note })[1]
    if o.path then
      if learner.kind ~= "online" then
        errors.fail("path needs a method of em.online; %s has no iterates to show", o.method.name)
      end
      run.path = schema.em.zeros(o.n // learner.batch + 1, o.problem.d)
      learner.path = run.path
    end
    run.x = run_trials(o.problem, { learner }, run.seed, o.trial)
    return setmetatable(run, Run)
  end,
}

schema.define {
  name = "em.trials",
  summary = "The excess risk of a method in independent trials. A trial with no answer scores math.huge.",
  options = {
    { "problem", fields.problems_type, "the problem; of a list, the one with the largest mean excess is reported" },
    fields.method,
    N,
    { "trials", fields.trials_type, "how many", default = 200 },
    schema.SEED,
    EPS,
  },
  returns = "a vector, in trial order",
  example = "print(em.trials{problem = em.problems.growth(), method = em.offline.erm(), n = 100}:quantile(0.9))",
  run = function(o)
    local request = { method = o.method, sizes = { o.n }, target = { eps = o.eps, note = select(2, study.notebook()) } }
    local worst
    o.seed = runner.seed(o.seed)
    for i, problem in ipairs(o.problem) do
      o.problem[i] = problems.ready(problem)
    end
    local excess, scored = measure(o.problem, { request }, o.trials, o.seed)
    for i, rows in ipairs(excess) do
      rows[1] = o.problem[i].hints.estimated_risk and estimated_excess(o.problem[i], rows[1], o) or rows[1]
      worst = (not worst or rows[1]:sum() > worst:sum()) and rows[1] or worst
    end
    scored(excess)
    return worst
  end,
}
