-- The probability of overfitting of the model families, without their matrices.
local classes = require "ermine.overfit.class"
local core = require "ermine.core"
local errors = require "ermine.errors"
local families = require "ermine.overfit.families"
local fields = require "ermine.overfit.fields"
local schema = require "ermine.schema"
local types = require "ermine.types"

local limit, tail, log_choose = core.overfit.limit, core.overfit.split_tail, core.overfit.log_choose

---@type table<string, fun(o: table): number, em.Array?>
local FORMS = {}

function FORMS.single(o)
  return tail(o, 0, 0, o.errors, limit(o, o.errors))
end

---ERM walks along the chain until it meets a training object.
function FORMS.monotone_chain(o)
  local total, pmf = 0.0, schema.em.zeros(o.length + 1)
  for steps = 0, o.length do
    local stopped = steps < o.length and 1 or 0
    total = total + tail(o, stopped, steps, o.errors, limit(o, o.errors + steps))
    pmf[steps + 1] = tail(o, stopped, steps, 0, 0)
  end
  return total, pmf
end

---ERM ends on the branch with the longer walk. Once a walk is too unlikely to count, so are the later ones.
function FORMS.unimodal_chain(o)
  local total = 0.0
  for longer = 0, o.length do
    if tail(o, 0, longer, 0, 0) <= 1e-17 * total then
      break
    end
    local most = limit(o, o.errors + longer)
    for shorter = 0, longer do
      local stopped = (longer < o.length and 1 or 0) + (shorter < o.length and 1 or 0)
      total = total + (shorter < longer and 2 or 1) * tail(o, stopped, longer + shorter, o.errors, most)
    end
  end
  return total
end

function FORMS.layer(o)
  return math.max(0, o.errors - (o.objects - o.train)) <= limit(o, o.errors) and 1.0 or 0.0
end

---ERM spends the radius on mending training errors, and what is left on new test errors.
function FORMS.ball(o)
  local total, all = 0.0, log_choose(o.objects, o.train)
  for seen = 0, math.min(o.errors, o.train) do
    local train = math.max(0, seen - o.radius)
    local test = math.min(o.objects - o.train, o.errors - seen + math.max(0, o.radius - seen))
    if train <= limit(o, train + test) then
      total = total + math.exp(log_choose(o.errors, seen) + log_choose(o.objects - o.errors, o.train - seen) - all)
    end
  end
  return total
end

local BRANCHES = { monotone_chain = 1, unimodal_chain = 2 }

schema.define {
  name = "em.overfit.closed_form",
  summary = "The exact probability that ERM overfits on a model family, at any size.",
  options = {
    { "family", types.one_of("single", "monotone_chain", "unimodal_chain", "layer", "ball"), "which family" },
    fields.objects,
    fields.train,
    fields.eps,
    fields.errors,
    { "length", families.length[2], "for a chain: " .. families.length[3], optional = true },
    { "radius", families.radius[2], "for a ball: " .. families.radius[3], optional = true },
    { "ties", types.one_of("pessimistic", "optimistic"), fields.ties[3], default = "pessimistic" },
  },
  returns = "the probability; for a pessimistic monotone chain, also the law of the excess",
  example = 'print(em.overfit.closed_form{family = "ball", objects = 1000, eps = 0.03, errors = 100, radius = 5})',
  run = function(o)
    for _, need in ipairs { { "length", BRANCHES[o.family] ~= nil }, { "radius", o.family == "ball" } } do
      if need[2] ~= (o[need[1]] ~= nil) then
        errors.fail(need[2] and "the family %s needs a %s" or "the family %s has no %s", o.family, need[1])
      end
    end
    classes.check_train(o, o.objects)
    families.check_room(o, BRANCHES[o.family] or 0)
    if o.ties == "optimistic" and o.family == "ball" then
      errors.fail "a ball has a closed form for pessimistic ties only"
    end
    local probability, pmf = FORMS[o.ties == "optimistic" and BRANCHES[o.family] and "single" or o.family](o)
    if pmf then
      return math.min(probability, 1.0), pmf
    end
    return math.min(probability, 1.0)
  end,
}
