-- A finite class of classifiers as a stochastic problem.
local classes = require "ermine.overfit.class"
local fields = require "ermine.overfit.fields"
local problem = require "ermine.problems.problem"
local schema = require "ermine.schema"
local types = require "ermine.types"

local em = schema.em

---ERM returns the tied column with the largest multiple of its excess, and the first of those.
local CLAIM = { pessimistic = 1, optimistic = -1, first = 0 }

problem.family {
  name = "finite_class",
  summary = "Choosing a column of a loss matrix whose rows are the population. A point mixes the columns, ERM returns "
    .. "one of them, and a draw is a row's number.",
  formula = "f = <losses[i], x> on the simplex, with i uniform over the rows",
  options = {
    fields.losses,
    { "ties", types.one_of("pessimistic", "optimistic", "first"), fields.ties[3], default = "pessimistic" },
    {
      "bernstein", types.number_where("a number from 0 to 1", function(x) return x >= 0 and x <= 1 end),
      "your claim that P(a - a*)^2 <= B excess(a)^bernstein. It sets the theory's exponent for ERM, 2 - bernstein",
      default = 0,
    },
  },
  example = "{losses = em.overfit.monotone_chain{objects = 20, errors = 4, length = 8}}",
  build = function(o)
    local class <close> = classes.open(o.losses)
    local d, least = class.columns, class.level_total[1]
    local excess = em.where(em.gt(class.total, least * (1 + 1e-12)), (class.total - least) / class.objects, 0)
    local solution = em.zeros(d)
    solution[class.best] = 1
    return {
      d = d,
      domain = em.simplex(),
      native = {
        k = class.objects,
        vector = em.vstack { excess, class.total / class.objects, CLAIM[o.ties] * excess, o.losses },
      },
      solution = solution,
      optimum = least / class.objects,
      start = em.ones(d) / d,
      constants = { M = 1.0, L = 0.0 },
      hints = { linear = true, M2 = math.sqrt(d), erm_exponent = 2 - o.bernstein },
    }
  end,
}
