-- What a set can do with a point, or with each row of a matrix.
local core = require "ermine.core"
local errors = require "ermine.errors"
local schema = require "ermine.schema"
local sets = require "ermine.sets"
local types = require "ermine.types"

local PROX = { "prox", sets.prox_type, "the prox function omega; the default suits the set", optional = true }
local POINT = { "x", types.array, "a point, or one in each row" }
local SLOPE = { "g", types.array, "a gradient, or one in each row" }
local DIMENSION = { "d", types.integer_in(1, 1 << 31), "the dimension, unless the set has its own", optional = true }
local UNCHECKED = types.array_of(nil, { nan = true })
local TOLERANCE, NO_OPTIONS = 1e-9, {}

---@param points em.Array
---@return boolean
local function is_matrix(points)
  return core.array_kind(points) == "matrix"
end

---@param points em.Array
---@return integer
local function width(points)
  return is_matrix(points) and points.cols or #points
end

---@param result em.Array
---@param why string what a value that is not finite means
---@param allow_infinite boolean?
---@return em.Array
local function finite(result, why, allow_infinite)
  return core.first_nonfinite(result, allow_infinite) and errors.fail(why) or result
end

---For an argument of type UNCHECKED, whose entries are checked as they are used.
---@param set em.Set
---@param operation string
---@param name string the argument's
---@param points em.Array
---@return em.Array
local function apply(set, operation, name, points)
  return core.set_apply(set, operation, points, NO_OPTIONS)
    or errors.fail("%s must be %s; %s", name, types.array.description, select(2, types.array.convert(points)))
end

---A number for a vector; for a matrix, a vector with an entry for each row.
---@param set em.Set
---@param operation string
---@param points em.Array
---@param options table
---@return number|em.Array
local function measure(set, operation, points, options)
  local values = core.set_apply(set, operation, points, options)
  return is_matrix(points) and values or values[1]
end

---Fills in the prox. Only the Euclidean one is defined outside the set.
---@param set em.Set
---@param x em.Array
---@param options table
---@return table options
local function with_prox_at(set, x, options)
  options.prox = options.prox or sets.default_prox(set, width(x))
  local row = options.prox ~= "euclid" and core.set_contains(set, x, TOLERANCE)
  if row then
    local name = is_matrix(x) and ("row %d of x"):format(row) or "x"
    errors.fail("%s is outside the set, where prox '%s' is not defined; project it first", name, options.prox)
  end
  return options
end

---@param set em.Set
---@param d integer?
---@return integer
local function dimension(set, d)
  return d or set.d or errors.fail "d is missing, and the set fits any dimension"
end

schema.define {
  name = "set:project",
  self = sets.class,
  summary = "The nearest point of the set in the 2-norm.",
  formula = "argmin over x in the set of |x - y|_2",
  args = { { "y", UNCHECKED, "a point, or one in each row" } },
  returns = "an array like y",
  example = "print(em.ball{p = 1}:project{0.9, -0.5, 0.1})",
  run = function(set, y)
    if set.kind == "box" and (set.d or width(y)) == width(y) then
      if type(set.lower) == "number" and type(set.upper) == "number" then
        return core.clip_finite(y, set.lower, set.upper) or apply(set, "project", "y", y)
      elseif not core.first_nonfinite(y) then
        return core.elementwise.clip(y, set.lower, set.upper)
      end
    end
    return apply(set, "project", "y", y)
  end,
}

schema.define {
  name = "set:contains",
  self = sets.class,
  summary = "Whether a point lies in the set, up to rounding.",
  args = { POINT },
  options = {
    { "tol", types.nonnegative, "how far projection may move an entry, as a share of the radius (for a box, "
      .. "of the largest entry)", default = TOLERANCE },
  },
  returns = "true or false; for a matrix, a list of them",
  example = "print(em.simplex():contains{0.25, 0.75})",
  run = function(set, x, o)
    local outside, answers = core.set_contains(set, x, o.tol, is_matrix(x))
    return is_matrix(x) and answers or not outside
  end,
}

schema.define {
  name = "set:lmo",
  self = sets.class,
  summary = "The linear minimisation oracle.",
  formula = "argmin over x in the set of <g, x>",
  args = { { "g", UNCHECKED, SLOPE[3] } },
  returns = "an array like g",
  example = "print(em.ball{p = 3}:lmo{1, -2})",
  run = function(set, g)
    local x = apply(set, "lmo", "g", g)
    local bounded = set.kind == "simplex" or sets.radius(set, width(g)) < math.huge
    return bounded and x or finite(x, "<g, x> has no minimum: the set is unbounded")
  end,
}

schema.define {
  name = "set:mirror_step",
  self = sets.class,
  summary = "One step of mirror descent from x.",
  formula = "argmin over z in the set of h <g, z> + omega(z) - <grad omega(x), z>",
  args = { POINT, SLOPE, { "h", types.nonnegative, "the step size" } },
  options = { PROX },
  returns = "an array like x",
  example = "print(em.simplex():mirror_step({0.5, 0.5}, {1, 0}, 0.1))",
  run = function(set, x, g, h, o)
    o.g, o.h = g, h
    return finite(core.set_apply(set, "step", x, with_prox_at(set, x, o)), "h times g overflows")
  end,
}

