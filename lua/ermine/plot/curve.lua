-- Draws a series of points: lines, marks, bands, bars and arrows.
local text = require "ermine.plot.text"

---{x, y, low, high}, or {x, y, x2, y2} for an arrow. A bar also has its two sides.
---@class em.CurvePoint
---@field [integer] number
---@field left number?
---@field right number?

---@class em.Curve
---@field series table
---@field runs em.CurvePoint[][] stretches without a gap
---@field hidden integer points that a log axis cannot show
local curve = {}

local MARKS = { 7, 5, 9, 13, 11, 6, 4, 8 }
local LETTERS = { '"o"', '"x"', '"+"', '"v"', '"s"', '"e"', '"n"', '"z"' }
local ROW_FORMATS = {}
for count = 0, 6 do
  ROW_FORMATS[count] = ("%.16g "):rep(count)
end
local DASHES = { dashed = "(8,5)", dotted = "(1,4)" }

---@param series table
---@param x em.Axis
---@param y em.Axis
---@return em.Curve
function curve.new(series, x, y)
  local runs, run, hidden = {}, nil, 0
  for i = 1, #series.x do
    local point = { x:place(series.x[i]), series.y[i] }
    if series.dx then
      point[3], point[4] = point[1] + series.dx[i], point[2] + series.dy[i]
    elseif series.low then
      point[3], point[4] = series.low[i], series.high[i]
    end
    if x:can_show(point[1]) and y:can_show(point[2]) then
      if not run then
        run = {}
        runs[#runs + 1] = run
      end
      run[#run + 1] = point
    else
      run = nil
      hidden = hidden + (math.abs(point[1]) < math.huge and math.abs(point[2]) < math.huge and 1 or 0)
    end
  end
  return { series = series, runs = runs, hidden = hidden }
end

---Calls `visit(point, previous point of its run)`.
---@param drawn em.Curve
---@param visit fun(point: em.CurvePoint, previous: em.CurvePoint?)
function curve.each(drawn, visit)
  for _, run in ipairs(drawn.runs) do
    for i, point in ipairs(run) do
      visit(point, run[i - 1])
    end
  end
end

---Sets the bars of several series side by side.
---@param bars em.Curve[]
---@param x em.Axis
function curve.arrange_bars(bars, x)
  local places, spacing = {}, math.huge
  for _, drawn in ipairs(bars) do
    curve.each(drawn, function(point) places[#places + 1] = x:warp(point[1]) end)
  end
  table.sort(places)
  for i = 2, #places do
    spacing = places[i] > places[i - 1] and math.min(spacing, places[i] - places[i - 1]) or spacing
  end
  local width = 0.8 * (spacing < math.huge and spacing or 1) / #bars
  local function moved(value, by) return x.log and value * 10 ^ by or value + by end
  for k, drawn in ipairs(bars) do
    curve.each(drawn, function(point)
      point[1] = moved(point[1], (k - (#bars + 1) / 2) * width)
      point.left, point.right = moved(point[1], -width / 2), moved(point[1], width / 2)
    end)
  end
end

---@param drawn em.Curve
---@return boolean
function curve.stands_on_zero(drawn)
  return drawn.series.style == "bars" or drawn.series.style == "area"
end

---Extends the axes to hold the curve.
---@param drawn em.Curve
---@param x em.Axis
---@param y em.Axis
function curve.measure(drawn, x, y)
  local third = drawn.series.dx and x or y
  curve.each(drawn, function(point)
    x:include(point.left or point[1])
    x:include(point.right or point[1])
    if x.fixed and (point[1] - x.fixed[1]) * (point[1] - x.fixed[2]) > 0 then
      return
    end
    y:include(point[2])
    if point[3] then
      third:include(point[3])
      y:include(point[4])
    end
  end)
  if curve.stands_on_zero(drawn) then
    y:include(0)
  end
end

---The rows of a data block. `columns` gives the numbers of one, or nothing for a gap.
---@param drawn em.Curve
---@param columns fun(point: em.CurvePoint, previous: em.CurvePoint?): ...
---@return string
local function rows(drawn, columns)
  local lines, stairs = {}, drawn.series.style == "steps"
  local function add(...)
    lines[#lines + 1] = ROW_FORMATS[select("#", ...)]:format(...)
  end
  curve.each(drawn, function(point, previous)
    if not previous then
      add()
    elseif stairs then
      add(columns { point[1], previous[2], previous[3], previous[4] })
    end
    add(columns(point, previous))
  end)
  return table.concat(lines, "\n")
end

---@param drawn em.Curve
---@param x em.Axis
---@param y em.Axis
---@return string rows
local function arrow_rows(drawn, x, y)
  return rows(drawn, function(point, previous)
    local from, to = previous, point
    if drawn.series.dx then
      from, to = point, { point[3], point[4] }
    end
    if from and x:can_show(to[1]) and y:can_show(to[2]) then
      return from[1], from[2], to[1] - from[1], to[2] - from[2]
    end
  end)
end

---@class em.Layer
---@field rows string
---@field clause string what follows the data's name in a plot command
---@field label string?
---@field depth integer layers are drawn in this order

---The band or error bars. An edge beyond the axis, even an infinite one, stops at the frame.
---@param drawn em.Curve
---@param y em.Axis
---@param color string
---@param device em.Device
---@return em.Layer
local function interval_layer(drawn, y, color, device)
  local style = drawn.series.style
  local data = rows(drawn, function(point)
    if point[3] == point[3] and point[4] == point[4] then
      return point[1], y:clamp(point[3]), y:clamp(point[4])
    end
  end)
  if device.is_text then -- gnuplot's error bars would end in a letter there
    return { rows = data, clause = "using 1:2:(0):($3-$2) with vectors nohead " .. color, depth = 2 }
  elseif style == "points" or style == "bars" or #drawn.runs == 1 and #drawn.runs[1] == 1 then
    local clause = "using 1:2:2:3 with yerrorbars pt -1 lw 1.2 " .. (style == "bars" and 'lc "black"' or color)
    return { rows = data, clause = clause, depth = 4 }
  end
  return { rows = data, clause = "with filledcurves fs transparent solid 0.18 noborder " .. color, depth = 2 }
end

---@param drawn em.Curve
---@param index integer picks the mark
---@param color string
---@param x em.Axis
---@param y em.Axis
---@param device em.Device
---@return em.Layer[]
function curve.layers(drawn, index, color, x, y, device)
  local series, style = drawn.series, drawn.series.style
  local width = series.width or 1
  color = "lc rgb " .. text.quote(color)
  local pen = ("%s lw %g dt %s"):format(color, (DASHES[style] and 1.5 or 1.9) * width, DASHES[style] or "solid")
  local shape = (device.is_text and LETTERS or MARKS)[(index - 1) % #MARKS + 1]
  local mark = (" pt %s ps %g"):format(shape, device.mark_size * width * (#series.x > 200 and 0.5 or 1))
  local main, floor = { label = series.label, depth = 3 }, y:clamp(0)
  if style == "bars" then
    main.rows = rows(drawn, function(p) return p[1], y:clamp(p[2]), p.left, p.right, floor, y:clamp(p[2]) end)
    main.clause = "using 1:2:3:4:5:6 with boxxyerror fs solid 0.85 noborder " .. color
  elseif style == "area" then
    main.rows = rows(drawn, function(p) return p[1], p[2], floor end)
    main.clause = "using 1:2:3 with filledcurves fs transparent solid 0.4 noborder " .. color
  elseif style == "arrows" then
    main.rows = arrow_rows(drawn, x, y)
    main.clause = ("using 1:2:3:4 with vectors head filled size character 1.1,20 %s lw %g"):format(color, 1.3 * width)
  else
    main.rows = rows(drawn, function(p) return p[1], p[2] end)
    main.clause = style == "points" and "with points " .. color .. mark
      or (style == "linespoints" or #series.x == 1) and "with linespoints " .. pen .. mark
      or "with lines " .. pen
  end
  return { main, series.low and not series.dx and interval_layer(drawn, y, color, device) or nil }
end

return curve
