-- em.offline: methods that minimise the sample's mean loss.
local errors = require "ermine.errors"
local method = require "ermine.methods.method"
local problems = require "ermine.problems.problem"
local schema = require "ermine.schema"
local sets = require "ermine.sets"
local types = require "ermine.types"

local DELTA = {
  "delta", types.positive, "the gap to certify; by default eps / 100, or else 1e-9 of the value", optional = true,
}

---@param o table
---@param problem em.Problem
---@param sizes integer[]
---@param target em.Target
---@return em.Learner
local function learner(o, problem, sizes, target)
  local delta = o.delta or target.eps and not problem.hints.other_metric and target.eps / 100 or nil
  return { kind = "offline", sizes = schema.em.array(sizes), delta = delta, worst = o.delta ~= nil,
    center = problem.start }
end

method.define {
  name = "em.offline.erm",
  summary = "Empirical risk minimisation: in closed form where there is one, else to a certified gap.",
  formula = "argmin (f(x, xi_1) + .. + f(x, xi_n)) / n",
  options = { DELTA },
  example = "print(em.run{problem = em.problems.growth(), method = em.offline.erm(), n = 1000})",
  build = function(o)
    return {
      plan = function(problem, sizes, target) return { learner(o, problem, sizes, target) } end,
      guarantee = function() return "erm" end,
    }
  end,
}

---@param problem em.Problem
---@return string
local function default_prox(problem)
  local prox = problem.hints.prox or sets.default_prox(problem.domain, problem.d)
  return prox == "entropy" and problem.domain.kind == "ball" and "power" or prox
end

method.define {
  name = "em.offline.regularized",
  summary = "ERM with a regulariser, which removes the cost of the dimension.",
  formula = "argmin mean loss + mu D(x, center), with D the Bregman distance of the prox function",
  options = {
    { "mu", types.positive, "the weight; by default eps / (2 kappa R^2), for each eps of a study", optional = true },
    { "center", types.vector, "by default the problem's start", optional = true },
    { "prox", sets.prox_type, "the prox function; by default the one that suits the domain", optional = true },
    DELTA,
  },
  example = "print(em.sample_size{problem = em.problems.hidden(), method = em.offline.regularized(), eps = 0.125})",
  build = function(o)
    local center = o.center and o.center:copy()
    local function plan(problem, sizes, target)
      if not (o.mu or target.eps) then
        errors.fail "em.offline.regularized needs mu here, since there is no eps to derive it from"
      end
      local planned = learner(o, problem, sizes, target)
      planned.prox = o.prox or default_prox(problem)
      planned.mu = o.mu or target.eps / (2 * method.prox_range(problem, planned.prox, "mu"))
      local point = problems.check_point(problem, center or problem.start, "center")
      planned.center = method.inside(problem, planned.prox, point)
      return { planned }
    end
    local function guarantee() return not o.mu and "regularized" or nil end
    return { plan = plan, guarantee = guarantee, depends_on_eps = not o.mu }
  end,
}
