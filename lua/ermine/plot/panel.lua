-- The gnuplot commands for one set of axes.
local Axis = require "ermine.plot.axis"
local curve = require "ermine.plot.curve"
local errors = require "ermine.errors"
local find_corner = require "ermine.plot.legend"
local heatmap = require "ermine.plot.heatmap"
local options = require "ermine.plot.options"
local prepare = require "ermine.plot.prepare"

---@class em.Scene
---@field x em.Axis
---@field y em.Axis
---@field z em.Axis
---@field curves em.Curve[]
---@field maps table[]
---@field hidden integer

---@param scene em.Scene
---@param panel table
local function settle_axes(scene, panel)
  local x, y, z, map = scene.x, scene.y, scene.z, scene.maps[1]
  if x.least > x.most or y.least > y.most and not y.fixed or map and z.least > z.most and not z.fixed then
    local logarithmic = (x.log or y.log or z.log) and " and, on a log axis, positive" or ""
    errors.fail("there is nothing to draw: no point%s is finite%s", x.fixed and " within xlim" or "", logarithmic)
  elseif map and (x.log or y.log) then
    errors.fail "a heat map needs linear x and y axes; logz gives a logarithmic colour scale"
  end
  local grounded = false
  for _, drawn in ipairs(scene.curves) do
    grounded = grounded or curve.stands_on_zero(drawn)
  end
  x:settle(map and 0 or 0.03)
  y:settle(map and 0 or 0.05, grounded)
  if map then
    if panel.colormap == "diverging" then
      z:include(-z.most)
      z:include(-z.least)
    end
    z:settle(0)
    if not map.y and not y.fixed then -- row 1 on top, as a matrix is written
      y.from, y.to = y.to, y.from
    end
  end
end

