-- Finds N(eps, sigma): the size from which a quantile of the excess stays at or below eps.
local keys = require "ermine.keys"

---@class em.Estimate
---@field n number math.huge if the target was not reached
---@field low number
---@field high number
---@field column em.Column the first that passes, or else the last

local search = {}

local CURVES = { "low", "quantile", "high" }
---Rare bad draws can make a method pass at small N and fail later, so the search goes this far.
local ALWAYS_CHECKED = 1024
local PASSES_NEEDED = 3

---The position of the last value above eps; 0 if there is none.
---@param values number[]
---@param eps number
---@return integer
local function last_failure(values, eps)
  local j = #values
  while j > 0 and values[j] <= eps do
    j = j - 1
  end
  return j
end

---Whether the curve falls too sharply between two columns to be interpolated.
---@param above number
---@param below number
---@return boolean
local function is_jump(above, below)
  return below == 0 or above > 8 * below
end

---Where a curve crosses eps for the last time, as a real number.
---@param columns em.Column[]
---@param values number[]
---@param eps number
---@return number n
---@return integer j the last column that fails
function search.crossing(columns, values, eps)
  local j = last_failure(values, eps)
  if j == #values then
    return math.huge, j
  elseif j == 0 or is_jump(values[j], values[j + 1]) then
    return columns[j + 1].n, j
  end
  local a, b = columns[j].n, columns[j + 1].n
  return a * (b / a) ^ (math.log(values[j] / eps) / math.log(values[j] / values[j + 1])), j
end

---One curve of a series. A column seen in few trials counts as failing, until it is completed.
---@param columns em.Column[]
---@param name string
---@return number[]
local function curve(columns, name)
  local values = {}
  for j, column in ipairs(columns) do
    values[j] = column[name] or math.huge
  end
  return values
end

---The sizes that extend a series by doubling, and whether a first look at them will do.
---@param columns em.Column[]
---@param eps number the smallest
---@param max_n integer
---@return table<integer, true> sizes
---@return boolean? first_look
local function extension(columns, eps, max_n)
  local top, sizes = columns[#columns], {}
  if not top then
    for power = 0, math.log(ALWAYS_CHECKED, 2) do
      sizes[math.min(1 << power, max_n)] = true
    end
  elseif top.n < max_n and top.least > eps then
    return { [math.min(2 * top.n, max_n)] = true }, true
  elseif top.n < max_n then
    local passes = #columns - last_failure(curve(columns, "high"), eps)
    for power = top.complete and 1 or 0, PASSES_NEEDED - passes - (top.complete and 0 or 1) do
      sizes[math.min(top.n << power, max_n)] = true
    end
  end
  return sizes
end

---The size that would next sharpen one crossing, if any does.
---@param columns em.Column[]
---@param values number[]
---@param eps number
---@return integer?
local function refinement(columns, values, eps)
  local j = last_failure(values, eps)
  local a, b = columns[j], columns[j + 1]
  if a and not a.complete then
    return (b or a.least <= eps) and a.n or nil
  elseif a and b and b.n - a.n > 1 and b.n > 1.05 * a.n then
    local on_plateau = j > 1 and math.abs(values[j] - values[j - 1]) <= 0.01 * values[j]
    if b.n <= 32 or on_plateau or is_jump(values[j], values[j + 1]) then
      return math.min(math.max(math.floor(math.sqrt(1.0 * a.n * b.n) + 0.5), a.n + 1), b.n - 1)
    end
  end
end

---@param series em.Series
---@param targets number[]
---@return table<integer, true>
local function refinements(series, targets)
  local sizes = {}
  for _, name in ipairs(CURVES) do
    local values = curve(series.columns, name)
    for _, eps in ipairs(targets) do
      sizes[refinement(series.columns, values, eps) or 0] = true
    end
  end
  sizes[0] = nil
  return sizes
end

---Runs trials until every crossing of every series is bracketed closely enough.
---@param batch em.Batch
---@param searches { series: em.Series, targets: number[], extended: boolean? }[]
---@param max_n integer
function search.run(batch, searches, max_n)
  -- So many trials all fail by chance, where the target is met, less than once in 1e9 times.
  local few = math.min(batch.trials, math.max(24, math.ceil(math.log(1e-9) / math.log(batch.sigma))))
  repeat
    local full, glimpsed = {}, {}
    for _, item in ipairs(searches) do
      local sizes, first_look = {}, nil
      if not item.extended then
        sizes, first_look = extension(item.series.columns, item.series.target.eps, max_n)
        item.extended = not next(sizes)
      end
      sizes = keys(item.extended and refinements(item.series, item.targets) or sizes)
      if #sizes > 0 then
        table.insert(first_look and glimpsed or full, { series = item.series, sizes = sizes })
      end
    end
    -- First looks go on alone, so that the series meet again and share their costly draws.
    if #glimpsed > 0 then
      batch:run(glimpsed, few)
    elseif #full > 0 then
      batch:run(full)
    end
  until #full + #glimpsed == 0
end

---@param series em.Series after `search.run`
---@param eps number
---@return em.Estimate
function search.estimate(series, eps)
  local columns, found, column = series.columns, {}, nil
  for _, name in ipairs(CURVES) do
    local values = curve(columns, name)
    local n, j = search.crossing(columns, values, eps)
    local after = j > 0 and columns[j].n + 1 or 1
    if name == "low" and j > 0 and (n == math.huge or is_jump(values[j], values[j + 1])) then
      n = after
    end
    found[name] = n < math.huge and math.max(math.ceil(n - 1e-9), after) or n
    column = name == "quantile" and (columns[j + 1] or columns[j]) or column
  end
  return { n = found.quantile, low = found.low, high = math.max(found.high, found.quantile), column = column }
end

return search
