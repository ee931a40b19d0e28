-- Finds the legend a place where it hides no data.
local curve = require "ermine.plot.curve"

local SLOTS = 40

---The lowest and highest ink in each of the frame's vertical strips, as fractions of its height.
---@param curves em.Curve[]
---@param x em.Axis
---@param y em.Axis
---@return number[] lowest
---@return number[] highest
local function skyline(curves, x, y)
  local lowest, highest = {}, {}
  for slot = 0, SLOTS do
    lowest[slot], highest[slot] = 1, 0
  end
  local function slot_of(value) return math.floor(x:fraction(x:clamp(value)) * SLOTS) end
  local function ink(slot, height)
    if height == height then
      lowest[slot], highest[slot] = math.min(lowest[slot], height), math.max(highest[slot], height)
    end
  end
  for _, drawn in ipairs(curves) do
    local joined, grounded = drawn.series.style ~= "points" and not drawn.series.dx, curve.stands_on_zero(drawn)
    curve.each(drawn, function(point, previous)
      previous = joined and not point.left and previous or point
      local first, last = slot_of(point.left or previous[1]), slot_of(point.right or point[1])
      for k = 2, drawn.series.low and 4 or 2 do
        local from, to = y:fraction(y:clamp(previous[k])), y:fraction(y:clamp(point[k]))
        for slot = first, last, first <= last and 1 or -1 do
          ink(slot, first == last and to or from + (to - from) * (slot - first) / (last - first))
          if grounded then
            ink(slot, y:fraction(y:clamp(0)))
          end
        end
      end
    end)
  end
  return lowest, highest
end

---The emptiest corner. If the data reach into it, the y axis grows to make room.
---@param curves em.Curve[]
---@param x em.Axis
---@param y em.Axis
---@param width number of the legend, as a fraction of the frame
---@param height number
---@param may_grow boolean
---@return string
return function(curves, x, y, width, height, may_grow)
  if height > 0.5 then
    return "outside"
  end
  local lowest, highest = skyline(curves, x, y)
  local span = math.min(SLOTS, math.ceil(width * SLOTS))
  local best, most_room = "top right", -1.0
  for _, corner in ipairs { "top right", "top left", "bottom right", "bottom left" } do
    local first, room = corner:find "left" and 0 or SLOTS - span, 1.0
    for slot = first, first + span do
      room = math.min(room, corner:find "top" and 1 - highest[slot] or lowest[slot])
    end
    if room > most_room + 0.05 and most_room < height then
      best, most_room = corner, room
    end
  end
  if most_room < height and may_grow then
    local growth = (height - most_room) / (1 - height)
    y:widen(best:find "bottom" and growth or 0, best:find "top" and growth or 0)
  end
  return best
end
