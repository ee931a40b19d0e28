-- What a learner can compute from the training sample alone: Rademacher averages, and bounds.
local classes = require "ermine.overfit.class"
local errors = require "ermine.errors"
local fields = require "ermine.overfit.fields"
local frame = require "ermine.frame"
local inequalities = require "ermine.overfit.inequalities"
local margins = require "ermine.overfit.margins"
local report = require "ermine.overfit.report"
local runner = require "ermine.runner"
local schema = require "ermine.schema"
local types = require "ermine.types"

local em = schema.em

local SAMPLE = { "losses", fields.losses[2], "one row for each training object, one column for each classifier" }
local SIGNS = { "signs", fields.splits[2], "how many sign vectors to draw; by default every one", optional = true }

---Signs that sum to zero are a split of the sample into halves.
---@param class em.Class
---@param o { signs: integer?, seed: integer? }
---@param balanced boolean
---@param risk number
---@return { value: number, by_level: em.Array, margin: number } average with a one-sided margin for `value`
local function average(class, o, balanced, risk)
  local request = {
    sampling = balanced and "split" or "coins", train = balanced and class.objects // 2 or class.objects,
    splits = o.signs, seed = o.seed, suprema = true,
  }
  local means, scale = class:survey(request, "signs"), balanced and 2 or 1
  local size = balanced and margins.effective_size(class.objects, request) or class.objects
  return {
    value = scale * means.ez_upper, by_level = scale * means.psi, margin = 2 * margins.of_supremum(o.signs, size, risk),
  }
end

schema.define {
  name = "em.overfit.rademacher",
  summary = "The Rademacher average of a class on a sample; and locally, that of the differences from the ERM column "
    .. "among the columns within each level of training excess.",
  formula = "E max_a (e_1 a_1 + .. + e_l a_l) / l over fair signs e",
  options = {
    SAMPLE,
    SIGNS,
    { "permutational", types.boolean, "use signs that sum to zero, and the factor 2 / l", default = false },
    schema.CONFIDENCE,
    schema.SEED,
  },
  returns = "a report with `value`, `low`, `high`, and a `table` of `excess`, `size`, `average`, `low`, `high`",
  example = "print(em.overfit.rademacher{losses = em.overfit.monotone_chain{objects = 12, errors = 2, length = 4}})",
  run = function(o)
    local class <close> = classes.open(o.losses)
    if o.permutational and class.objects % 2 == 1 then
      errors.fail("signs that sum to zero need an even number of objects; got %d", class.objects)
    end
    o.seed = o.signs and runner.seed(o.seed)
    local found = average(class, o, o.permutational, (1 - o.confidence) / 2)
    local low, high = found.value - found.margin, found.value + found.margin
    return report.new {
      value = found.value, low = low, high = high,
      title = ("%s average: %.4g (%s). Local averages:"):format(o.permutational and "Permutational" or "Rademacher",
        found.value, o.signs and ("estimated; %.4g to %.4g"):format(low, high) or "exact"),
      table = frame.adopt({ "excess", "size", "average", "low", "high" }, {
        class.levels, class.size, found.by_level,
        em.max(found.by_level - 2 * found.margin, 0), found.by_level + 2 * found.margin,
      }),
    }
  end,
}

---Bernstein's inequality for each difference from the unknown best column, which is one of the columns.
---@param class em.Class
---@param eta number
---@return number
local function local_bernstein(class, eta)
  local t, size = math.log(2 * class.columns / eta), class.objects
  local lead = (class.level_total[1] - class.total) / size
  return (lead + em.sqrt(2 * t / size * class.native:mean_squares())):max() + 8 * t / (3 * size)
end

---The localisation iteration, with the sample in the place of the population.
---@param class em.Class
---@param averages em.Array
---@param eta number
---@return number
local function local_rademacher(class, averages, eta)
  local supremum = {
    train = class.objects, mean_iid = 2 * averages, variance = class:diameters(true), reach = 1 + class.levels,
  }
  local limits = inequalities.limit("bousquet", supremum, -math.log(eta))
  local path = inequalities.descend(class.levels, limits, #class.levels)
  return limits[path[#path]]
end

local function sample_bounds(o)
  local class <close> = classes.open(o.losses)
  local size = class.objects
  if o.objects and o.objects <= size then
    errors.fail("objects counts the test set too, so it must exceed the %d rows of losses; got %d", size, o.objects)
  end
  o.seed = o.signs and runner.seed(o.seed)
  local spent = o.signs and margins.SIMULATION_SHARE * o.eta or 0
  local eta, found = o.eta - spent, average(class, o, false, spent)
  local twice, label = 2 * (found.value + found.margin), o.objects and "heuristic" or "proven"
  local rows = {
    { "local_bernstein", local_bernstein(class, o.eta), "proven", "excess risk" },
    { "local_rademacher", local_rademacher(class, found.by_level, o.eta), "heuristic", "excess risk" },
    { "rademacher", twice + 4 * math.sqrt(math.log(3 / eta) / (2 * size)), label, "excess risk" },
    { "deviation", twice + 3 * math.sqrt(math.log(2 / eta) / (2 * size)), label, "max (risk - training error)" },
  }
  if o.objects == 2 * size and size % 2 == 0 then
    local halves, n = average(class, o, true, spent), margins.effective_size(o.objects, { train = size })
    local bound = halves.value + halves.margin + 4 * math.sqrt(-math.log(eta) / (2 * n))
    rows[#rows + 1] = { "permutational", bound, "proven", "max (test error - training error)" }
  end
  local title = "ERM returns column %d, with training error %.4g. Each bound holds with probability %g:"
  local result = report.of_bounds(title:format(class.best, class.level_total[1] / size, 1 - o.eta), rows)
  result.best = class.best
  return result
end

schema.define {
  name = "em.overfit.sample_bounds",
  summary = "Bounds that need only the training sample. The columns must have been chosen without it.",
  formula = "local_bernstein = max_a [P_l(c - a) + sqrt(2 t P_l(c - a)^2 / l)] + 8 t / (3 l), with c the ERM column "
    .. "and t = ln(2 N / eta)",
  options = {
    SAMPLE,
    fields.eta,
    {
      "objects", fields.objects[2],
      "the size of the population, if the sample was drawn from it without replacement", optional = true,
    },
    SIGNS,
    schema.SEED,
  },
  returns = "a report with `best`, `local_bernstein`, `local_rademacher`, `rademacher`, `deviation` and, "
    .. "if the sample is half of the objects and even, `permutational`",
  example = "print(em.overfit.sample_bounds{losses = em.overfit.random{objects = 500, classifiers = 9, p = 0.2}, "
    .. "signs = 1000})",
  run = sample_bounds,
}
