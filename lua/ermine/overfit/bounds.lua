-- Upper bounds on the probability of overfitting, from counting alone.
local classes = require "ermine.overfit.class"
local core = require "ermine.core"
local errors = require "ermine.errors"
local fields = require "ermine.overfit.fields"
local margins = require "ermine.overfit.margins"
local report = require "ermine.overfit.report"
local schema = require "ermine.schema"

local function add(a, b)
  return a + b
end

local function bounds(o)
  local class <close> = classes.open((classes.distinct(o.losses)))
  if not class.binary then
    errors.fail "these bounds count errors, so losses must be 0 or 1; em.overfit.localize takes real losses"
  end
  classes.check_train(o, class.objects)
  local gap = { objects = class.objects, train = o.train, eps = o.eps }
  local function alone(total)
    return core.overfit.split_tail(gap, 0, 0, total, core.overfit.limit(gap, total))
  end
  local union, worst = 0.0, 0.0
  for level, total in ipairs(class.level_total) do
    union = union + alone(total) * (class.size[level] - (level > 1 and class.size[level - 1] or 0))
  end
  for total = 0, class.objects do
    worst = math.max(worst, alone(total))
  end
  local deviation = math.max(o.eps, 0) * (1 - o.train / class.objects)
  local exponential = math.exp(-2 * margins.effective_size(class.objects, o) * deviation ^ 2)
  return report.of_bounds(("%d objects, %d distinct classifiers, %d to train on; eps = %g; any tie rule"):format(
    class.objects, class.columns, o.train, o.eps), {
      { "sc", class:scan_pairs("connectivity_bound", gap, add), "proven", "Pr[ERM overfits]" },
      { "union", union, "proven", "Pr[some column overfits]" },
      { "vc", class.columns * worst, "proven", "Pr[some column overfits]" },
      { "vc_exponential", class.columns * exponential, "proven", "Pr[some column overfits]" },
    })
end

schema.define {
  name = "em.overfit.bounds",
  summary = "The splitting-connectivity, union and VC bounds on the probability of overfitting, for 0/1 losses. "
    .. "They may exceed 1.",
  formula = "probability <= sc <= union <= vc <= vc_exponential",
  options = { fields.losses, fields.train, fields.eps },
  returns = "a report with `sc`, `union`, `vc` and `vc_exponential`",
  example = "local losses = em.overfit.unimodal_chain{objects = 20, errors = 4, length = 8}\n"
    .. "print(em.overfit.bounds{losses = losses, eps = 0.25})",
  run = bounds,
}
