-- Draws a matrix as coloured cells.
local core = require "ermine.core"

local op = core.elementwise
local heatmap = {}

-- Stops along viridis (van der Walt and Smith) and ColorBrewer's RdBu (Brewer).
local COLORMAPS = {
  viridis = { "#440154", "#472D7B", "#3B528B", "#2C728E", "#21918C", "#28AE80", "#5EC962", "#ADDC30", "#FDE725" },
  gray = { "#FFFFFF", "#000000" },
  diverging = { "#2166AC", "#67A9CF", "#D1E5F0", "#F7F7F7", "#FDDBC7", "#EF8A62", "#B2182B" },
}

---@param name string
---@return string
function heatmap.palette(name)
  local stops = {}
  for i, color in ipairs(COLORMAPS[name]) do
    stops[i] = ('%d "%s"'):format(i, color)
  end
  return ("set palette defined (%s)"):format(table.concat(stops, ", "))
end

---The outer edge of the first cell, and the signed length of all cells.
---@param at em.Array?
---@param count integer
---@return number, number
local function extent(at, count)
  local step = at and count > 1 and (at[count] - at[1]) / (count - 1) or 1
  return (at and at[1] or 1) - step / 2, step * count
end

---Extends the axes to hold the cells.
---@param series table
---@param x em.Axis
---@param y em.Axis
---@param z em.Axis
function heatmap.measure(series, x, y, z)
  for axis, count in pairs { [x] = series.z.cols, [y] = series.z.rows } do
    local edge, length = extent(series[axis.name], count)
    axis:include(edge)
    axis:include(edge + length)
    axis.whole = not series[axis.name]
  end
  local shown = op.isfinite(z.log and op.log(series.z) or series.z)
  z:include(op.where(shown, series.z, math.huge):min())
  z:include(op.where(shown, series.z, -math.huge):max())
end

---@param series table
---@param z em.Axis
---@return em.Layer
function heatmap.layer(series, z)
  local join = core.shape.join
  local cells = op.clip(series.z, math.min(z.from, z.to), math.max(z.from, z.to))
  -- gnuplot needs two cells each way, so a lone row or column is drawn as two halves.
  cells = cells.rows == 1 and join({ cells, cells }, "vstack") or cells
  cells = cells.cols == 1 and join({ cells, cells }, "hstack") or cells
  local function centres(at, given, count)
    local edge, length = extent(at, given)
    return edge + core.shape.linspace(0.5, count - 0.5, count) * (length / count)
  end
  -- A line for each cell, because gnuplot would round a "matrix" to float32.
  local across = core.shape.ones(cells.rows):outer(centres(series.x, series.z.cols, cells.cols))
  local down = centres(series.y, series.z.rows, cells.rows):outer(core.shape.ones(cells.cols))
  local text = core.csv_format({ across:reshape(), down:reshape(), cells:reshape() }, cells.rows * cells.cols)
  return { rows = text:sub(1, -2):gsub(",", " "):gsub("NA", "NaN"), clause = "using 1:2:3 with image", depth = 1 }
end

---The cells as characters, denser for larger values, since a terminal shows no image.
---@param series table
---@param z em.Axis
---@param room number[] columns and lines
---@return em.Layer
function heatmap.shaded_layer(series, z, room)
  local cells, lines = series.z, {}
  local left, width = extent(series.x, cells.cols)
  local top, height = extent(series.y, cells.rows)
  for i = 1, room[2] do
    for j = 1, room[1] do
      local down, across = (i - 0.5) / room[2], (j - 0.5) / room[1]
      local value = cells[math.ceil(down * cells.rows)][math.ceil(across * cells.cols)]
      if value == value then
        local shade = math.floor(1.5 + 8 * z:fraction(z:clamp(value)))
        lines[#lines + 1] = ("%.16g %.16g %d"):format(left + across * width, top + down * height, shade)
      end
    end
  end
  local clause = "using 1:2:(substr(' .:-=+*#M', int($3), int($3))) with labels"
  return { rows = table.concat(lines, "\n"), clause = clause, depth = 1 }
end

return heatmap
