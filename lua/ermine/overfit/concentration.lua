-- The tail of the largest deviation, beside what four inequalities promise.
local classes = require "ermine.overfit.class"
local fields = require "ermine.overfit.fields"
local frame = require "ermine.frame"
local inequalities = require "ermine.overfit.inequalities"
local margins = require "ermine.overfit.margins"
local report = require "ermine.overfit.report"
local runner = require "ermine.runner"
local schema = require "ermine.schema"
local types = require "ermine.types"

local em = schema.em

---The chance that a simulated mean is too low in spite of its margin. It is added to every bound.
local SIMULATION_RISK = 1e-9

---@param class em.Class
---@param o table
---@param ez number
---@return em.Supremum
local function describe(class, o, ez)
  local drawn = class:survey { sampling = "iid", train = o.train, splits = o.iid_draws, seed = o.seed, suprema = true }
  local risks = class.total / class.objects
  local squares = class.binary and risks or em.square(o.losses):mean(1)
  return {
    objects = class.objects, train = o.train, sampling = "split", range = 1, reach = 1,
    mean = ez + margins.of_supremum(o.splits, margins.effective_size(class.objects, o), SIMULATION_RISK),
    mean_iid = drawn.ez + margins.of_supremum(o.iid_draws, o.train, SIMULATION_RISK),
    variance = math.max(0, (squares - em.square(risks)):max()),
    sigma2 = class:sigma2(o.train),
  }
end

local function concentration(o)
  local class <close> = classes.open(o.losses)
  classes.check_train(o, class.objects)
  o.sampling, o.suprema = "split", true
  -- Samples with replacement are far more than splits, so they may need simulating when splits do not.
  o.iid_draws = o.splits or not class:can_visit_all { sampling = "iid", train = o.train } and 20000 or nil
  o.seed = o.iid_draws and runner.seed(o.seed)
  local far = math.sqrt((math.log(2 * class.columns) + 8) / (2 * margins.effective_size(class.objects, o)))
  o.thresholds = o.z and o.z:copy() or em.linspace(0, math.min(far, 1), 21)
  local means = class:survey(o)
  local supremum = describe(class, o, means.ez)

  local low, high = means.exceeds:copy(), means.exceeds:copy()
  for i = 1, o.splits and #low or 0 do
    low[i], high[i] = margins.of_event(means.exceeds[i], o.splits, 1 - o.confidence)
  end
  local names, columns = { "z", "probability", "low", "high" }, { o.thresholds, means.exceeds, low, high }
  for _, name in ipairs(inequalities.PROVEN) do
    local simulated = o.splits or name == "bousquet" and o.iid_draws
    local bound = inequalities.tail(name, supremum, o.thresholds) + (simulated and SIMULATION_RISK or 0)
    names[#names + 1], columns[#columns + 1] = name, em.min(bound, 1)
  end
  local margin = margins.of_supremum(o.splits, margins.effective_size(class.objects, o), (1 - o.confidence) / 2)
  return report.new {
    title = ("Pr[Z > z] (%s) and four proven bounds on it; E Z = %.4g%s, sigma2 = %.4g"):format(
      o.splits and ("estimated from %d splits"):format(o.splits) or "exact", means.ez,
      o.splits and (" +- %.2g"):format(margin) or "", supremum.sigma2),
    ez_low = math.max(0, means.ez - margin), ez_high = means.ez + margin,
    table = frame.adopt(names, columns), ez = means.ez, sigma2 = supremum.sigma2, variance = supremum.variance,
  }
end

schema.define {
  name = "em.overfit.concentration",
  summary = "The tail of the largest deviation Z over the splits, and the bounds on it of El-Yaniv and Pechyony "
    .. "(mcdiarmid), Tolstikhin (theorem1), Tolstikhin, Blanchard and Kloft (subgaussian) and Bousquet.",
  formula = "Z = max over the columns of |risk - training error|; "
    .. "theorem1: Pr[Z - E Z > h] <= exp(-l h^2 / (16 sigma2))",
  options = {
    fields.losses,
    fields.train,
    { "z", types.vector, "where to evaluate the tail; by default from 0 to where it is negligible", optional = true },
    fields.splits,
    schema.CONFIDENCE,
    schema.SEED,
  },
  returns = "a report with `ez`, `ez_low`, `ez_high`, `sigma2`, `variance` and a `table` of `z`, `probability`, "
    .. "`low`, `high` and each bound",
  example = "local losses = em.overfit.monotone_chain{objects = 40, errors = 8, length = 2}\n"
    .. "print(em.overfit.concentration{losses = losses, z = {0.1, 0.2, 0.3}})",
  run = concentration,
}
