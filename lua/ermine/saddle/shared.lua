-- What the solvers of games and saddles share: domains, default tolerances and printing.
local errors = require "ermine.errors"
local schema = require "ermine.schema"
local sets = require "ermine.sets"
local solver = require "ermine.solver"
local types = require "ermine.types"

---@class em.SaddleSolution: em.Solution
---@field x em.Array against any y, it pays at most `value`
---@field y em.Array against any x, it earns at least `value - gap`

local shared = {}

---Refuses a set that is unbounded or has another dimension.
---@param name string the option
---@param set em.Set
---@param d integer
---@param source string where d comes from, as in "A has 3 rows"
function shared.check_domain(name, set, d, source)
  if set.d and set.d ~= d then
    errors.fail("%s has dimension %d, but %s", name, set.d, source)
  elseif sets.radius(set, d) == math.huge then
    errors.fail("%s is unbounded, so no duality gap is finite; give a ball, a simplex or a box with both ends", name)
  end
end

---One value for both sides, or a list of two; always given as the list.
---@param item em.Type
---@return em.Type
function shared.each_side(item)
  local list = types.list_of(item)
  return types.new(item.description .. ", or a pair {for x, for y}", "number|number[]", function(value)
    local both = item.convert(value)
    local pair = both and { both, both } or list.convert(value)
    return pair and #pair == 2 and pair or nil
  end)
end

shared.size_type = types.integer_in(1, 1 << 22)

---The options that give the two sets.
---@type table<string, em.Field>
shared.fields = {
  d = { "d", shared.each_side(shared.size_type), "the dimensions, unless the sets have their own", optional = true },
  x_domain = { "x_domain", sets.type, "a bounded set" },
  y_domain = { "y_domain", sets.type, "a bounded set" },
}

---The product of the two sets in `o`, after checking them.
---@param o table
---@return em.Set
function shared.domain(o)
  local product = { sizes = {} }
  for k, name in ipairs { "x_domain", "y_domain" } do
    local d = o.d and o.d[k] or o[name].d or errors.fail("d is missing, and %s has no dimension of its own", name)
    shared.check_domain(name, o[name], d, "d gives " .. d)
    product[k], product.sizes[k] = o[name], d
  end
  return schema.em.product(product)
end

---A user's gradient, which returns the derivatives in x and in y, as one vector.
---@param gradient function?
---@return function?
function shared.joined(gradient)
  return gradient and function(...)
    local in_x, in_y = gradient(...)
    return in_y and schema.em.concat { in_x, in_y } or in_x
  end
end

local SLOW_TOL = {
  mirror_descent = 1e-2, sampling = 1e-2, coordinate = 1e-2, mirror_prox = 1e-4, variance_reduced = 1e-3,
}

shared.default_tol = "1e-8 for auto or with a budget; else 1e-4 for mirror_prox, 1e-3 for variance_reduced, "
  .. "and 1e-2 for the methods whose gap falls as 1/sqrt(N)"

---Fills in `tol`: with no budget, a named method aims at what its rate can reach.
---@param o table
function shared.choose_tol(o)
  local has_budget = o.max_iterations or o.max_passes or o.max_seconds
  o.tol = o.tol or not has_budget and SLOW_TOL[o.method] or solver.DEFAULT_TOL
end

shared.class = solver.class(
  "saddle point",
  "x (pays at most value against any y), y (earns at least value - gap against any x), and for a function notes",
  function(result)
    local note = result.notes and result.notes[1]
    return { { "x", solver.entries(result.x) }, { "y", solver.entries(result.y) }, note and { "note", note } }
  end
)

return shared
