-- Points at which a user's function is tried, and how its results are compared.
local core = require "ermine.core"
local schema = require "ermine.schema"

local em = schema.em
local probe = {}

---How many points or draws of that many entries to try: a multiple of the lanes.
---@param size integer
---@return integer
function probe.count(size)
  return core.LANES * math.max(1, math.min(1024, (1 << 20) // size) // core.LANES)
end

---Points of a set, at many distances from one of them and none on its boundary.
---@param domain em.Set
---@param start em.Array
---@param count integer
---@return em.Array points one in each row
function probe.points(domain, start, count)
  local rng, d = core.rng(0, 0), #start
  local function scattered()
    local reach = 10 ^ (3 * rng:uniform(count, 1) - 2) * (1 + start:norm(math.huge))
    return domain:project(rng:normal(count, d) * reach + start)
  end
  local share = rng:uniform(count, 1)
  return 0.9 * (share * scattered() + (1 - share) * scattered()) + 0.1 * scattered():mean(1)
end

---1 where two arrays differ by more than a share of their own and their typical size.
---@param a em.Array
---@param b em.Array
---@param tolerance number
---@return em.Array
function probe.differences(a, b, tolerance)
  local size = em.where(em.isfinite(a), em.abs(a), 0)
  local close = em.le(em.abs(a - b), tolerance * (size + size:quantile(0.9)))
  return 1 - em.max(close, em.eq(a, b), em.isnan(a) * em.isnan(b))
end

---@param values em.Array
---@return string
function probe.digest(values)
  local finite = em.where(em.isfinite(values), values, math.pi):reshape()
  return ("%a %a"):format(finite:sum(), em.sin(finite * 2 ^ 20):dot(em.linspace(1, 2, #finite)))
end

return probe
