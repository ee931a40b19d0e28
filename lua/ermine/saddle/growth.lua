-- Lets em.check.growth examine a saddle: its duality gap, or one side against any point of the other.
local core = require "ermine.core"
local errors = require "ermine.errors"
local problems = require "ermine.problems.problem"
local types = require "ermine.types"

local growth = {}

---@type em.Field
growth.field = {
  "side", types.one_of("x", "y"),
  "of a saddle: the growth of that side about its best reply, over all points of the other; else of the gap",
  optional = true,
}

---@param original table
---@return table
local function copy(original)
  local copied = {}
  for key, value in pairs(original) do
    copied[key] = value
  end
  return setmetatable(copied, getmetatable(original))
end

---Replaces a saddle in the options by a problem whose excess is what should grow.
---@param o table
function growth.restrict(o)
  local side = o.side
  if not o.problem.sides then
    return side and errors.fail("side is for saddles, and %s is none", o.problem.name)
  elseif o.of ~= "risk" or side and o.solution then
    errors.fail "on a saddle, growth is that of the risk, and a side's solutions are its best replies"
  elseif o.problem.hints.estimated_risk then
    errors.fail "the saddle has no formula for its risk; give it `risk`"
  end
  local saddle = problems.ready(o.problem)
  local view = copy(saddle)
  o.problem, view.sides, view.prepare, view.name = view, nil, nil, "the duality gap of " .. saddle.name
  if side then
    view.name, view.native = ("side %s of %s"):format(side, saddle.name), copy(saddle.native)
    view.native.part = side == "x" and 1 or 2
    -- The excess is a difference of payoffs, so their size sets its rounding error.
    local value, field = core.saddle_payoff(saddle.native, saddle.start)
    view.optimum = math.abs(value) + field:norm(2) * saddle.constants.R
    o.p = o.p or saddle.sides[side].domain.p
    function o.solution(z)
      return core.saddle_reply(saddle.native, z, side)
    end
  end
end

return growth
