-- The options that the functions of em.overfit share.
local column = require "ermine.frame.column"
local core = require "ermine.core"
local frame = require "ermine.frame"
local schema = require "ermine.schema"
local types = require "ermine.types"

-- Packing reads every entry and refuses NaN, so a first pass here would only double the time.
local unchecked_matrix = types.array_of("matrix", { nan = true })

---@param given em.Frame
---@return em.Array?, string?
local function from_frame(given)
  local names, columns = frame.parts(given)
  if #given == 0 then
    return nil, "it is empty"
  end
  for j, values in ipairs(columns) do
    if column.is_text(values) then
      return nil, ("column '%s' is text"):format(names[j])
    end
    local row = core.first_nonfinite(values, true) or values:min() < 0 and values:argmin()
      or values:max() > 1 and values:argmax()
    if row then
      local value = values[row]
      return nil, ("row %d of column '%s' is %s"):format(row, names[j], value ~= value and "missing" or value)
    end
  end
  return schema.em.hstack(columns)
end

local losses = types.new("a matrix or frame of numbers in [0, 1]", "em.Array|em.Frame|number[][]", function(value)
  local class = getmetatable(value)
  if class and class.__name == "frame" then
    return from_frame(value)
  end
  return unchecked_matrix.convert(value)
end)

local size = types.integer_in(1, 1 << 24)

---@type table<string, em.Field>
return {
  losses = { "losses", losses, "one row for each object, one column for each classifier" },
  objects = { "objects", size, "the number of objects, L" },
  errors = { "errors", types.integer_in(0, 1 << 24), "how many objects the base column errs on" },
  train = { "train", size, "the size of the training sample; by default half the objects", optional = true },
  eps = {
    "eps", types.number_where("a number from -1 to 1", function(x) return math.abs(x) <= 1 end),
    "overfitting is test error - training error >= eps",
  },
  eta = { "eta", types.probability, "the bound may fail with this probability", default = 0.05 },
  ties = {
    "ties", types.one_of("pessimistic", "optimistic", "random", "first"),
    "which of the columns with the least training loss ERM returns", default = "pessimistic",
  },
  sampling = {
    "sampling", types.one_of("split", "iid"),
    "the training sample is drawn without replacement, or with it", default = "split",
  },
  splits = {
    "splits", types.integer_in(1, 1 << 40), "how many samples to draw; without it, every one is visited",
    optional = true,
  },
}
