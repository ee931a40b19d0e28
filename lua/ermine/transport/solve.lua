-- em.transport.solve: exact and entropic transport between two measures.
local core = require "ermine.core"
local errors = require "ermine.errors"
local ground = require "ermine.transport.ground"
local schema = require "ermine.schema"
local solver = require "ermine.solver"
local types = require "ermine.types"

local em = schema.em

local Transport = solver.class(
  "transport",
  "plan, cost (of the plan, without the entropy), the potentials f and g, reg, and for points on a line moves "
    .. "(the plan as a sparse matrix)",
  function(result)
    local kind = result.reg > 0 and ("reg = %g"):format(result.reg) or "exact"
    return {
      { "cost", ("%.10g"):format(result.cost) },
      { "plan", ("%d by %d, %s"):format(#result.f, #result.g, kind) },
    }
  end
)

-- On a large grid, entropic transport works axis by axis. A small reg needs Newton steps, and so the
-- matrix, unless the grid is huge.
local LARGE_GRID, HUGE_GRID, SMALL_REG = 400, 5000, 1e-4

---A plan that the solver had no need to form is formed when first read.
---@type table<table, fun(): em.Array>
local unformed = setmetatable({}, { __mode = "k" })

function Transport.__index(result, key)
  if key == "plan" then
    result.plan = unformed[result]()
    return result.plan
  end
end

---@param o table
---@param name string
---@param count number
---@param what string says where `count` comes from
---@return em.Array
local function masses(o, name, count, what)
  if o[name] and #o[name] ~= count then
    errors.fail("%s has %d entries, but %s", name, #o[name], what:format(count))
  end
  return o[name] or em.ones(count) / count
end

---@param o table
---@return em.Array a, em.Array b
local function marginals(o)
  if o.cost then
    return masses(o, "a", o.cost.rows, "cost has %d rows"), masses(o, "b", o.cost.cols, "cost has %d columns")
  elseif o.grid then
    local size = ground.grid_size(o.grid)
    return masses(o, "a", size, "the grid has %.0f points"), masses(o, "b", size, "the grid has %.0f points")
  end
  local owner = o.y == o.x and "x" or "y"
  return masses(o, "a", #o.x, "x has %d points"), masses(o, "b", #o.y, owner .. " has %d points")
end

---@param o table
---@param a em.Array
---@param b em.Array
---@return table
local function on_a_line(o, a, b)
  local result, count = core.line_transport(o, a, b, o.x, o.y, o.power or 2)
  result.moves = em.sparse {
    rows = #a, cols = #b,
    i = result.from:slice(1, count), j = result.to:slice(1, count), v = result.mass:slice(1, count),
  }
  result.cost, result.from, result.to, result.mass = result.value, nil, nil, nil
  unformed[result] = function() return result.moves:dense() end
  return result
end

---Transport is the barycenter problem of the one measure b, with x held at a.
---@param o table
---@param a em.Array
---@param b em.Array
---@return table
local function on_a_grid(o, a, b)
  local result = core.barycenter(o, b:reshape(1, #b), em.ones(1), a)
  local points, f, g = ground.grid_points(o.grid), result.f:copy(), result.g:copy()
  a, b = a:copy(), b:copy()
  unformed[result] = function() return core.gibbs_plan(ground.cost(points, points, o), f, g, o.reg, a, b) end
  return result
end

---@param o table
---@return table
local function solve(o)
  local a, b = marginals(o)
  if o.grid and #o.grid > 1 and o.reg > 0
    and #a > (o.reg >= SMALL_REG * ground.grid_range(o.grid) and LARGE_GRID or HUGE_GRID) then
    return on_a_grid(o, a, b)
  end
  local x = o.x or o.grid and ground.grid_points(o.grid)
  o.x, o.y = x, o.y or x
  if x and x.cols == 1 and o.y.cols == 1 and o.reg == 0 and (o.power or 2) >= 1 then
    return on_a_line(o, a, b)
  end
  return core.transport(o, a, b, o.cost or ground.cost(x, o.y, o), o.reg)
end

schema.define {
  name = "em.transport.solve",
  summary = "The cheapest way to move the masses a onto the masses b: exact, or entropic with reg.",
  formula = "min <cost, P> + reg sum P_ij log P_ij  over P >= 0 with row sums a and column sums b",
  options = solver.options({
    { "a", types.vector, "the masses to move; 1/n each by default", optional = true },
    { "b", types.vector, "the masses to reach, with the same total; 1/m each by default", optional = true },
    { "cost", types.matrix, "of moving a unit from i to j; 1e25 forbids a move", optional = true },
    { "x", types.array, "in place of cost: the points of a, one to a row; a vector for a line", optional = true },
    { "y", types.array, "the points of b; x by default", optional = true },
    ground.POWER,
    ground.GRID,
    { "reg", types.nonnegative, "the weight of the entropy, in the units of the cost", default = 0 },
  }, { methods = {}, scale = "the total mass times (the cost's range + reg)" }),
  returns = "a transport, with `value`, `gap`, `plan`, `cost` and the potentials `f` and `g`",
  example = [[
local moved = em.transport.solve{a = {0.75, 0.25}, b = {0.5, 0.5}, cost = {{0, 1}, {1, 0}}}
print(moved, moved.plan)]],
  run = function(o)
    ground.require_one(o, { "cost", "x", "grid" })
    if not o.x and (o.y or o.power) then
      errors.fail("%s goes with the points x", o.y and "y" or "power")
    end
    o.y = o.y or o.x
    local result = solve(o)
    result.reg = o.reg
    return solver.result(Transport, result)
  end,
}
