-- em.check.growth: how fast the risk rises with the distance from its solutions.
local check = require "ermine.checks.check"
local errors = require "ermine.errors"
local fit = require "ermine.studies.fit"
local frame = require "ermine.frame"
local problems = require "ermine.problems.problem"
local saddle_growth = require "ermine.saddle.growth"
local schema = require "ermine.schema"
local sets = require "ermine.sets"
local types = require "ermine.types"

---The profile halves the distance this often below 1, or up to DEEPEST to refute too small a gamma.
local HALVINGS, DEEPEST = 10, 80
---An excess counts once it is this many times its rounding error.
local CLEAR = 1e4

---Sets `anchor`, one solution, and `solutions` or `nearest` if there are more.
---@param o table
local function locate_solutions(o)
  local problem, given = o.problem, o.solution
  if not given and o.of == "sample" then
    given = check.sample_solution(o)
  end
  given = given or problem.solution_set or problem.solution
    or errors.fail "the problem has no `solution`, from which distances are measured; give it one, here or there"
  local start = problem.solution or problem.start
  if type(given) == "function" then
    function o.nearest(x)
      local nearest = o.solution(x)
      return types.vector.convert(nearest)
        or errors.fail("solution(x) must return a vector of finite numbers; got %s", errors.describe(nearest))
    end
    given = o.nearest(start:copy())
  elseif getmetatable(given) == sets.class then
    o.solutions, given = given, given:project(start)
  end
  o.anchor = problems.check_point(problem, given, "solution")
end

---@param o table
---@param x em.Array
---@return em.Array
local function nearest_solution(o, x)
  return o.nearest and o.nearest(x:copy()) or o.solutions and o.solutions:project(x) or o.anchor:copy()
end

---@param o table
---@param request table
---@return table
local function search(o, request)
  request.ratio, request.from_anchor = request.ratio or "growth", true
  return check.search(o, request)
end

---@param a table
---@param b table
---@return number slope of ln excess on ln distance
local function slope_between(a, b)
  return math.log(a.excess / b.excess) / math.log(a.distance / b.distance)
end