---@param panel table
---@param device em.Device
---@return em.Scene
local function compose(panel, device)
  local x, y, z = Axis.new("x", panel), Axis.new("y", panel), Axis.new("z", panel)
  local scene, bars = { x = x, y = y, z = z, curves = {}, maps = {}, hidden = 0 }, {}
  for _, series in ipairs(panel) do
    if series.z then
      table.insert(scene.maps, series)
      heatmap.measure(series, x, y, z)
    else
      series = prepare.thinned(series, x, y, device.strips)
      local drawn = curve.new(series, series.is_level and Axis.new("x", {}) or x, y)
      table.insert(scene.curves, drawn)
      bars[#bars + 1] = series.style == "bars" and drawn or nil
      scene.hidden = scene.hidden + drawn.hidden
    end
  end
  curve.arrange_bars(bars, x)
  for _, drawn in ipairs(scene.curves) do
    if not drawn.series.is_level then
      curve.measure(drawn, x, y)
    end
  end
  local span = x.fixed or x.least < x.most and { x.least, x.most } or { 1, 2 }
  for _, drawn in ipairs(scene.curves) do
    if drawn.series.is_level then
      curve.each(drawn, function(point, previous) point[1] = span[previous and 2 or 1] end)
      curve.measure(drawn, x, y)
    end
  end
  settle_axes(scene, panel)
  return scene
end

---@param scene em.Scene
---@param panel table
---@param room number[] the frame's width in characters and height in lines
---@param device em.Device
---@return string
local function legend_command(scene, panel, room, device)
  local count, longest, place = 0, 0, panel.legend
  for _, drawn in ipairs(scene.curves) do
    local label = drawn.series.label
    count, longest = count + (label and 1 or 0), math.max(longest, label and (utf8.len(label) or #label) or 0)
  end
  if count == 0 or place == false or place == "none" then
    return "unset key"
  elseif place == nil or place == true or place == "auto" then
    local may_grow = not scene.y.fixed and not scene.maps[1]
    place = device.is_text and "below"
      or find_corner(scene.curves, scene.x, scene.y, (longest + 7) / room[1], (1.05 * count + 0.8) / room[2], may_grow)
  end
  local text_side = place:find "right" and "Right" or "Left reverse"
  return ("set key %s %s samplen 2.5 spacing 1.1 noenhanced"):format(place, text_side)
end

---@param scene em.Scene
---@param device em.Device
---@return string
local function plot_command(scene, device)
  local layers, automatic = {}, 0
  for k, series in ipairs(scene.maps) do
    layers[k] = device.is_text and heatmap.shaded_layer(series, scene.z, device.room)
      or heatmap.layer(series, scene.z)
  end
  for k, drawn in ipairs(scene.curves) do
    local color = drawn.series.color or options.palette[automatic % #options.palette + 1]
    automatic = automatic + (drawn.series.color and 0 or 1)
    local index = drawn.series.color and k or automatic
    table.move(curve.layers(drawn, index, color, scene.x, scene.y, device), 1, 2, #layers + 1, layers)
  end
  local blocks, clauses = {}, {}
  for depth = 1, 4 do
    for k, layer in ipairs(layers) do
      local title = layer.label and "title " .. device.quote(layer.label) or "notitle"
      if layer.depth == depth and layer.rows:find "%S" then
        blocks[#blocks + 1] = ("$data%d << END\n%s\nEND\n"):format(k, layer.rows)
        clauses[#clauses + 1] = ("$data%d %s %s"):format(k, layer.clause, title)
      elseif layer.depth == depth and layer.label then
        clauses[#clauses + 1] = ("keyentry %s %s"):format(layer.clause:match "with.*", title)
      end
    end
  end
  if not blocks[1] then
    errors.fail "there is nothing to draw: an arrow needs two points, or finite dx and dy"
  end
  return table.concat(blocks) .. "plot " .. table.concat(clauses, ", \\\n  ")
end

---@param panel table
---@param room number[] the panel's width in characters and height in lines
---@param device em.Device
---@return string commands
---@return integer hidden points that a log axis cannot show
return function(panel, room, device)
  panel = prepare.units(panel)
  local scene = compose(panel, device)
  local map, frame = scene.maps[1], { math.max(room[1] - 12, 4), math.max(room[2] - (panel.title and 6 or 4), 2) }
  local is_image = map and map.style == "image"
  local lines = { legend_command(scene, panel, frame, device) } -- first, since it may extend the y axis
  local function add(wanted, command)
    lines[#lines + 1] = wanted and command or nil
  end
  local rows = math.min(8, math.floor(frame[2] / 1.8))
  add(true, scene.x:commands(panel.xlabel, math.min(9, math.floor(frame[1] / 7)), device))
  add(true, scene.y:commands(not device.is_text and panel.ylabel or nil, rows, device))
  -- Characters cannot be turned, so the label goes above the axis.
  add(device.is_text and panel.ylabel, ("set label %s at graph 0,1 offset 0,1 noenhanced; set tmargin %d")
    :format(device.quote(panel.ylabel or ""), panel.title and 3 or 1))
  add(true, ("set border %d front lw 0.9"):format(map and 15 or 3))
  -- An error bar blanks a disc around its point, and a size of exactly 0 means the default disc.
  add(true, "set errorbars 0.6; set pointintervalbox 0.001; set clip two")
  add(panel.title, ("set title %s noenhanced"):format(device.quote(panel.title or "")))
  add(panel.grid or panel.grid == nil and not map and not device.is_text, 'set grid back lt 1 lw 0.6 lc "#E4E4E4"')
  add(panel.equal or is_image and panel.equal == nil, "set size ratio -1")
  if map then
    add(true, scene.z:commands(panel.zlabel, rows, device))
    add(true, heatmap.palette(panel.colormap or is_image and "gray" or "viridis"))
    add(is_image, "unset xtics; unset ytics")
    add(is_image or device.is_text, "unset colorbox")
  end
  add(true, plot_command(scene, device))
  return table.concat(lines, "\n"), scene.hidden
end
