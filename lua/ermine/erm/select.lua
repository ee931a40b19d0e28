-- em.erm.select: which stochastic method the worst-case bounds favour, and why.
local core = require "ermine.core"
local problem = require "ermine.erm.problem"
local schema = require "ermine.schema"
local types = require "ermine.types"

local Choice = schema.class("method choice", "Fields: method, case (1 to 4), form, accelerated, reason, n, L "
  .. "(infinite if the loss is not smooth), G, sigma, and hardness (the quantity that is compared with n).")

function Choice.__tostring(choice)
  return ("%s. %s"):format(choice.method, choice.reason)
end

local CASES = {
  {
    form = "primal or dual", plain = "svrg", accelerated = "katyusha", measure = "L/sigma",
    why = "the loss is smooth and l2 makes the problem strongly convex, so the primal and the dual form both serve",
    hardness = function(c) return c.L / c.sigma end,
  },
  {
    form = "dual", plain = "sdca", accelerated = "apcg", measure = "G/(sigma eps)",
    why = "the loss is not smooth, but l2 makes the dual smooth, so the dual form serves",
    hardness = function(c, eps) return c.G / (c.sigma * eps) end,
  },
  {
    form = "primal", plain = "svrg", accelerated = "katyusha", measure = "L/eps",
    why = "the loss is smooth, but without l2 the dual is not, so the primal form serves",
    hardness = function(c, eps) return c.L / eps end,
  },
  {
    form = "primal-dual", plain = "spdc", accelerated = "spdc", measure = "G/eps^2",
    why = "neither the loss nor the dual is smooth, so the saddle form serves",
    hardness = function(c, eps) return c.G / eps ^ 2 end,
  },
}

local function select_method(o)
  local row = core.erm_measure(problem.read(o), "longest_row", {})
  local bend, low, high = core.erm_term { loss = o.loss, parameter = o.parameter, y = 1 }
  local choice = { n = o.X.rows, L = row * bend, G = row * math.max(-low, high) ^ 2, sigma = o.l2 }
  choice.case = 1 + (bend < math.huge and 0 or 1) + (o.l2 > 0 and 0 or 2)
  local case = CASES[choice.case]
  choice.form, choice.hardness = case.form, case.hardness(choice, o.eps)
  choice.accelerated = choice.hardness > choice.n
  choice.method = choice.accelerated and case.accelerated or case.plain
  choice.reason = ("Case %d: %s. %s = %.3g is %s n = %d, so acceleration %s."):format(
    choice.case, case.why, case.measure, choice.hardness, choice.accelerated and "above" or "at most", choice.n,
    choice.accelerated and "pays" or "gains nothing")
  return setmetatable(choice, Choice)
end

schema.define {
  name = "em.erm.select",
  summary = 'The named method with the best worst-case bound, and the reason. On the clock, method = "auto" is faster.',
  formula = "accelerate when L/sigma, G/(sigma eps), L/eps or G/eps^2 (cases 1 to 4) exceeds n",
  options = schema.join(problem.fields(), { { "eps", types.positive, "the error to reach", default = 1e-4 } }),
  returns = "a choice, with method, case, form, accelerated and reason",
  example = problem.EXAMPLE .. 'print(em.erm.select { X = X, y = y, loss = "hinge", l2 = 0.01 })',
  run = select_method,
}