---Adds the point of least excess at each of `count` halving distances, and stops at rounding level.
---@param o table
---@param profile table[]
---@param count number
---@return table? level the first point whose excess is no more than rounding
local function extend(o, profile, count)
  while #profile < count do
    local last, before = profile[#profile], profile[#profile - 1]
    local distance = last and last.distance / 2 or 0.9 * math.min(o.radius or math.huge, o.extent)
    local found = search(o, {
      near = distance,
      far = distance,
      power = before and math.max(slope_between(before, last), 0) or 2,
      hints = last and last.x,
      probes = last and 96,
      starts = last and (o.starts + 7) // 8,
    })
    if not found.x or found.excess <= CLEAR * found.rounding then
      return found.x and found
    end
    profile[#profile + 1] = found
  end
end

---Sets `extent`, the largest distance in the domain. Then makes sure of the solution: one that was
---typed or computed to a few digits would bend the profile.
---@param o table
local function survey(o)
  local farthest = search(o, { power = 1e6, starts = 1 }) -- under so high a power, only distance counts
  o.extent = farthest.distance or errors.fail "every point tried is a solution, so there is no growth to measure"
  local lowest = search(o, { ratio = "value", power = 1e-6 * math.abs(farthest.excess) + 1e-100, hints = o.anchor,
    starts = 1, probes = 96 })
  local moved = lowest.x and (lowest.x - nearest_solution(o, lowest.x)):norm(o.p)
  if not moved or lowest.excess >= -CLEAR * lowest.rounding or moved < 1e-7 * o.extent then
    return
  elseif moved > 0.01 * o.extent or o.solutions or o.nearest then
    errors.fail("the solution is no minimiser: the value is lower by %.3g at distance %.3g from it, at %s",
      -lowest.excess, moved, lowest.x)
  end
  o.anchor = lowest.x
  table.insert(o.notes, ("The solution was refined by a move of %.3g, which lowers the value by %.3g."):format(moved,
    -lowest.excess))
end

---@param profile table[]
---@param name string
---@param first integer?
---@return em.Array
local function column(profile, name, first)
  local values = {}
  for j = first or 1, #profile do
    values[#values + 1] = profile[j][name]
  end
  return schema.em.array(values)
end

---The least ratio over all the distances that the profile spans, and beyond it outwards.
---@param o table
---@param profile table[]
---@param gamma number
---@return table found
local function least_ratio(o, profile, gamma)
  local function ratio(point)
    return point.excess / point.distance ^ gamma
  end
  local least = profile[1]
  for _, point in ipairs(profile) do
    least = ratio(point) < ratio(least) and point or least
  end
  local found = search(o, {
    power = gamma,
    near = profile[#profile].distance,
    far = o.radius or math.huge,
    hints = schema.em.vstack { least.x, profile[1].x },
  })
  return found.x and ratio(found) < ratio(least) and found or least
end

---@param o table
---@param point table
---@param gamma number
---@return table
local function witness(o, point, gamma)
  return {
    x = point.x,
    solution = nearest_solution(o, point.x),
    distance = point.distance,
    excess = point.excess,
    ratio = gamma < math.huge and point.excess / point.distance ^ gamma or 0.0,
  }
end

---@param o table
---@param point table
---@return boolean
local function violates(o, point)
  return point.excess + point.rounding < o.mu * point.distance ^ o.gamma * (1 - 1e-9)
end

---@param o table
---@return table
local function growth(o)
  if o.mu and not o.gamma then
    errors.fail "mu needs gamma: the claim is excess >= mu distance^gamma"
  end
  saddle_growth.restrict(o)
  check.begin(o)
  check.find_risk(o)
  locate_solutions(o)
  survey(o)

  local profile = {}
  local level = extend(o, profile, HALVINGS + math.min(math.max(math.log(o.extent, 2), 0), HALVINGS))
  local function exponent()
    local first = math.max(1, #profile - 2)
    return #profile < 2 and math.huge or fit.slope(column(profile, "distance", first), column(profile, "excess", first))
  end
  local fitted = exponent()
  if level and #profile >= 2 then
    local last = profile[#profile]
    local expected = last.excess * (level.distance / last.distance) ^ (fitted + 1)
    fitted = level.excess + 10 * level.rounding < 0.01 * expected and math.huge or fitted
  end
  local gamma = o.gamma or fitted
  local point = fitted == math.huge and level or least_ratio(o, profile, gamma)
  while o.mu and fitted > gamma + 0.05 and not violates(o, point) and not level and #profile < DEEPEST do
    level = extend(o, profile, #profile + 1)
    point = profile[#profile].excess / profile[#profile].distance ^ gamma < point.excess / point.distance ^ gamma
      and profile[#profile] or point
  end

  local result = { gamma = gamma, exponent = fitted, witness = witness(o, point, gamma) }
  result.mu = point.excess > point.rounding and result.witness.ratio or 0.0
  result.constant, result.holds = result.mu, o.mu and not violates(o, point)
  if result.mu == 0 then
    result.finding = ("No growth: at distance %.3g the excess is zero, to rounding. If the minimiser is not unique, "
      .. "give the set of them as `solution`."):format(point.distance)
  else
    result.finding = ("gamma = %.4g, mu = %.6g: excess >= mu distance^gamma at every point tried, with equality at "
      .. "distance %.3g."):format(gamma, result.mu, point.distance)
    if math.abs(fitted - gamma) > 0.05 then
      table.insert(o.notes, ("Near the solutions the least excess falls as distance^%.3g%s."):format(fitted,
        fitted > gamma and ", so mu would shrink further at smaller distances" or ""))
    end
  end
  local rows = {}
  for j, at in ipairs(profile) do
    rows[j] = { at.distance, at.excess, j > 1 and slope_between(profile[j - 1], at) or nil }
  end
  result.profile = frame.from_rows({ "distance", "excess", "slope" }, rows)
  result.claim = o.mu
  return check.finish(o, "Growth", result, o.mu and ("gamma = %g, mu = %g"):format(o.gamma, o.mu))
end

local shared = check.fields

schema.define {
  name = "em.check.growth",
  summary = "Finds the least excess at each distance from the solutions, and from that gamma and mu; or tests them.",
  formula = "F(x) - min F >= mu distance(x, solutions)^gamma",
  options = {
    shared.problem,
    { "gamma", types.positive, "the power to find mu for; by default that near the solutions", optional = true },
    { "mu", types.nonnegative, "with gamma, a claim to test", optional = true },
    { "solution", types.either(sets.type, types.callback, types.vector),
      "the minimiser, the set of them, or function(x) for the nearest one; by default the problem's", optional = true },
    { "radius", types.positive, "the largest distance to examine; by default all of the domain", optional = true },
    saddle_growth.field,
    check.of_field("risk", "sample"),
    check.draws_field(1000),
    shared.p,
    shared.domain,
    shared.starts,
    shared.seed,
  },
  returns = "a check with `gamma`, `mu`, the fitted `exponent` and the frame `profile`; its witness has `x`, "
    .. "`solution`, `distance`, `excess` and `ratio`",
  example = "print(em.check.growth{problem = em.problems.flat{d = 5}, gamma = 2, mu = 0.1})",
  run = growth,
}
