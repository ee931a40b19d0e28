-- Bounds on ERM's excess risk that narrow the class step by step.
local classes = require "ermine.overfit.class"
local errors = require "ermine.errors"
local fields = require "ermine.overfit.fields"
local frame = require "ermine.frame"
local inequalities = require "ermine.overfit.inequalities"
local margins = require "ermine.overfit.margins"
local one_or_more = require("ermine.studies.fields").one_or_more
local runner = require "ermine.runner"
local schema = require "ermine.schema"
local types = require "ermine.types"

local em = schema.em

local MOST_STEPS = 32
local MODULUS = { anchored = "psi", pairs = "phi" }
local DIFFERENCES = types.one_of("anchored", "pairs")
local INEQUALITY = types.one_of("mcdiarmid", "theorem1", "subgaussian", "bousquet", "talagrand")

local Localization = schema.class("localization", "Bounds on ERM's excess risk. The least proven one is `bound`, with "
  .. "its `global` counterpart, `path`, `t`, `inequality`, `differences` and `label`; `table` has them all. `truth`, "
  .. "`low` and `high` give the true quantile. `profiles[differences]` has `mean`, `mean_iid`, `diam2` and `variance` "
  .. "at each of `levels`.")

function Localization:__tostring()
  local path = {}
  for i, delta in ipairs(self.path) do
    path[i] = ("%.4g"):format(delta)
  end
  return table.concat({
    ("With probability %g, ERM's excess risk is at most %.4g (%s: %s, %s)."):format(
      1 - self.eta, self.bound, self.label, self.inequality, self.differences),
    "Path: " .. table.concat(path, " -> "),
    ("True quantile, %s ties: %.4g (%s)."):format(self.ties, self.truth,
      self.splits and ("estimated; %.4g to %.4g"):format(self.low, self.high) or "exact"),
    tostring(self.table),
  }, "\n")
end

---Which sampling gives the mean that an inequality starts from.
local function source_of(o, inequality)
  return o.mean == "rademacher" and "signed" or inequality == "bousquet" and "iid" or o.sampling
end

---The supremum over the differences within each delta-minimal set, with the means raised by their margins.
---@param class em.Class
---@param o table
---@param differences string
---@param surveys table<string, table>
---@param risk number of each margin
---@return em.Supremum
local function describe(class, o, differences, surveys, risk)
  local function upper_mean(sampling)
    local size = sampling == "split" and margins.effective_size(class.objects, o) or o.train
    local mean = surveys[sampling] and surveys[sampling][MODULUS[differences]]
    return mean and (sampling == "signed" and 2 or 1) * (mean + 2 * margins.of_supremum(o.splits, size, risk))
  end
  local diam2, variance = class:diameters(differences == "anchored")
  local test, squares = class.objects - o.train, class.objects * diam2
  return {
    objects = class.objects, train = o.train, sampling = o.sampling, K = o.K,
    mean = upper_mean(source_of(o)), mean_iid = upper_mean(source_of(o, "bousquet")),
    range = 2, reach = 1 + class.levels, diam2 = diam2, variance = variance,
    sigma2 = (test / o.train * em.min(squares, o.train) + em.min(squares, test)) / class.objects,
  }
end

