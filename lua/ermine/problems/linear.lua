-- Families with a linear loss: the worst cases of convex problems on a ball.
local fields = require "ermine.problems.fields"
local problem = require "ermine.problems.problem"
local schema = require "ermine.schema"
local types = require "ermine.types"

local OPTIONS = {
  fields.d,
  fields.p,
  fields.k,
  { "b", types.number_where("a number from 0 to 1", function(x) return x >= 0 and x <= 1 end), "the bias",
    default = 0.5 },
}

---The face of the l1 ball on which the first k coordinates sum to 1.
---@param k integer
---@param d integer
---@return em.Set
local function face(k, d)
  local em = schema.em
  return k == d and em.simplex() or em.product { em.simplex(), em.box { lower = 0, upper = 0 }, sizes = { k, d - k } }
end

---The family whose risk is -slope (x_1 + .. + x_k).
---@param o table
---@param slope number
---@param M2 number
---@return table
local function linear(o, slope, M2)
  local k = o.k or o.d
  local solution = problem.leading(o.d, k, k ^ (-1 / o.p))
  return {
    native = { k = k, b = o.b, s = o.d ^ (1 / o.p - 1), vector = solution:copy() },
    solution = solution,
    solution_set = o.p == math.huge and problem.free_after(k, solution) or o.p == 1 and face(k, o.d) or nil,
    optimum = -slope * k ^ (1 - 1 / o.p),
    start = problem.leading(o.d, 0, 0),
    constants = { M = 1.0, L = 0.0, lambda = 1.0 },
    hints = { linear = true, M2 = M2 },
  }
end

problem.family {
  name = "coin",
  summary = "A biased coin is tossed at one of k coordinates. The hard case for p >= 2. A draw is {i, sign}.",
  formula = "f = -sign x_i, with i uniform in 1..k and E sign = b",
  options = OPTIONS,
  example = "{d = 16, p = 3, b = 1}",
  build = function(o) return linear(o, o.b / (o.k or o.d), 1) end,
}

problem.family {
  name = "rademacher",
  summary = "A sign at every coordinate, biased at the first k. The hard case for p <= 2.",
  formula = "f = -d^(-1/q) <xi, x>, with E xi_i = b for i <= k and 0 after",
  options = OPTIONS,
  example = "{d = 16, p = 1, k = 1, b = 0.25}",
  build = function(o) return linear(o, o.b * o.d ^ (1 / o.p - 1), o.d ^ (1 / o.p - 0.5)) end,
}
