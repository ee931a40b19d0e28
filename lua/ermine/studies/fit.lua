-- A power law through measured points, with a bootstrap interval and a verdict beside the theory.
local schema = require "ermine.schema"

---@class em.Fit
---@field exponent number? nil if there is nothing to fit; `verdict` then says why
---@field low number?
---@field high number?
---@field theory number?
---@field halves number[]? the exponent on each half of the window
---@field agrees boolean? whether the interval holds the theory's exponent
---@field threshold integer? the N from which the excess is zero
---@field verdict string
---@field centre number[]? the mean of ln x and of ln y
local Fit = schema.class("fit", "A fitted power law: `exponent` with its interval `low`, `high`; the `theory`'s "
  .. "exponent; whether it `agrees`; the exponent on the two `halves` of the window; and a `verdict` in words.")

local fit = {}

function Fit:__tostring()
  return self.verdict
end

---The vector w for which <w, ln y> is the least-squares slope of ln y on ln x.
---@param x em.Array
---@return em.Array
local function slope_weights(x)
  local centred = schema.em.log(x) - schema.em.log(x):mean()
  return centred / centred:dot(centred)
end

---@param x em.Array
---@param y em.Array
---@return number slope of ln y on ln x
function fit.slope(x, y)
  local logs = schema.em.log(y)
  return slope_weights(x):dot(logs - logs[1])
end

---@param self em.Fit
---@return string
local function verdict(self)
  local measured = ("exponent %.2f [%.2f, %.2f]"):format(self.exponent, self.low, self.high)
  if not self.theory then
    return measured .. "; no theorem gives one here."
  elseif self.agrees then
    return ("%s agrees with the theory's %.3g."):format(measured, self.theory)
  end
  local halves = self.halves and (" (%.2f on its first half, %.2f on its second)"):format(table.unpack(self.halves))
    or ""
  if self.theory == 0 and self.exponent > 0 then
    return ("%s is above the theory's 0, which leaves out logarithms: one shows as a small exponent that falls "
      .. "along the window%s."):format(measured, halves)
  elseif self.exponent < self.theory then
    return ("%s is below the theory's %.3g, a worst-case limit: the window%s is short of it, or the problem is easier.")
      :format(measured, self.theory, halves)
  end
  return ("%s is above the theory's %.3g, a limit for large N: the window%s is short of it, or an assumption fails.")
    :format(measured, self.theory, halves)
end

---@param reason string
---@param theory number?
---@param threshold integer?
---@return em.Fit
function fit.none(reason, theory, threshold)
  return setmetatable({ verdict = "no exponent: " .. reason, theory = theory, threshold = threshold }, Fit)
end

---@class em.FitInput
---@field x em.Array in order, at least two distinct
---@field y em.Array
---@field resampled em.Array y again, a row for each resample
---@field exponent fun(slope: number): number increasing in the slope
---@field confidence number
---@field theory number?

---@param input em.FitInput
---@return em.Fit
function fit.power_law(input)
  local x, y, exponent, count = input.x, input.y, input.exponent, #input.x
  -- A resample may reach 0 or a failed trial; the clamp keeps its slope extreme, not undefined.
  local slopes = schema.em.log(schema.em.clip(input.resampled, 1e-300, 1e300)):dot(slope_weights(x)):sort()
  local outside = math.floor(#slopes * (1 - input.confidence) / 2)
  local self = setmetatable({ exponent = exponent(fit.slope(x, y)), theory = input.theory }, Fit)
  self.low = math.min(exponent(slopes[outside + 1]), self.exponent)
  self.high = math.max(exponent(slopes[#slopes - outside]), self.exponent)
  self.centre = { schema.em.log(x):mean(), schema.em.log(y):mean() }
  if count >= 3 then
    local function part(first, last)
      return exponent(fit.slope(x:slice(first, last), y:slice(first, last)))
    end
    self.halves = { part(1, (count + 1) // 2), part(count // 2 + 1, count) }
  end
  self.agrees = self.theory and self.low - 1e-9 <= self.theory and self.theory <= self.high + 1e-9
  self.verdict = verdict(self)
  return self
end

return fit
