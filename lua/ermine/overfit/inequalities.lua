-- Concentration of Y = max (P - P_l) f over a class of functions. Each inequality says that
-- Pr[Y > mean + spread sqrt(t) + jump t] <= exp(-t), and gives those three coefficients.
local margins = require "ermine.overfit.margins"
local schema = require "ermine.schema"

local em = schema.em

---The figures may be vectors, with an entry for each of several classes.
---@class em.Supremum
---@field objects integer
---@field train integer
---@field sampling string
---@field mean any of Y, or more
---@field mean_iid any the same, if the sample were drawn with replacement
---@field range number of one function
---@field reach any how far a function falls below its mean
---@field variance any
---@field sigma2 any
---@field diam2 any? the largest mean square
---@field K number?

local inequalities = { PROVEN = { "mcdiarmid", "theorem1", "subgaussian", "bousquet" } }

---@type table<string, fun(y: em.Supremum): any, any, any>
local COEFFICIENTS = {}

function COEFFICIENTS.mcdiarmid(y)
  return y.mean, y.range / math.sqrt(2 * margins.effective_size(y.objects, y)), 0
end

function COEFFICIENTS.theorem1(y)
  return y.mean, 4 * em.sqrt(y.sigma2 / y.train), 0
end

function COEFFICIENTS.subgaussian(y)
  return y.mean, y.objects / y.train * em.sqrt(8 * y.variance / (y.objects + 2)), 0
end

function COEFFICIENTS.bousquet(y)
  return y.mean_iid, em.sqrt(2 * (y.variance + 2 * y.reach * y.mean_iid) / y.train), y.reach / (3 * y.train)
end

---The form of Talagrand's inequality, whose constant K is not known: a heuristic.
function COEFFICIENTS.talagrand(y)
  return y.K * y.mean, y.K * em.sqrt(y.diam2 / y.train), y.K / y.train
end

---@param name string
---@param supremum em.Supremum
---@param t number
---@return any limit that Y exceeds with probability at most exp(-t)
function inequalities.limit(name, supremum, t)
  local mean, spread, jump = COEFFICIENTS[name](supremum)
  return mean + spread * math.sqrt(t) + jump * t
end

---@param name string
---@param supremum em.Supremum
---@param z em.Array
---@return em.Array bound on Pr[Y > z]
function inequalities.tail(name, supremum, z)
  local mean, spread, jump = COEFFICIENTS[name](supremum)
  local h = em.max(z - mean, 0)
  return em.where(h, em.exp(-em.square(2 * h / (spread + em.sqrt(spread ^ 2 + 4 * jump * h)))), 1)
end

---Narrows the delta-minimal set: if the excess is at most a level, it is at most that level's limit.
---@param levels em.Array
---@param limits em.Array
---@param most_steps number
---@return integer[] path the numbers of the levels visited, from the top one
function inequalities.descend(levels, limits, most_steps)
  local path = { #levels }
  while #path <= most_steps do
    local below = math.tointeger(em.le(levels, limits[path[#path]] + 1e-12):sum())
    if below >= path[#path] then
      break
    end
    path[#path + 1] = below
  end
  return path
end

return inequalities
