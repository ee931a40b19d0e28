-- The model families of the combinatorial theory, as loss matrices.
local classes = require "ermine.overfit.class"
local core = require "ermine.core"
local errors = require "ermine.errors"
local fields = require "ermine.overfit.fields"
local schema = require "ermine.schema"
local types = require "ermine.types"

local em = schema.em

local families = {
  length = { "length", fields.errors[2], "the steps of a branch, each one more error" },
  radius = { "radius", fields.errors[2], "the largest Hamming distance from the base column" },
}

local MOST_ENTRIES = 1 << 28

---Refuses a matrix that would not fit, before any of it is made.
---@param objects integer
---@param log_columns number
function families.check_size(objects, log_columns)
  if math.log(objects) + log_columns > math.log(MOST_ENTRIES) then
    errors.fail("%d objects by %s classifiers is over the limit of 2^28 losses", objects,
      classes.count_text(log_columns))
  end
end

---@param o { objects: integer, errors: integer, length: integer? }
---@param branches integer
function families.check_room(o, branches)
  local most = o.errors + branches * (o.length or 0)
  if most > o.objects then
    errors.fail("errors%s must be at most objects = %d; got %d", ({ " + length", " + 2 length" })[branches] or "",
      o.objects, most)
  end
end

---A matrix of one column, with the numbers 1 to `count`.
local function numbered(count)
  return em.ones(count):cumsum():reshape(count, 1)
end

---Column j errs on the first limits[j] objects.
local function prefixes(objects, limits)
  return em.le(numbered(objects), em.ones(objects):outer(limits))
end

local function monotone_chain(o)
  return prefixes(o.objects, em.ones(o.length + 1):cumsum() + (o.errors - 1))
end

local function unimodal_chain(o)
  if o.length == 0 then
    return monotone_chain(o)
  end
  local taken = o.errors + o.length
  local first_branch = prefixes(o.objects, em.array { taken }) - prefixes(o.objects, em.array { o.errors })
  return em.hstack { monotone_chain(o), prefixes(o.objects, em.ones(o.length):cumsum() + taken) - first_branch }
end

for branches, chain in ipairs {
  { "monotone_chain", monotone_chain, "A base column, then columns that each add one error to the last." },
  { "unimodal_chain", unimodal_chain, "A base column and two monotone chains from it, on different objects." },
} do
  schema.define {
    name = "em.overfit." .. chain[1],
    summary = chain[3],
    options = { fields.objects, fields.errors, families.length },
    returns = "a loss matrix",
    example = ("print(em.overfit.%s{objects = 6, errors = 1, length = 2})"):format(chain[1]),
    run = function(o)
      families.check_room(o, branches)
      families.check_size(o.objects, math.log(branches * o.length + 1))
      return chain[2](o)
    end,
  }
end

schema.define {
  name = "em.overfit.layer",
  summary = "Every column with the same number of errors.",
  options = { fields.objects, { "errors", fields.errors[2], "of each column" } },
  returns = "a loss matrix",
  example = "print(em.overfit.layer{objects = 4, errors = 2})",
  run = function(o)
    families.check_room(o, 0)
    families.check_size(o.objects, core.overfit.log_choose(o.objects, o.errors))
    return core.overfit.layer(o.objects, o.errors)
  end,
}

schema.define {
  name = "em.overfit.ball",
  summary = "Every column within a Hamming distance of the base column.",
  options = { fields.objects, fields.errors, families.radius },
  returns = "a loss matrix",
  example = "print(em.overfit.ball{objects = 5, errors = 2, radius = 1})",
  run = function(o)
    families.check_room(o, 0)
    local radius, shells, count = math.min(o.radius, o.objects), {}, 0
    local widest = core.overfit.log_choose(o.objects, math.min(radius, o.objects // 2))
    for distance = 0, radius do
      count = count + math.exp(core.overfit.log_choose(o.objects, distance) - widest)
    end
    families.check_size(o.objects, widest + math.log(count))
    for distance = 0, radius do
      shells[distance + 1] = core.overfit.layer(o.objects, distance)
    end
    return em.ne(em.hstack(shells), prefixes(o.objects, em.array { o.errors }))
  end,
}

---@param losses em.Array
---@param seed integer?
---@return em.Array
local function shuffle(losses, seed)
  local rng, columns, shuffled = em.rng(seed), losses:transpose(), {}
  for j = 1, losses.cols do
    shuffled[j] = columns[j]:take(rng:permutation(losses.rows))
  end
  return em.vstack(shuffled):transpose()
end

schema.define {
  name = "em.overfit.random",
  summary = "Independent columns: each entry is an error with probability p, or each column has a number of errors.",
  options = {
    fields.objects,
    { "classifiers", types.count, "the number of columns" },
    {
      "p", types.number_where("a number from 0 to 1", function(x) return x >= 0 and x <= 1 end),
      "the probability of an error", optional = true,
    },
    { "errors", fields.errors[2], "of each column, in place of p", optional = true },
    schema.SEED,
  },
  returns = "a loss matrix",
  example = "print(em.overfit.random{objects = 5, classifiers = 3, errors = 2})",
  run = function(o)
    if (o.p == nil) == (o.errors == nil) then
      errors.fail "give either p or errors"
    end
    families.check_size(o.objects, math.log(o.classifiers))
    if o.p then
      return em.rng(o.seed):bernoulli(o.p, o.objects, o.classifiers)
    end
    families.check_room(o, 0)
    return shuffle(prefixes(o.objects, em.zeros(o.classifiers) + o.errors), o.seed)
  end,
}

schema.define {
  name = "em.overfit.shuffle",
  summary = "Shuffles each column on its own. The risks, and so the splitting, stay; the connectivity is lost.",
  options = { fields.losses, schema.SEED },
  returns = "a loss matrix",
  example = "print(em.overfit.shuffle{losses = em.overfit.monotone_chain{objects = 6, errors = 1, length = 2}})",
  run = function(o)
    local _ <close> = classes.open(o.losses)
    return shuffle(o.losses, o.seed)
  end,
}

schema.define {
  name = "em.overfit.distinct",
  summary = "Drops each column that repeats an earlier one.",
  options = { fields.losses },
  returns = "a loss matrix, and the numbers of the columns kept",
  example = "print(em.overfit.distinct{losses = {{0, 1, 0}, {1, 1, 1}}})",
  run = function(o)
    local losses, kept = classes.distinct(o.losses)
    return losses == o.losses and losses:copy() or losses, kept
  end,
}

return families
