---The point of [low, high] at which `is_below` turns false, from above and to 12 digits. Needs low >= 0.
---@param low number
---@param high number
---@param is_below fun(x: number): boolean
---@return number
return function(low, high, is_below)
  while high - low > 1e-12 * high + 1e-300 do
    local middle = (low + high) / 2
    if is_below(middle) then
      low = middle
    else
      high = middle
    end
  end
  return high
end
