-- Convex sets: their constructors and constants. The methods are in ermine.sets_methods.
local core = require "ermine.core"
local errors = require "ermine.errors"
local schema = require "ermine.schema"
local types = require "ermine.types"

---@class em.Set
---@field kind "ball"|"simplex"|"box"|"product"
---@field p number? of a ball; 1 for a simplex
---@field radius number?
---@field lower number|em.Array|nil
---@field upper number|em.Array|nil
---@field parts em.Set[]?
---@field sizes integer[]?
---@field d integer? nil if the set fits any dimension
---@field project fun(self: em.Set, y: em.Array): em.Array
---@field contains fun(self: em.Set, x: em.Array): boolean
---@field lmo fun(self: em.Set, g: em.Array|number[]): em.Array

local sets = {}

sets.class = schema.class("set", "A convex set, with `kind` and, as they apply, `p`, `radius`, `lower`, `upper`, "
  .. "`parts`, `sizes` and `d`. Its methods take one point, or a matrix with a point in each row.")
sets.type = types.instance(sets.class, "a set (em.ball, em.simplex, em.box or em.product)")
sets.prox_type = types.one_of("euclid", "entropy", "pnorm", "power")

---(max omega - min omega) / R^2. Raises if the prox does not suit the set.
---@param set em.Set
---@param prox string
---@param d integer
---@return number
function sets.kappa(set, prox, d)
  return (core.set_constants(set, d, prox))
end

---The R of `sets.kappa`; math.huge if the set is unbounded.
---@param set em.Set
---@param d integer
---@return number
function sets.radius(set, d)
  return (select(2, core.set_constants(set, d)))
end

---@param set em.Set
---@param d integer
---@param n number? the number of steps, if known
---@return string
function sets.default_prox(set, d, n)
  for k, part in ipairs(set.parts or {}) do
    local prox = sets.default_prox(part, set.sizes[k], n)
    if prox ~= "euclid" then
      return prox
    end
  end
  local p = set.p or 2
  if p == 1 then
    return "entropy"
  elseif p < 2 then
    -- They tie at best when `power` has r = p, and rounding must not decide.
    return sets.kappa(set, "power", d) < sets.kappa(set, "pnorm", d) * (1 - 1e-12) and "power" or "pnorm"
  end
  return p > 2 and p < math.huge and n and n <= d and "power" or "euclid"
end

---@param value number|em.Array
---@return string
local function show(value)
  if type(value) == "number" then
    return (("%.14g"):format(value):gsub("inf", "math.huge"))
  end
  local shown = {}
  for i = 1, math.min(#value, 6) do
    shown[i] = show(value[i])
  end
  return ("{%s%s}"):format(table.concat(shown, ", "), #value > 6 and (", ... (%d in all)"):format(#value) or "")
end

function sets.class:__tostring()
  if self.kind == "ball" then
    return ("ball{p = %s, radius = %s}"):format(show(self.p), show(self.radius))
  elseif self.kind == "simplex" then
    return ("simplex{radius = %s}"):format(show(self.radius))
  elseif self.kind == "box" then
    return ("box{lower = %s, upper = %s}"):format(show(self.lower), show(self.upper))
  end
  local parts = {}
  for k, part in ipairs(self.parts) do
    parts[k] = tostring(part)
  end
  return ("product{%s, sizes = %s}"):format(table.concat(parts, ", "), show(self.sizes))
end

local radius_type = types.number_where("a positive number, from 1e-300 to 1e300", function(x)
  return x >= 1e-300 and x <= 1e300
end)

schema.define {
  name = "em.ball",
  summary = "The ball of the p-norm about the origin, in any dimension.",
  formula = "{x : |x|_p <= radius}",
  options = {
    { "p", types.exponent, "the exponent of the norm", default = 2 },
    { "radius", radius_type, "the largest norm", default = 1 },
  },
  returns = "a set",
  example = "print(em.ball{p = 1.5}:project{3, -4})",
  run = function(o)
    return setmetatable({ kind = "ball", p = o.p, radius = o.radius }, sets.class)
  end,
}

schema.define {
  name = "em.simplex",
  summary = "The vectors with no negative entry and a fixed sum, in any dimension.",
  formula = "{x : x >= 0, sum x = radius}",
  options = { { "radius", radius_type, "the sum of the entries", default = 1 } },
  returns = "a set",
  example = "print(em.simplex():project{0.5, 0.9, -1})",
  run = function(o)
    return setmetatable({ kind = "simplex", p = 1.0, radius = o.radius }, sets.class)
  end,
}

local end_type = types.either(
  types.number_where("a number", function(x) return x == x end),
  types.array_of("vector", { infinite = true })
)

---Entry i of a box's end, which is a number or a vector.
---@param ends number|em.Array
---@param i integer
---@return number
function sets.end_at(ends, i)
  return type(ends) == "number" and ends or ends[i]
end

schema.define {
  name = "em.box",
  summary = "The vectors between two ends, which may be infinite. With numbers as ends it fits any dimension.",
  formula = "{x : lower <= x <= upper}",
  options = {
    { "lower", end_type, "the least value of each entry", default = -math.huge },
    { "upper", end_type, "the largest value of each entry", default = math.huge },
  },
  returns = "a set",
  example = "print(em.box{lower = 0, upper = {1, 2}}:project{3, -4})",
  run = function(o)
    local box = { kind = "box", lower = o.lower, upper = o.upper }
    for _, side in ipairs { "lower", "upper" } do
      if type(o[side]) ~= "number" then
        if box.d and box.d ~= #o[side] then
          errors.fail("lower has %d entries, but upper has %d", box.d, #o.upper)
        end
        box.d, box[side] = #o[side], o[side]:copy()
      end
    end
    for i = 1, box.d or 1 do
      local lower, upper = sets.end_at(box.lower, i), sets.end_at(box.upper, i)
      if lower > upper or lower == math.huge or upper == -math.huge then
        errors.fail("the box is empty: lower is %g and upper is %g%s", lower, upper, box.d and " at entry " .. i or "")
      end
    end
    return setmetatable(box, sets.class)
  end,
}

schema.define {
  name = "em.product",
  summary = "The product of sets: a point is the points of its parts, one after another.",
  items = { "part", sets.type, "a set" },
  options = {
    { "sizes", types.list_of(types.count), "the dimension of each part, unless all have their own", optional = true },
  },
  returns = "a set",
  example = "print(em.product{em.ball(), em.simplex(), sizes = {2, 3}}:project{3, 4, 1, 1, 0})",
  run = function(o)
    if #o == 0 then
      errors.fail "needs at least one set, as in em.product{em.ball(), em.simplex(), sizes = {2, 3}}"
    elseif o.sizes and #o.sizes ~= #o then
      errors.fail("sizes has %d entries for %d sets", #o.sizes, #o)
    end
    local product = { kind = "product", parts = {}, sizes = {}, d = 0 }
    for k, part in ipairs(o) do
      local size = o.sizes and o.sizes[k] or part.d
      if not size then
        errors.fail("sizes is missing, and part %d has no dimension of its own", k)
      elseif part.d and part.d ~= size then
        errors.fail("sizes gives %d for part %d, which has dimension %d", size, k, part.d)
      end
      product.parts[k], product.sizes[k], product.d = part, size, product.d + size
    end
    return setmetatable(product, sets.class)
  end,
}

return sets