---The levels do not depend on the sample, so J steps cost a union bound over J events, and J is free to choose.
---@param levels em.Array
---@param name string
---@param supremum em.Supremum
---@param eta number
---@return table
local function iterate(levels, name, supremum, eta)
  local best, global
  for steps = 1, MOST_STEPS do
    local t = math.log(steps / eta)
    local path = levels:take(inequalities.descend(levels, inequalities.limit(name, supremum, t), steps))
    global = global or path[#path]
    if not best or path[#path] < best.bound then
      best = { bound = path[#path], global = global, path = path, t = t, steps = steps, inequality = name }
    end
    if #path <= steps then
      break -- it stalled, and more steps would only raise t
    end
  end
  best.label = name == "talagrand" and "heuristic" or "proven"
  return best
end

local function check(o)
  o.inequality = o.inequality or o.sampling == "iid" and { "mcdiarmid", "bousquet" } or inequalities.PROVEN
  for _, name in ipairs(o.inequality) do
    if o.sampling == "iid" and (name == "theorem1" or name == "subgaussian") then
      errors.fail('%s holds for splits, not for sampling = "iid"', name)
    end
  end
  if o.mean == "rademacher" and not o.splits then
    errors.fail 'mean = "rademacher" is always simulated; pass splits = 10000, say'
  end
end

---@return table<string, table> surveys by sampling
---@return integer count of those that feed a bound
local function run_surveys(class, o)
  local needed, surveys, count = {}, {}, 0
  for _, name in ipairs(o.inequality) do
    needed[source_of(o, name)] = true
  end
  for _, sampling in ipairs { "iid", "signed", "split" } do
    count = count + (needed[sampling] and 1 or 0)
    surveys[sampling] = (needed[sampling] or sampling == o.sampling) and class:survey {
      sampling = sampling, train = o.train, splits = o.splits, seed = o.seed, ties = o.ties,
      suprema = needed[sampling], choice = sampling == o.sampling,
    } or nil
  end
  return surveys, count
end

local function localize(o)
  check(o)
  local class <close> = classes.open(o.losses)
  classes.check_train(o, class.objects)
  o.seed = o.splits and runner.seed(o.seed)
  local surveys, count = run_surveys(class, o)
  -- All margins hold at once, so the least of the bounds is proven too.
  local spent = o.splits and margins.SIMULATION_SHARE * o.eta or 0
  local risk = spent / (count * #o.differences * #class.levels)

  local levels, profiles, rows, best = class.levels, {}, {}, nil
  for _, differences in ipairs(o.differences) do
    profiles[differences] = describe(class, o, differences, surveys, risk)
    for _, name in ipairs(o.inequality) do
      local found = iterate(levels, name, profiles[differences], o.eta - spent)
      local limits = inequalities.limit(name, profiles[differences], -math.log(o.eta))
      local free = inequalities.descend(levels, limits, #levels)
      found.differences, found.fixed_point = differences, levels[free[#free]]
      rows[#rows + 1] = { differences, name, found.global, found.bound, found.steps, found.label, found.fixed_point }
      if not best or (found.label == best.label and found.bound < best.bound)
        or (found.label == "proven" and best.label == "heuristic") then
        best = found
      end
    end
  end
  best.table = frame.from_rows(
    { "differences", "inequality", "global", "localized", "steps", "label", "heuristic_fixed_point" }, rows)
  best.truth, best.low, best.high = margins.quantile(levels, surveys[o.sampling].chosen, 1 - o.eta,
    margins.of_distribution(o.splits, 1 - o.confidence))
  best.levels, best.size, best.profiles = levels, class.size, profiles
  best.eta, best.ties, best.splits, best.seed = o.eta, o.ties, o.splits, o.seed
  return setmetatable(best, Localization)
end

local EXAMPLE = "local x = em.linspace(-1, 1, 600)\n"
  .. "local losses = em.overfit.thresholds{x = x, y = em.gt(x + 0.1 * em.rng(1):normal(600), 0)}\n"
  .. "local found = em.overfit.localize{losses = losses, splits = 1000}\n"

schema.define {
  name = "em.overfit.localize",
  summary = "Bounds on ERM's excess risk, for any tie rule: over the whole class, and localised to the columns that "
    .. "ERM can still return. A proven bound includes the error of the simulation.",
  formula = "delta_(j+1) = the largest level <= U(delta_j, ln(J / eta)); Pr[excess > delta_J] <= eta",
  options = {
    fields.losses,
    fields.train,
    fields.eta,
    {
      "inequality", one_or_more(INEQUALITY),
      "which give U; by default every proven one that applies. talagrand is a heuristic", optional = true,
    },
    {
      "differences", one_or_more(DIFFERENCES),
      "U bounds differences from the best column, or of all pairs, which is never better", default = "anchored",
    },
    {
      "mean", types.one_of("direct", "rademacher"),
      "the expected supremum itself, or twice its local Rademacher average", default = "direct",
    },
    { "K", types.positive, "the constant of talagrand", default = 1 },
    fields.splits,
    fields.sampling,
    { "ties", fields.ties[2], "the tie rule of the true quantile", default = "pessimistic" },
    schema.CONFIDENCE,
    schema.SEED,
  },
  returns = "a localization",
  example = EXAMPLE .. "print(found)",
  run = localize,
}

schema.define {
  name = "localization:limit",
  self = Localization,
  summary = "U(delta, t) at each level: the supremum there exceeds it with probability at most exp(-t).",
  options = {
    { "t", types.nonnegative, "by default that of the path", optional = true },
    { "inequality", INEQUALITY, "by default that of the path", optional = true },
    { "differences", DIFFERENCES, "by default those of the path", optional = true },
  },
  returns = "a vector",
  example = EXAMPLE .. "print(found:limit{t = 3})",
  run = function(self, o)
    local name, differences = o.inequality or self.inequality, o.differences or self.differences
    for _, row in ipairs(self.table) do
      if row.inequality == name and row.differences == differences then
        return inequalities.limit(name, self.profiles[differences], o.t or self.t)
      end
    end
    errors.fail("this localization did not use %s with differences = \"%s\"", name, differences)
  end,
}
