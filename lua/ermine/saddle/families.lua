-- The built-in stochastic saddles. A point is x and then y, and its excess is the duality gap.
local fields = require "ermine.problems.fields"
local problem = require "ermine.problems.problem"
local schema = require "ermine.schema"
local shared = require "ermine.saddle.shared"
local types = require "ermine.types"

---@class em.Side
---@field d integer
---@field domain em.Set
---@field constants table<string, number> those of equations (17) and (18), where they are known

---@alias em.Sides { x: em.Side, y: em.Side }

local em = schema.em

---@param o table
---@param k integer 1 for x, 2 for y
---@return em.Side
local function growing_side(o, k)
  local d, gamma = o.d[k], o.gamma[k]
  local noise = gamma * o.s
  return {
    d = d,
    domain = em.ball { p = o.p[k] },
    constants = {
      -- A bound in the norm dual to p, which for p <= 2 is at most the 2-norm.
      M = math.sqrt((gamma + o.b) ^ 2 + noise ^ 2 * d),
      R = 1.0, gamma = gamma, lambda = noise,
      growth_mu = (o.b == 0 or gamma == 2 and o.p[k] == 2) and 1.0 or nil,
    },
  }
end

---@param most number
---@return em.Type
local function up_to(most)
  local one = types.number_where("a number from 1 to " .. most, function(x) return x >= 1 and x <= most end)
  return shared.each_side(one)
end

problem.family {
  name = "saddle",
  summary = "A saddle at 0 with a norm and a power of growth for each side: equations (16) to (18).",
  formula = "f = |x|_p^gamma - |y|_p^gamma + b <x, y> - gamma s (<xi, x> - <zeta, y>), with standard normal xi, zeta",
  options = {
    { "d", shared.each_side(shared.size_type), "the dimensions; <x, y> covers those that both have", default = 4 },
    { "p", up_to(2), "each side's set is the unit p-ball", default = 2 },
    { "gamma", up_to(100), "the power", default = 2 },
    { "b", types.nonnegative, "the coupling", default = 1 },
    fields.s,
  },
  example = "{d = 4, gamma = {2, 4}}",
  build = function(o)
    local x, y = growing_side(o, 1), growing_side(o, 2)
    local gamma, euclidean = math.max(o.gamma[1], o.gamma[2]), o.p[1] == 2 and o.p[2] == 2
    local M = math.sqrt(x.constants.M ^ 2 + y.constants.M ^ 2)
    return {
      native = { family = "coupled", gamma = o.gamma[1], gamma_y = o.gamma[2], b = o.b, s = o.s },
      d = x.d + y.d,
      domain = em.product { x.domain, y.domain, sizes = o.d },
      sides = { x = x, y = y },
      start = em.concat { problem.leading(x.d, 1, 1), problem.leading(y.d, 1, 1) },
      constants = {
        M = M,
        strong_mu = euclidean and o.gamma[1] == 2 and o.gamma[2] == 2 and 2.0 or nil,
        -- The gap is at least |x|^gamma + |y|^gamma.
        gamma = gamma,
        growth_mu = math.min(1, 2 ^ (1 - gamma / 2)),
        lambda = gamma * o.s,
      },
      hints = { M2 = euclidean and M or nil, p = math.max(o.p[1], o.p[2]) },
    }
  end,
}

problem.family {
  name = "game",
  summary = "A matrix game seen through noise. The uniform strategies solve it, and the gap is max x - min y.",
  formula = "f = x'(I + s Z)y on two simplices, with a matrix Z of fair signs",
  options = { { "d", types.integer_in(1, 1000), "the strategies of each side", default = 4 }, fields.s },
  example = "{d = 4, s = 0.5}",
  build = function(o)
    local side = { d = o.d, domain = em.simplex(), constants = { M = 1 + o.s, R = 1.0, lambda = o.s } }
    local corner = problem.leading(o.d, 1, 1)
    return {
      native = { family = "noisy_game", s = o.s },
      d = 2 * o.d,
      domain = em.product { side.domain, side.domain, sizes = { o.d, o.d } },
      sides = { x = side, y = side },
      solution = em.ones(2 * o.d) / o.d,
      start = em.concat { corner, corner },
      optimum = 1 / o.d,
      constants = { M = math.sqrt(2) * (1 + o.s) },
      hints = { M2 = math.sqrt(2 * (1 + o.s ^ 2 * o.d)), p = 1.0 },
    }
  end,
}
