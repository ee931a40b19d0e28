-- em.problems.barycenter: a population barycenter with a known answer, for the studies.
local core = require "ermine.core"
local errors = require "ermine.errors"
local problem = require "ermine.problems.problem"
local schema = require "ermine.schema"
local types = require "ermine.types"

local em = schema.em

problem.family {
  name = "barycenter",
  summary = "The barycenter of random normal laws on a line. A point and a draw are masses on `points`. "
    .. "The excess is the squared distance to the true barycenter, less the least that the grid allows.",
  formula = "f = OT(x, q), with q = N(m, s^2) in d bins, m uniform within shift of 0, s uniform in [narrowest, widest]",
  options = {
    { "d", types.integer_in(16, 4096), "the number of grid points", default = 64 },
    { "shift", types.positive, "the largest mean", default = 1 },
    { "narrowest", types.positive, "the least standard deviation", default = 0.4 },
    { "widest", types.positive, "the largest standard deviation", default = 0.8 },
  },
  example = "{d = 32}",
  build = function(o)
    local reach = o.shift + 3.75 * o.widest
    local spacing, range = 2 * reach / (o.d - 1), (2 * reach) ^ 2
    if o.narrowest > o.widest then
      errors.fail("narrowest must be at most widest = %g; got %g", o.widest, o.narrowest)
    elseif spacing > 1.5 * math.min(o.narrowest, o.shift) then
      errors.fail("the grid's spacing %.3g is too coarse for the known answer; raise d to %.0f", spacing,
        math.ceil(1 + 2 * reach / (1.5 * math.min(o.narrowest, o.shift))))
    end
    local points = em.linspace(-reach, reach, o.d)
    return {
      native = { vector = points:copy(), mu = o.shift, a = o.narrowest, b = o.widest },
      points = points,
      domain = em.simplex(),
      start = em.ones(o.d) / o.d,
      solution = core.binned_normal(points, (o.narrowest + o.widest) / 2),
      -- The variances of m and s, and the binning of x and of q.
      optimum = o.shift ^ 2 / 3 + (o.widest - o.narrowest) ^ 2 / 12 + spacing ^ 2 / 6,
      constants = { M = range / 2 },
      hints = { prox = "entropy", erm_exponent = 1 },
    }
  end,
}
