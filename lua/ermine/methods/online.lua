-- em.online: methods that use each draw once.
local errors = require "ermine.errors"
local method = require "ermine.methods.method"
local problems = require "ermine.problems.problem"
local schedules = require "ermine.methods.schedules"
local schema = require "ermine.schema"
local sets = require "ermine.sets"
local types = require "ermine.types"

---@class em.Variant
---@field lazy boolean
---@field prox fun(problem: em.Problem, n: integer): string the default
---@field rule string? the one rule it follows

---The rule that the user named or the problem suggests; nil if the steps are the user's own.
---@param variant em.Variant
---@param o table
---@param problem em.Problem
---@param prox string
---@return string?
local function rule_for(variant, o, problem, prox)
  if variant.rule or o.step then
    return variant.rule or type(o.step) == "string" and o.step or nil
  elseif o.mu then
    return "strongly_convex"
  elseif prox ~= "euclid" and prox ~= problem.hints.prox and problem.domain.p ~= 2 then
    return "constant"
  end
  return problem.hints.rule or problem.constants.strong_mu and "strongly_convex" or "constant"
end

---@param step fun(k: integer, n: integer): number
---@param steps integer
---@return fun(k: integer): number
local function checked_steps(step, steps)
  return function(k)
    local h = step(k, steps)
    return types.nonnegative.convert(h)
      or errors.fail("step(%d, %d) must return a finite number, at least 0; got %s", k, steps, errors.describe(h))
  end
end

---@param variant em.Variant
---@param o table
---@param problem em.Problem
---@param n integer
---@param target em.Target
---@return em.Learner learner without its sizes
---@return boolean? anytime whether it would serve any other n too
local function learner_for(variant, o, problem, n, target)
  local prox, steps = o.prox or variant.prox(problem, n), math.max(n // o.batch, 1)
  local start = method.inside(problem, prox, problems.check_point(problem, o.start or problem.start, "start"))
  local rule = rule_for(variant, o, problem, prox)
  local schedule = rule and schedules[rule] {
    problem = problem, options = o, prox = prox, lazy = variant.lazy, start = start, steps = steps, target = target,
  } or { stages = { { steps, 0 } }, average = "mean", anytime = true }
  for _, stage in ipairs(schedule.stages) do
    stage[2] = type(o.step) == "number" and o.step or stage[2] * o.step_scale * (1 - o.momentum)
  end
  local average = o.average == true and "mean" or o.average == false and "last" or o.average or schedule.average
  local step_at = type(o.step) == "function" and checked_steps(o.step, steps) or nil
  return {
    kind = "online",
    start = start,
    prox = prox,
    lazy = prox == "entropy" or variant.lazy and not schedule.greedy, -- for entropy the two are one
    stages = schema.em.array(schedule.stages),
    k0 = schedule.k0,
    step_at = step_at,
    average = average,
    batch = o.batch,
    clip = o.clip,
    clip_norm = prox == "euclid" and 2 or problems.dual_exponent(problem),
    momentum = o.momentum,
  }, schedule.anytime and not step_at and average ~= "second_half"
end

---@param variant em.Variant
---@return fun(o: table): table
local function builder(variant)
  return function(o)
    o.start = o.start and o.start:copy()
    if (type(o.step) == "number" or type(o.step) == "function") and o.step_scale ~= 1 then
      errors.fail "step_scale multiplies a named rule; with a step of your own, leave it out"
    end
    local function plan(problem, sizes, target)
      local learners, served, shared = {}, {}, nil
      for _, n in ipairs(sizes) do
        if not shared or shared.prox ~= (o.prox or variant.prox(problem, n)) then
          local learner, anytime = learner_for(variant, o, problem, n, target)
          learners[#learners + 1], served[#served + 1] = learner, {}
          shared = anytime and learner or nil
        end
        table.insert(served[#served], n)
      end
      for i, learner in ipairs(learners) do
        learner.sizes = schema.em.array(served[i])
      end
      return learners
    end
    local function guarantee(problem, n)
      local prox = o.prox or variant.prox(problem, n)
      local rule = rule_for(variant, o, problem, prox)
      local changed = o.average ~= nil or o.clip or o.step and variant.rule
      return not changed and (rule == "constant" and prox == "power" and "power" or rule) or nil
    end
    return { plan = plan, guarantee = guarantee }
  end
end

---@param ... em.Field the options of one method
---@return em.Field[]
local function options(...)
  local rule = types.one_of("constant", "strongly_convex", "interpolation")
  local step = types.either(types.positive, types.callback, rule)
  local average = types.either(types.boolean, types.one_of("mean", "weighted", "second_half", "last"))
  local momentum = types.number_where("at least 0 and below 1", function(x) return x >= 0 and x < 1 end)
  return {
    { "step", step, "a size, function(k, n) for step k of n, or a rule; by default the problem's", optional = true },
    { "step_scale", types.positive, "multiplies the rule's steps", default = 1 },
    { "start", types.vector, "the first point; by default the problem's", optional = true },
    { "average", average, "which mean of the iterates is returned; by default the rule's", optional = true },
    { "batch", types.count, "draws for each step; n draws make n // batch steps", default = 1 },
    { "clip", types.positive, "a cap on the gradient's dual norm", optional = true },
    { "momentum", momentum, "heavy ball: v = momentum v + g; a rule's steps shrink by 1 - momentum", default = 0 },
    { "prox", sets.prox_type, "the prox function", optional = true },
    { "M", types.positive, "the gradient's size; by default the problem's, or else estimated", optional = true },
    ...,
  }
end

local STRONG_MU = { "mu", types.positive, "the strong convexity, for steps 2 / (mu (k + k0))", optional = true }
local K0 = { "k0", types.nonnegative, "delays those steps; by default 1, or the problem's", optional = true }

local function euclid()
  return "euclid"
end

method.define {
  name = "em.online.sgd",
  summary = "Projected stochastic gradient descent.",
  formula = "x = project(x - h g), with h = R / (M sqrt n) in the 2-norm under the constant rule",
  options = options(STRONG_MU, K0),
  example = "print(em.run{problem = em.problems.growth(), method = em.online.sgd(), n = 1000})",
  build = builder { lazy = false, prox = euclid },
}

method.define {
  name = "em.online.mirror_descent",
  summary = "Stochastic mirror descent, with the prox function that suits the domain.",
  formula = "theta = theta - h g, x = Q(theta), with h = R sqrt(2 kappa / n) / M under the constant rule",
  options = options(STRONG_MU, K0),
  example = "print(em.run{problem = em.problems.rademacher{p = 1}, method = em.online.mirror_descent(), n = 1000})",
  build = builder {
    lazy = true,
    prox = function(problem, n) return problem.hints.prox or sets.default_prox(problem.domain, problem.d, n) end,
  },
}

method.define {
  name = "em.online.restarted",
  summary = "SGD in stages, each from the mean of the last, for a risk that grows as mu distance^gamma.",
  formula = "a stage of m steps within r of the solutions has h = r / (M sqrt m)",
  options = options(
    { "gamma", types.number_where("at least 1 and finite", function(x) return x >= 1 and x < math.huge end),
      "the power of growth; by default the problem's", optional = true },
    { "mu", types.positive, "the constant of growth in the 2-norm; by default the problem's", optional = true },
    { "radius", types.positive, "a bound on the distance from the start to the solutions", optional = true }
  ),
  example = "print(em.run{problem = em.problems.growth{gamma = 3}, method = em.online.restarted(), n = 1000})",
  build = builder { lazy = false, prox = euclid, rule = "restarts" },
}