schema.define {
  name = "set:mirror_map",
  self = sets.class,
  summary = "The point of the set that belongs to a dual vector. Lazy mirror descent maps theta - h g.",
  formula = "argmax over x in the set of <theta, x> - omega(x)",
  args = { { "theta", types.array, "a dual vector, or one in each row" } },
  options = { PROX },
  returns = "an array like theta",
  example = "print(em.simplex():mirror_map{1, 2, 3})",
  run = function(set, theta, o)
    o.prox = o.prox or sets.default_prox(set, width(theta))
    return core.set_apply(set, "map", theta, o)
  end,
}

schema.define {
  name = "set:prox_value",
  self = sets.class,
  summary = "The prox function at x, less its minimum on the set.",
  args = { POINT },
  options = { PROX },
  returns = "a number; for a matrix, a vector",
  example = "print(em.simplex():prox_value{0.9, 0.1})",
  run = function(set, x, o)
    return measure(set, "value", x, with_prox_at(set, x, o))
  end,
}

schema.define {
  name = "set:prox_gradient",
  self = sets.class,
  summary = "The gradient of the prox function: a dual vector that mirror_map takes back to x.",
  args = { POINT },
  options = { PROX },
  returns = "an array like x; entropy on a simplex gives -math.huge where x is 0",
  example = "print(em.ball{p = 1.5}:prox_gradient{0.3, -0.4})",
  run = function(set, x, o)
    return core.set_apply(set, "gradient", x, with_prox_at(set, x, o))
  end,
}

---The exponent of the norm that goes with a set.
---@param set em.Set
---@return number
local function exponent(set)
  return set.p or set.kind == "box" and math.huge or errors.fail "a product has no single norm; ask its parts"
end

schema.define {
  name = "set:norm",
  self = sets.class,
  summary = "The set's own norm: p for a ball, 1 for a simplex, the max norm for a box.",
  args = { POINT },
  returns = "a number; for a matrix, a vector",
  example = "print(em.ball{p = 3}:norm{3, -4})",
  run = function(set, x)
    return measure(set, "norm", x, { p = exponent(set) })
  end,
}

schema.define {
  name = "set:dual_norm",
  self = sets.class,
  summary = "The norm in which gradients are measured.",
  formula = "|g|_q with 1/p + 1/q = 1",
  args = { SLOPE },
  returns = "a number; for a matrix, a vector",
  example = "print(em.ball{p = 3}:dual_norm{3, -4})",
  run = function(set, g)
    local p = exponent(set)
    return measure(set, "norm", g, { p = p == math.huge and 1 or p / (p - 1) })
  end,
}

schema.define {
  name = "set:kappa",
  self = sets.class,
  summary = "The range of the prox function on the set, over the squared radius. Mirror descent's N grows with it.",
  formula = "(max omega - min omega) / R^2",
  args = { DIMENSION },
  options = { PROX },
  returns = "kappa, then the name of the prox",
  example = "print(em.ball{p = 1}:kappa(100))",
  run = function(set, d, o)
    d = dimension(set, d)
    local prox = o.prox or sets.default_prox(set, d)
    local kappa = sets.kappa(set, prox, d)
    return sets.radius(set, d) < math.huge and kappa or math.huge, prox
  end,
}

---@param set em.Set
---@param points integer
---@return number[] x, number[] y
local function ball_outline(set, points)
  local x, y, count = {}, {}, 8 * math.ceil(points / 8) -- the axes and diagonals hold the corners
  for k = 0, count do
    local angle = 2 * math.pi * (k % count) / count
    local direction = core.to_array { math.cos(angle), math.sin(angle) }
    local length = set.radius / measure(set, "norm", direction, { p = set.p })
    x[k + 1], y[k + 1] = length * direction[1], length * direction[2]
  end
  return x, y
end

---A box in the plane, or a product of intervals.
---@param set em.Set
---@return number[] x, number[] y
local function rectangle_outline(set)
  if sets.radius(set, 2) == math.huge then
    errors.fail "an unbounded set has no outline"
  end
  local low, high = set:lmo { 1, 1 }, set:lmo { -1, -1 }
  return { low[1], high[1], high[1], low[1], low[1] }, { low[2], low[2], high[2], high[2], low[2] }
end

schema.define {
  name = "set:outline",
  self = sets.class,
  summary = "The boundary of the set in the plane, as a series for em.plot.",
  options = { { "points", types.integer_in(8, 1000000), "about how many points a ball gets", default = 256 } },
  returns = "a table with vectors `x` and `y`; the last point repeats the first",
  example = "print(em.ball{p = 1}:outline{points = 8}.x)",
  run = function(set, o)
    if set.d and set.d ~= 2 then
      errors.fail("needs a set in the plane; this one has dimension %d", set.d)
    end
    while set.parts and #set.parts == 1 do
      set = set.parts[1]
    end
    local x, y
    if set.kind == "ball" then
      x, y = ball_outline(set, o.points)
    elseif set.kind == "simplex" then
      x, y = { set.radius, 0, set.radius }, { 0, set.radius, 0 }
    else
      x, y = rectangle_outline(set)
    end
    return { x = core.to_array(x), y = core.to_array(y) }
  end,
}
