-- The ways to say what moving mass costs: a matrix, points, or a product grid.
local core = require "ermine.core"
local errors = require "ermine.errors"
local schema = require "ermine.schema"
local types = require "ermine.types"

local em = schema.em
local ground = {}

---@type em.Field
ground.GRID = {
  "grid",
  types.list_of(types.vector),
  "in place of cost: {xs, ys, ...}, for squared distance on that product grid, last axis fastest",
  optional = true,
}

---@type em.Field
ground.POWER = { "power", types.positive, "the cost is distance^power; 2 by default", optional = true }

---@type em.Field
ground.COST = { "cost", types.matrix, "from point i of the barycenter to point j of a measure", optional = true }

---@type em.Field
ground.MEASURES = {
  "measures",
  types.new("a matrix with one measure a row, or a list of vectors or images", "em.Array|table", function(value)
    if type(value) ~= "table" or getmetatable(value) or core.array_kind(value[1]) ~= "matrix" then
      return types.matrix.convert(value)
    end
    local rows = {}
    for k, image in ipairs(value) do
      if core.array_kind(image) ~= "matrix" or image.rows ~= value[1].rows or image.cols ~= value[1].cols then
        return nil, ("entry %d is %s, and entry 1 %s"):format(k, errors.describe(image), errors.describe(value[1]))
      end
      rows[k] = image:reshape()
    end
    return types.matrix.convert(em.vstack(rows))
  end),
  "one a row, all with the same total; an image is read row by row",
}

---@param grid em.Array[]
---@return number
function ground.grid_size(grid)
  local size = 1.0
  for _, axis in ipairs(grid) do
    size = size * #axis
  end
  return size
end

---@param grid em.Array[]
---@return number
function ground.grid_range(grid)
  local range = 0
  for _, axis in ipairs(grid) do
    range = range + (axis:max() - axis:min()) ^ 2
  end
  return range
end

---@param grid em.Array[]
---@return em.Array points one to a row
function ground.grid_points(grid)
  local size, before, columns = ground.grid_size(grid), 1, {}
  for k, axis in ipairs(grid) do
    local after = size // (before * #axis)
    columns[k] = em.ones(before):outer(axis:outer(em.ones(after)):reshape()):reshape()
    before = before * #axis
  end
  return em.hstack(columns)
end

---@param x em.Array
---@param y em.Array
---@param o { p: number?, power: number? }
---@return em.Array
function ground.cost(x, y, o)
  if x.cols ~= y.cols then
    errors.fail("the points of x have %d coordinate(s) and those of y %d; give one point a row", x.cols, y.cols)
  end
  return core.cost_of_points(x, y, o.p or 2, o.power or 2)
end

---Fails unless exactly one of the named options is given.
---@param o table
---@param names string[]
function ground.require_one(o, names)
  local given = {}
  for _, name in ipairs(names) do
    given[#given + 1] = o[name] and name
  end
  if #given ~= 1 then
    local got = given[1] and table.concat(given, " and ") or "none"
    errors.fail("give one of %s; got %s", table.concat(names, ", "), got)
  end
end

---Checks that `cost` or `grid` is given, and fits measures of this many points.
---@param o table
---@param points integer
function ground.check_measures(o, points)
  ground.require_one(o, { "cost", "grid" })
  local size = o.cost and o.cost.cols or ground.grid_size(o.grid)
  if size ~= points then
    errors.fail("each measure has %d entries, but %s", points,
      (o.cost and "cost has %.0f columns" or "the grid has %.0f points"):format(size))
  end
end

schema.define {
  name = "em.transport.cost",
  summary = "The matrix of costs between two sets of points: squared Euclidean distances by default.",
  formula = "C_ij = |x_i - y_j|_p ^ power",
  options = {
    { "x", types.array, "points, one to a row; a vector holds points on a line", optional = true },
    { "y", types.array, "the other points; x by default", optional = true },
    { "grid", ground.GRID[2], "in place of x: {xs, ys, ...}, a product grid, last axis fastest", optional = true },
    { "p", types.exponent, "the norm that measures distance", default = 2 },
    ground.POWER,
  },
  returns = "a matrix with a row for each point of x",
  example = "print(em.transport.cost{x = {{0, 0}, {3, 4}}, y = {{0, 0}, {0, 1}, {1, 1}}, power = 1})",
  run = function(o)
    ground.require_one(o, { "x", "grid" })
    local x = o.x or ground.grid_points(o.grid)
    return ground.cost(x, o.y or x, o)
  end,
}

return ground
