-- From a frame to the X and y of a linear model.
local column = require "ermine.frame.column"
local core = require "ermine.core"
local errors = require "ermine.errors"
local frame = require "ermine.frame"
local types = require "ermine.types"

local op = core.elementwise
local MOST_LEVELS = 1000

local design = {}

---The options of `design.matrix` besides `target`, for the schemas of its callers.
---@type em.Field[]
design.options = {
  { "drop", frame.names, "columns that are not features", optional = true },
  {
    "missing",
    types.one_of("error", "drop", "mean"),
    "refuse a missing cell, drop its row, or fill a feature with its mean",
    default = "error",
  },
  { "standardize", types.boolean, "give each feature mean 0 and mean square 1", default = false },
  { "positive", types.string, "the text label that becomes +1, against -1 for all others", optional = true },
}

---@class em.Design
---@field X em.Array
---@field y em.Array
---@field features string[] a name for each column of X
---@field classes string[]? for a text target, the labels of -1 and +1
---@field rows em.Array the rows of the frame that were kept
---@field center number[]? what `standardize` took from each feature
---@field scale number[]? and what it then divided by

---The positions of the rows to use. The first of `names` is the target.
---@return em.Array
local function usable_rows(data, names, missing)
  local usable = core.shape.ones(#data)
  for k, name in ipairs(names) do
    local values = column.codes(frame.column(data, name))
    local row, _, value = core.first_nonfinite(values, false)
    if row and missing == "error" and value ~= value then
      errors.fail("row %d of column '%s' is missing; drop the column, or set missing to 'drop' or 'mean'", row, name)
    elseif row then
      local infinite = op.eq(op.abs(values), math.huge):find()[1]
      if infinite then
        errors.fail("row %d of column '%s' is infinite", infinite, name)
      elseif #op.isfinite(values):find() == 0 then
        errors.fail("column '%s' has no values", name)
      elseif k == 1 or missing == "drop" then
        usable = usable * op.isfinite(values)
      end
    end
  end
  local rows = usable:find()
  if #rows == 0 then
    errors.fail "data has no complete row"
  end
  return rows
end

---Refuses text that is unlikely to be a set of categories.
local function check_levels(name, levels, count)
  local spelt = {}
  for _, level in ipairs(levels) do
    local plain = level:lower():gsub("%s", ""):gsub("%.$", "")
    if spelt[plain] then
      errors.fail("column '%s' has both '%s' and '%s'; spell them alike", name, spelt[plain], level)
    end
    spelt[plain] = level
  end
  if #levels > MOST_LEVELS or #levels > math.max(count / 2, 5) then
    errors.fail("column '%s' has %d distinct texts, such as '%s'; drop it or use numbers", name, #levels, levels[1])
  end
end

---@return em.Array y, string[]? classes
local function labels(name, values, positive)
  local codes, levels = column.codes(values)
  if not levels then
    if positive then
      errors.fail("positive is for text labels, and '%s' holds numbers", name)
    end
    return codes
  end
  check_levels(name, levels, #values)
  if #levels < 2 or #levels > 2 and not positive then
    local hint = #levels > 2 and "; name one in positive to set it against the rest" or ""
    errors.fail("target '%s' has %d class(es), not two: %.99s%s", name, #levels, table.concat(levels, ", "), hint)
  end
  local code = not positive and 2 or nil
  for k, level in ipairs(levels) do
    code = level == positive and k or code
  end
  if not code then
    errors.fail("target '%s' has no label '%s'%s", name, positive, errors.suggest(positive, levels))
  end
  local negative = #levels == 2 and levels[3 - code] or ("not " .. levels[code])
  return op.where(op.eq(codes, code), 1, -1), { negative, levels[code] }
end

local function filled(name, values)
  if not core.first_nonfinite(values, true) then
    return values
  end
  local present = core.present_entries(values, 1, #values)
  if #present == 0 then
    errors.fail("column '%s' has no values in the rows that have a target", name)
  end
  return op.where(op.isnan(values), present:mean(), values)
end

---Appends a column, or for text a 0/1 column for each level but the first.
local function add_feature(features, vectors, name, values)
  local codes, levels = column.codes(values)
  if not levels then
    features[#features + 1], vectors[#vectors + 1] = name, filled(name, codes)
    return
  end
  check_levels(name, levels, #values)
  for code = 2, #levels do
    features[#features + 1] = name .. "=" .. levels[code]
    vectors[#vectors + 1] = filled(name, op.where(op.isnan(codes), codes, op.eq(codes, code)))
  end
end

---@return number[] center, number[] scale
local function standardize(vectors)
  local center, scale = {}, {}
  for j, values in ipairs(vectors) do
    local constant = values:min() == values:max()
    center[j] = constant and values[1] or values:mean()
    values = values - center[j]
    local size = op.abs(values):max() -- so that no square overflows
    scale[j] = constant and 1 or size * math.sqrt(op.square(values / size):mean())
    vectors[j] = values / scale[j]
  end
  return center, scale
end

---@param data em.Frame
---@param o { target: string, drop: string[]?, missing: string?, standardize: boolean?, positive: string? }
---@return em.Design
function design.matrix(data, o)
  local names, unused = { o.target }, { [o.target] = true }
  for _, name in ipairs(o.drop or {}) do
    unused[name] = frame.column(data, name) and true
  end
  for name in pairs(data) do
    names[#names + 1] = not unused[name] and name or nil
  end
  local rows, features, vectors = usable_rows(data, names, o.missing or "error"), {}, {}
  local result = { rows = rows, features = features }
  result.y, result.classes = labels(o.target, column.take(frame.column(data, o.target), rows), o.positive)
  for k = 2, #names do
    local values = frame.column(data, names[k])
    add_feature(features, vectors, names[k], #rows == #data and values or column.take(values, rows))
  end
  if #vectors == 0 then
    errors.fail("no feature is left beside the target '%s'", o.target)
  elseif o.standardize then
    result.center, result.scale = standardize(vectors)
  end
  result.X = core.side_by_side(#rows, vectors)
  return result
end

frame.method {
  name = "split",
  summary = "The features and the target of a model. Text features become 0/1 columns, and two text labels -1 and +1.",
  args = { { "target", types.string, "the column to predict" } },
  options = design.options,
  returns = "X, y, and the names of X's columns",
  example = 'local X, y = f:split "n"; print(X); print(y)',
  run = function(self, target, o)
    o.target = target
    local result = design.matrix(self, o)
    return result.X, result.y, result.features
  end,
}

return design
