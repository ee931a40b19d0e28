-- Loss matrices of simple classifiers on a user's data.
local classes = require "ermine.overfit.class"
local core = require "ermine.core"
local errors = require "ermine.errors"
local families = require "ermine.overfit.families"
local schema = require "ermine.schema"
local types = require "ermine.types"

local em = schema.em

local FEATURES = { "X", types.array, "the features, one row for each object" }
local LABELS = { "y", types.vector, "two labels; the larger is the positive class" }

---@param y em.Array
---@param objects integer
---@return em.Array positive one column of 0 and 1
local function positives(y, objects)
  if #y ~= objects then
    errors.fail("y has %d entries, but there are %d objects", #y, objects)
  end
  local low, high = y:min(), y:max()
  local third = (em.gt(y, low) * em.lt(y, high)):find()
  if #third > 0 then
    errors.fail("y must hold two labels; it has %g, %g and %g", low, y[third[1]], high)
  end
  return em.gt(y, low < high and low or 0):reshape(objects, 1)
end

---A cut below all values, then one at each distinct value.
---@param x em.Array
---@return em.Array
local function cuts_of(x)
  local sorted = x:sort()
  local before = em.concat { em.zeros(1) - math.huge, sorted }
  return em.concat { before:slice(1, 1), sorted:take(em.gt(sorted, before:slice(1, #x)):find()) }
end

---@param x em.Array
---@param cuts em.Array
---@param positive em.Array
---@return em.Array
local function threshold_losses(x, cuts, positive)
  return em.ne(em.gt(x:reshape(#x, 1), em.ones(#x):outer(cuts)), positive)
end

schema.define {
  name = "em.overfit.thresholds",
  summary = "The 0/1 losses of the rules \"positive if x > cut\", for a cut below all values and at each value.",
  options = {
    { "x", types.vector, "one feature" },
    LABELS,
    { "cuts", types.array_of("vector", { infinite = true }), "the cuts to use instead", optional = true },
  },
  returns = "a loss matrix, and the cuts",
  example = "print(em.overfit.thresholds{x = {1, 2, 3, 4}, y = {0, 1, 0, 1}})",
  run = function(o)
    local positive, cuts = positives(o.y, #o.x), o.cuts and o.cuts:copy() or cuts_of(o.x)
    families.check_size(#o.x, math.log(#cuts))
    return threshold_losses(o.x, cuts, positive), cuts
  end,
}

schema.define {
  name = "em.overfit.stumps",
  summary = "The 0/1 losses of every threshold on every feature, in both directions, without repeats.",
  options = { FEATURES, LABELS },
  returns = "a loss matrix",
  example = "print(em.overfit.stumps{X = {{1, 5}, {2, 3}, {3, 4}}, y = {0, 1, 1}})",
  run = function(o)
    local features, positive = o.X:reshape(o.X.rows, o.X.cols):transpose(), positives(o.y, o.X.rows)
    local cuts, count, parts = {}, 0, {}
    for j = 1, #features do
      cuts[j] = cuts_of(features[j])
      count = count + 2 * #cuts[j]
    end
    families.check_size(o.X.rows, math.log(count))
    for j = 1, #features do
      parts[2 * j - 1] = threshold_losses(features[j], cuts[j], positive)
      parts[2 * j] = 1 - parts[2 * j - 1]
    end
    return (classes.distinct(em.hstack(parts)))
  end,
}

---Hyperplanes in uniform directions of the standardised features, each through a random object.
---@param X em.Array
---@param count integer
---@param seed integer?
---@return em.Array predictions
local function random_hyperplanes(X, count, seed)
  local rng, centred = em.rng(seed), X - X:mean(1)
  local spread = em.abs(centred):max(1)
  local standard = centred / em.where(spread, spread, 1)
  standard = standard / em.max(em.sqrt(em.square(standard):mean(1)), 1e-9)
  local normals = rng:normal(count, X.cols)
  local offsets = (normals * standard:take(rng:integer(1, X.rows, count))):sum(2)
  return em.gt(standard:dot(normals:transpose()), offsets + 1e-9 * rng:rademacher(count))
end

schema.define {
  name = "em.overfit.linear",
  summary = "The 0/1 losses of linear classifiers, without repeats: all of them in the plane, or a random subfamily.",
  options = {
    FEATURES,
    LABELS,
    {
      "classifiers", types.count,
      "how many hyperplanes to draw; needed for over two features. Results then describe those alone", optional = true,
    },
    schema.SEED,
  },
  returns = "a loss matrix",
  example = "print(em.overfit.linear{X = {{0, 0}, {1, 0}, {0, 1}, {1, 1}}, y = {0, 1, 1, 0}})",
  run = function(o)
    local objects = o.X.rows
    local X, positive = o.X:reshape(objects, o.X.cols), positives(o.y, objects)
    if not o.classifiers and X.cols > 2 then
      errors.fail("X has %d features, and all linear classifiers are listed for at most 2; "
        .. "pass classifiers = 1000, say, for a random subfamily", X.cols)
    end
    families.check_size(objects, math.log(o.classifiers or objects * (objects - 1) + 2))
    local predictions = o.classifiers and random_hyperplanes(X, o.classifiers, o.seed)
      or core.overfit.half_planes(X:col(1), X.cols == 2 and X:col(2) or em.zeros(objects))
    return (classes.distinct(em.ne(predictions, positive)))
  end,
}
