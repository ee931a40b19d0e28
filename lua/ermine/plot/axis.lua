-- One axis of a plot: its range, its ticks and the commands that set them.
local errors = require "ermine.errors"
local text = require "ermine.plot.text"

---@class em.Axis
---@field name string "x", "y" or "z"
---@field log boolean?
---@field fixed number[]? the user's limits
---@field least number of the data
---@field most number
---@field from number the range drawn, once settled
---@field to number
---@field categories string[]
---@field places table<string, integer>
---@field whole boolean? ticks only at whole numbers
local Axis = {}
Axis.__index = Axis

---@param name string
---@param panel table
---@return em.Axis
function Axis.new(name, panel)
  local axis = { name = name, log = panel["log" .. name], fixed = panel[name .. "lim"], categories = {}, places = {} }
  if axis.log and axis.fixed and math.min(axis.fixed[1], axis.fixed[2]) <= 0 then
    errors.fail("%slim must be positive on a log axis", name)
  end
  axis.least, axis.most = math.huge, -math.huge
  return setmetatable(axis, Axis)
end

---@param value number
---@return boolean
function Axis:can_show(value)
  return value < math.huge and value > (self.log and 0 or -math.huge)
end

---@param value number
function Axis:include(value)
  if (value < self.least or value > self.most) and self:can_show(value) then
    self.least, self.most = math.min(self.least, value), math.max(self.most, value)
  end
end

---The position of a number or of a category's name.
---@param value number|string
---@return number
function Axis:place(value)
  if type(value) == "number" then
    return value
  elseif not self.places[value] then
    table.insert(self.categories, value)
    self.places[value] = #self.categories
  end
  return self.places[value]
end

---@param value number
---@return number
function Axis:warp(value)
  return self.log and math.log(value, 10) or value
end

---How far along the axis a value lies, from 0 to 1.
---@param value number
---@return number
function Axis:fraction(value)
  return (self:warp(value) - self:warp(self.from)) / (self:warp(self.to) - self:warp(self.from))
end

---Moves the two ends outwards by these fractions of the range.
---@param below number
---@param above number
function Axis:widen(below, above)
  local from, to = self:warp(self.from), self:warp(self.to)
  from, to = from - below * (to - from), to + above * (to - from)
  self.from, self.to = self.log and 10 ^ math.max(from, -307) or from, self.log and 10 ^ math.min(to, 308) or to
end

---Fixes the range: the user's, or the data's with a margin.
---@param margin number
---@param from_zero boolean? leave no margin below 0, where bars stand
function Axis:settle(margin, from_zero)
  if self.fixed then
    self.from, self.to = self.fixed[1], self.fixed[2]
    return
  end
  self.from, self.to = self.least, self.most
  if self.to - self.from <= 1e-13 * math.abs(self.to) then
    local slack = self.to == 0 and 1 or math.abs(self.to) / 2
    self.from, self.to = self.from - slack, self.to + slack
  end
  self:widen(from_zero and self.from == 0 and 0 or margin, margin)
end

---The nearest value inside the range.
---@param value number
---@return number
function Axis:clamp(value)
  return math.max(math.min(self.from, self.to), math.min(value, math.max(self.from, self.to)))
end

---The smallest of 1, 2 and 5 times a power of ten that is at least `rough`.
---@param rough number
---@return number
local function round_step(rough)
  local unit = 10.0 ^ math.floor(math.log(rough, 10))
  return unit * (rough <= unit and 1 or rough <= 2 * unit and 2 or rough <= 5 * unit and 5 or 10)
end

---@param low number
---@param high number
---@param most integer how many labels fit
---@param power string the format of a power of ten
---@return string[]
local function log_ticks(low, high, most, power)
  local ticks, decades = {}, math.log(high, 10) - math.log(low, 10)
  local function add(value, label)
    if value >= low * (1 - 1e-12) and value <= high * (1 + 1e-12) then
      ticks[#ticks + 1] = ("%s %s %d"):format(text.quote(label or ""), text.number(value), label and 0 or 1)
    end
  end
  if decades < 0.9 then
    local step = round_step((high - low) / most * 1.2)
    for k = math.floor(low / step), math.ceil(high / step) do
      add(k * step, ("%.12g"):format(k * step))
    end
    return ticks
  end
  local plain = low >= 5e-4 and high < 1e5 and decades < 4
  local labels_between = decades < math.min(2.2, most / 2.5)
  local stride = math.ceil(decades / most)
  stride = stride > 5 and round_step(stride / 1.5) or stride
  for exponent = math.floor(math.log(low, 10)), math.ceil(math.log(high, 10)) do
    for digit = 1, decades <= 8 and 9 or 1 do
      local value, label = digit * 10.0 ^ exponent, nil
      if digit == 1 and exponent % stride == 0 or (digit == 2 or digit == 5) and labels_between then
        label = plain and ("%g"):format(value) or power:format(digit == 1 and "" or digit .. "×", exponent)
      end
      if label or stride <= 5 then
        add(value, label)
      end
    end
  end
  return ticks
end

---@param most integer how many labels fit
---@param device em.Device
---@return string
function Axis:ticks(most, device)
  local low, high = math.min(self.from, self.to), math.max(self.from, self.to)
  if self.categories[1] then
    local ticks = {}
    for place, name in ipairs(self.categories) do
      ticks[place] = device.quote(name, true) .. " " .. place
    end
    return ("noenhanced (%s)"):format(table.concat(ticks, ", "))
  elseif self.log then
    return ("(%s)"):format(table.concat(log_ticks(low, high, most, device.power), ", "))
  end
  local characters = math.log(math.max(-low, high) / (high - low), 10) + 4
  most = self.name == "x" and characters > 7 and math.max(most * 7 / characters, 2) or most
  local step = math.max(round_step((high - low) / most), self.whole and 1 or 0)
  local digits = math.ceil(math.log(math.max(-low, high) / step, 10)) + 1
  return ('%s format "%%%s"'):format(text.number(step), digits > 6 and "." .. digits + 1 .. "g" or device.plain)
end

---@param label string?
---@param most integer how many labels fit
---@param device em.Device
---@return string
function Axis:commands(label, most, device)
  local name = self.name == "z" and "cb" or self.name
  return table.concat({
    self.log and "set logscale " .. name or "",
    ("set %srange [%s:%s]"):format(name, text.number(self.from), text.number(self.to)),
    ("set %stics nomirror out scale %s %s"):format(name, device.tick_scale, self:ticks(math.max(most, 3), device)),
    label and ("set %slabel %s noenhanced"):format(name, device.quote(label)) or "",
  }, "\n")
end

return Axis
