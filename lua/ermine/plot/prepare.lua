-- Brings a panel's data within what gnuplot draws quickly and without overflow.
local core = require "ermine.core"

local op = core.elementwise
local prepare = {}

local FIELDS = { x = { "x", "dx" }, y = { "y", "low", "high", "dy" }, z = { "z" } }
local THINNED = { line = true, steps = true, area = true }

---@param source table
---@return table
local function shallow_copy(source)
  local copy = {}
  for key, value in pairs(source) do
    copy[key] = value
  end
  return copy
end

---The power of ten in which an axis should count: 0 unless its largest finite value is extreme.
---@param panel table
---@param axis string
---@return integer
local function extreme_power(panel, axis)
  local limits = panel[axis .. "lim"]
  local size = limits and math.max(math.abs(limits[1]), math.abs(limits[2])) or 0
  for _, series in ipairs(limits and {} or panel) do
    for _, name in ipairs(FIELDS[axis]) do
      local values = series[name]
      if core.array_kind(values) and #values > 0 then
        size = math.max(size, op.where(op.isfinite(values), op.abs(values), 0):max())
      end
    end
  end
  if panel["log" .. axis] then
    return size > 1e300 and 10 or 0
  end
  local power = size > 0 and math.floor(math.log(size, 10)) or 0
  return math.abs(power) > 100 and math.max(power, -308) or 0
end

---A copy in which an axis of extreme values counts in a power of ten, which its label names.
---@param panel table
---@return table
function prepare.units(panel)
  panel = shallow_copy(panel)
  local powers = { x = extreme_power(panel, "x"), y = extreme_power(panel, "y"), z = extreme_power(panel, "z") }
  if panel.equal then
    powers.x = math.max(powers.x, powers.y)
    powers.y = powers.x
  end
  for axis, power in pairs(powers) do
    if power ~= 0 then
      local unit, limits, label = 10.0 ^ power, panel[axis .. "lim"], panel[axis .. "label"]
      panel[axis .. "lim"] = limits and { limits[1] / unit, limits[2] / unit }
      panel[axis .. "label"] = (label and label .. " " or "") .. ("(×1e%d)"):format(power)
      for k, series in ipairs(panel) do
        panel[k] = shallow_copy(series)
        for _, name in ipairs(FIELDS[axis]) do
          panel[k][name] = core.array_kind(series[name]) and series[name] / unit or series[name]
        end
      end
    end
  end
  return panel
end

---Which of `count` upright strips each point of a curve lies in; nil unless it runs left to right without a gap.
---@param series table
---@param x em.Axis
---@param y em.Axis
---@param count integer
---@return em.Array?
local function strips(series, x, y, count)
  local at, n = x.log and op.log(series.x) / math.log(10) or series.x, #series.x
  if core.first_nonfinite(at) or (at:slice(2) - at:slice(1, n - 1)):min() < 0 or core.first_nonfinite(series.y)
    or not y:can_show(series.y:min())
    or series.low and (core.first_nonfinite(series.low, true) or core.first_nonfinite(series.high, true)) then
    return nil
  end
  local from, to = x.fixed and x:warp(x.fixed[1]) or at[1], x.fixed and x:warp(x.fixed[2]) or at[n]
  return from ~= to and op.floor((at - from) / (to - from) * count) or nil
end

---A long curve with only the points that show: the extremes in each strip, and the ends of a jump between strips.
---@param series table
---@param x em.Axis
---@param y em.Axis
---@param count integer? the number of strips; nil keeps every point
---@return table series
function prepare.thinned(series, x, y, count)
  local n = #series.x
  local strip = count and n > 3 * count and THINNED[series.style] and core.array_kind(series.x)
    and strips(series, x, y, count)
  if not strip then
    return series
  end
  local starts, kept = core.run_starts(n, { strip }), core.shape.zeros(n)
  for k = 1, #starts do
    local first, last = starts[k], (starts[k + 1] or n + 1) - 1
    local heights = series.y:slice(first, last)
    kept[first] = (k == 1 or math.abs(strip[first] - strip[first - 1]) > 1) and 1 or 0
    kept[last] = (last == n or math.abs(strip[last + 1] - strip[last]) > 1) and 1 or kept[last]
    kept[first - 1 + heights:argmin()], kept[first - 1 + heights:argmax()] = 1, 1
    if series.low then
      kept[first - 1 + series.low:slice(first, last):argmin()] = 1
      kept[first - 1 + series.high:slice(first, last):argmax()] = 1
    end
  end
  local result, positions = shallow_copy(series), kept:find()
  for _, name in ipairs { "x", "y", "low", "high" } do
    result[name] = series[name] and series[name]:take(positions)
  end
  return result
end

return prepare
