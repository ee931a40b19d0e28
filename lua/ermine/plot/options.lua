-- What em.plot accepts, and the checked figure that it becomes.
local core = require "ermine.core"
local errors = require "ermine.errors"
local files = require "ermine.files"
local keys = require "ermine.keys"
local schema = require "ermine.schema"
local types = require "ermine.types"

local options = {}

---The colours of Okabe and Ito, "Color Universal Design", with the faint yellow replaced by grey.
options.palette = { "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#808080" }

local LINES = { line = true, dashed = true, dotted = true }
local NAMED = { blue = 1, red = 2, green = 3, purple = 4, orange = 5, skyblue = 6, black = 7, gray = 8, grey = 8 }

local color = types.new('a palette index, a name or "#RRGGBB"', "integer|string", function(value)
  local index = NAMED[value] or types.count.convert(value)
  if index then
    return options.palette[(index - 1) % #options.palette + 1]
  elseif type(value) == "string" and value:find "^#%x%x%x%x%x%x$" then
    return value
  end
  return nil, "got " .. errors.describe(value) .. errors.suggest(value, keys(NAMED))
end)

local function pair_of(item, description, accepts)
  return types.new(description, "number[]", function(value)
    local pair, why = types.list_of(item).convert(value)
    return pair and #pair == 2 and accepts(pair[1], pair[2]) and pair or nil, why
  end)
end

local limits = pair_of(types.number, "two different numbers, {from, to}", function(a, b) return a ~= b end)
local pixels = pair_of(types.integer_in(100, 10000), "{width, height} in pixels", function() return true end)
local vector = types.array_of("vector", { nan = true, empty = true })
local values = types.either(vector, types.number_where("a number", function(value) return value == value end))
local matrix = types.array_of("matrix", { nan = true })

local caption = types.new("text", "string|number", function(value)
  return type(value) == "number" and ("%.14g"):format(value) or types.string.convert(value)
end)

local font = types.new('a size from 4 to 72 points, "Name" or "Name,size"', "number|string", function(value)
  local name, size = "", value
  if type(value) == "string" then
    name, size = value:match "^([A-Za-z0-9 _-]*),? *([0-9.]*)$"
    size = size == "" and 11 or tonumber(size)
  end
  return type(size) == "number" and size >= 4 and size <= 72 and { name = name, size = size } or nil
end)

---@param fields em.Field[]
---@return em.Field[]
local function optional(fields)
  for _, field in ipairs(fields) do
    field.optional = true
  end
  return fields
end

local style = types.one_of(
  "line", "points", "linespoints", "dashed", "dotted", "steps", "bars", "area", "arrows", "heatmap", "image"
)

local SERIES = optional {
  { "x", types.either(vector, types.list_of(types.string)), "positions or category names; by default 1, 2, ..." },
  { "y", values, "heights" },
  { "z", matrix, "the cells of a heat map or image" },
  { "low", values, "the lower edge of a band or of error bars" },
  { "high", values, "the upper edge" },
  { "dx", values, "how far each arrow goes across" },
  { "dy", values, "how far each arrow goes up" },
  { "label", caption, "its entry in the legend" },
  { "style", style, "how it is drawn" },
  { "color", color, "by default the next of the palette" },
  { "width", types.number_where("above 0 and at most 20", function(w) return w > 0 and w <= 20 end), "a factor" },
}

---@param series table
local function check_grid(series)
  for name, count in pairs { x = series.z.cols, y = series.z.rows } do
    local at = series[name]
    if at then
      if not core.array_kind(at) or #at ~= count then
        errors.fail("%s must have one number for each %s of z, %d", name, name == "x" and "column" or "row", count)
      end
      local slack = 0.01 * math.abs(at[count] - at[1]) / count
      local drift = core.elementwise.abs(at - core.shape.linspace(at[1], at[count], count)):max()
      if core.first_nonfinite(at) or count > 1 and drift >= slack then
        errors.fail("%s must be evenly spaced for a heat map", name)
      end
    end
  end
end

---Gives every column of a curve the same length.
---@param series table
local function check_columns(series)
  if not series.y then
    errors.fail "a series needs y, or z for a heat map"
  elseif not series.low ~= not series.high or not series.dx ~= not series.dy then
    errors.fail "a series takes low with high, and dx with dy"
  elseif series.dx and series.style ~= "arrows" then
    errors.fail 'dx and dy need style = "arrows"'
  end
  series.is_level = not series.x and type(series.y) == "number" and LINES[series.style]
  local count = series.x and #series.x or series.is_level and 2 or type(series.y) == "number" and 1 or #series.y
  series.x = series.x or core.shape.linspace(1, count, count)
  for _, name in ipairs { "y", "low", "high", "dx", "dy" } do
    if type(series[name]) == "number" then
      series[name] = core.shape.ones(count) * series[name]
    elseif series[name] and #series[name] ~= count then
      errors.fail("a series has %d entries in x but %d in %s", count, #series[name], name)
    end
  end
end

local series_type = types.new("a table such as {x = ..., y = ...}", "table", function(value)
  if type(value) ~= "table" or getmetatable(value) then
    return nil
  end
  local series = schema.check_options(SERIES, value)
  series.style = series.style or series.z and "heatmap" or series.dx and "arrows" or "line"
  if (series.style == "heatmap" or series.style == "image") ~= (series.z ~= nil) then
    errors.fail "z goes with the styles heatmap and image, and only with them"
  end
  local check = series.z and check_grid or check_columns
  check(series)
  return series
end)

options.series = { "series", series_type, "x, y, label, low, high, style, color, width, dx, dy; or z for a heat map" }

local legend = types.either(
  types.boolean,
  types.one_of("auto", "top left", "top right", "bottom left", "bottom right", "outside", "below", "none")
)

local PANEL = optional {
  { "title", caption, "above the plot" },
  { "xlabel", caption, "under the x axis" },
  { "ylabel", caption, "beside the y axis" },
  { "zlabel", caption, "beside a heat map's colour bar" },
  { "logx", types.boolean, "a logarithmic x axis" },
  { "logy", types.boolean, "a logarithmic y axis" },
  { "logz", types.boolean, "a logarithmic colour scale" },
  { "xlim", limits, "the x range; by default that of the data" },
  { "ylim", limits, "the y range" },
  { "zlim", limits, "the range of the colour scale" },
  { "equal", types.boolean, "one unit has the same length on both axes" },
  { "grid", types.boolean, "faint grid lines; on, except over heat maps" },
  { "legend", legend, "where the legend goes; by default the emptiest corner" },
  { "colormap", types.one_of("viridis", "gray", "diverging"), "viridis for heat maps and gray for images by default" },
  { "x", SERIES[1][2], "with y, short for a first series {x = x, y = y}" },
  { "y", values, "short for a first series {y = y}" },
  { "z", matrix, "short for a first series {z = z}" },
}

local panel_type = types.new("a table of series and options", "table", function(value)
  return schema.check_options(PANEL, value, options.series)
end)

---All options of em.plot.
options.fields = optional {
  { "file", files.path, "ends in png, svg, pdf, tex or gp; without it, a window or the terminal" },
  { "size", pixels, "of the whole figure, at 144 pixels to the inch; 960 by 640 for one panel" },
  { "font", font, "the size in points, 11 by default, or a name" },
  { "panels", types.list_of(panel_type), "several plots in a grid; options given beside it are their defaults" },
  { "columns", types.integer_in(1, 100), "panels in each row" },
  { "terminal", types.one_of("window", "text", "sixel"), "where to draw when there is no file" },
  { "raw_tex", types.boolean, "in a tex file, pass labels to LaTeX unescaped" },
}
table.move(PANEL, 1, #PANEL, #options.fields + 1, options.fields)

---Completes checked options: every figure has panels, columns, a size and a font.
---@param given table
---@return table figure
function options.figure(given)
  local figure = { file = given.file, terminal = given.terminal, raw_tex = given.raw_tex }
  figure.panels, figure.title = given.panels or { given }, given.panels and given.title
  if given.panels and (given[1] or given.x or given.y or given.z) then
    errors.fail "with panels, each series goes inside a panel"
  end
  for _, panel in ipairs(figure.panels) do
    for _, field in ipairs(PANEL) do
      if panel[field[1]] == nil and field[1] ~= "title" then
        panel[field[1]] = given[field[1]]
      end
    end
    if panel.x or panel.y or panel.z then
      table.insert(panel, 1, (series_type.convert { x = panel.x, y = panel.y, z = panel.z }))
    elseif not panel[1] then
      errors.fail "there is nothing to draw; give a series, as in em.plot{{x = x, y = y}}"
    end
  end
  local count = #figure.panels
  figure.columns = math.min(count, given.columns or count <= 3 and count or math.ceil(math.sqrt(count)))
  figure.rows = math.ceil(count / figure.columns)
  local width = math.min(720, 2880 // figure.columns)
  figure.size = given.size or count == 1 and { 960, 640 }
    or { width * figure.columns, math.min(10000, width * 4 // 5 * figure.rows + (figure.title and 48 or 0)) }
  figure.font = given.font or { name = "", size = 11 }
  return figure
end

return options
