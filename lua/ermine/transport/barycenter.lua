-- em.transport.barycenter: the mean of measures in the geometry of transport.
local core = require "ermine.core"
local errors = require "ermine.errors"
local ground = require "ermine.transport.ground"
local runner = require "ermine.runner"
local schema = require "ermine.schema"
local solver = require "ermine.solver"
local types = require "ermine.types"

local em = schema.em

local TAKES_REG = { auto = true, ibp = true, accelerated_ibp = true, fast_ibp = true }

-- Without reg the named methods need about 1 / tol or 1 / tol^2 iterations.
local ROUGH_TOL = 1e-2

local Barycenter = solver.class("barycenter", "x, cost (of the plans, without the entropy), reg", function(result)
  return {
    { "cost", ("%.10g"):format(result.cost) },
    { "x", ("%d points, %s"):format(#result.x, result.reg > 0 and ("reg = %g"):format(result.reg) or "unregularised") },
  }
end)

schema.define {
  name = "em.transport.barycenter",
  summary = "The measure that is nearest, in transport cost, to several others: exact, or entropic with reg.",
  formula = "min over x of sum_k weights_k (<cost, P_k> + reg sum P_k log P_k),\n"
    .. "where P_k has row sums x and column sums measures_k",
  options = solver.options({
    ground.MEASURES,
    ground.COST,
    ground.GRID,
    { "weights", types.vector, "one for each measure, scaled to sum to 1; equal by default", optional = true },
    { "reg", types.nonnegative, "the weight of the entropy, in the units of the cost", default = 0 },
    schema.SEED,
  }, {
    methods = { "ibp", "accelerated_ibp", "fast_ibp", "mirror_prox", "dual_extrapolation", "stochastic" },
    scale = "the mass of a measure times (the cost's range + reg)",
    default_tol = "1e-8, but 1e-2 for a named method without reg",
  }),
  returns = "a barycenter, with `x`, `value`, `gap` and `cost`",
  example = [[
local middle = em.transport.barycenter{measures = {{1, 0, 0, 0, 0}, {0, 0, 0, 0, 1}}, grid = {{1, 2, 3, 4, 5}}}
print(middle, middle.x)]],
  run = function(o)
    local count = o.measures.rows
    ground.check_measures(o, o.measures.cols)
    if o.weights and #o.weights ~= count then
      errors.fail("weights has %d entries, but there are %d measures", #o.weights, count)
    elseif o.reg > 0 and not TAKES_REG[o.method] then
      errors.fail("%s solves the unregularised problem; leave out reg, or use auto or ibp", o.method)
    end
    o.tol = o.tol or (o.method == "auto" or o.reg > 0) and solver.DEFAULT_TOL or ROUGH_TOL
    o.seed = o.method == "stochastic" and runner.seed(o.seed) or nil
    local result = core.barycenter(o, o.measures, o.weights or em.ones(count))
    result.reg = o.reg
    return solver.result(Barycenter, result)
  end,
}
