-- The step rules of the online methods.
local core = require "ermine.core"
local errors = require "ermine.errors"
local method = require "ermine.methods.method"
local problems = require "ermine.problems.problem"
local sets = require "ermine.sets"

---@class em.Schedule
---@field stages number[][] rows of {steps, h}
---@field k0 number? step k is h / (k + k0)
---@field average string
---@field greedy boolean? the rule's theorem needs the greedy step
---@field anytime boolean? it does not depend on the number of steps

---@class em.StepRequest
---@field problem em.Problem
---@field options table
---@field prox string
---@field lazy boolean
---@field start em.Array
---@field steps integer at least 1
---@field target em.Target

---@type table<string, fun(request: em.StepRequest): em.Schedule>
local schedules = {}

---The gradient's size M, in the norm that the step's theorem uses.
---@param request em.StepRequest
---@return number
local function gradient_size(request)
  local problem = request.problem
  local q = problems.dual_exponent(problem)
  local known = request.options.M or problem.constants.M ---@type number?
  if request.prox == "euclid" and (q > 2 or q < 2 and not request.lazy) then
    q, known = 2, request.options.M or problem.hints.M2
  end
  if known then
    return known
  end
  local reach, native = problem.hints.reach, problem.native
  if reach then
    native = setmetatable({ domain = reach }, { __index = native })
    request.target.note(("The domain is unbounded, so steps suit a ball of radius R = %.4g, which just holds the "
      .. "solution."):format(reach.radius))
  elseif sets.radius(problem.domain, problem.d) == math.huge then
    errors.fail "the domain is unbounded and the problem has no constant M; give that, or the method's step"
  end
  local size = problem.estimates[q] or core.gradient_size(native, q)
  if not (size > 0 and size < math.huge) then
    errors.fail("the gradient's size on the boundary is %s; give the method's M or step", errors.describe(size))
  end
  problem.estimates[q] = size
  request.target.note(("M = %.4g is estimated, from 1000 gradients on the boundary of %s."):format(size, problem.name))
  return size
end

---@param value number?
---@param name string
---@param option string
---@return number
local function needed(value, name, option)
  return value or errors.fail("the problem has no constant %s; give that, or the method's %s", name, option)
end

function schedules.constant(request)
  local problem, n = request.problem, request.steps
  local p = problem.domain.p or 2
  local reach = request.prox == "power" and p > 2 and problem.constants.R * n ^ (1 / p - 1)
    or math.sqrt(2 * method.prox_range(problem, request.prox, "step") / n)
  return { stages = { { n, reach / gradient_size(request) } }, average = "mean" }
end

function schedules.strongly_convex(request)
  local problem, hints = request.problem, request.problem.hints
  local mu = needed(request.options.mu or hints.mu or problem.constants.strong_mu, "strong_mu", "mu")
  return {
    stages = { { request.steps, 2 / mu } },
    k0 = request.options.k0 or hints.k0 or 1,
    average = hints.average or "weighted",
    greedy = true,
    anytime = true,
  }
end

function schedules.interpolation(request)
  local L = request.problem.constants.L
  local step = request.problem.hints.interpolation_step or (0.5 / needed(L ~= 0 and L or nil, "L above 0", "step"))
  return { stages = { { request.steps, step } }, average = "last", greedy = true, anytime = true }
end

---A bound on the distance from the start to the solutions.
---@param request em.StepRequest
---@return number
local function first_radius(request)
  local problem = request.problem
  local radius = math.sqrt(2 * method.prox_range(problem, "euclid", "radius"))
  local near = problem.solution and (request.start - problem.solution):norm(2) <= 1.01 * radius
  return near and radius or 2 * radius
end

local MOST_STAGES = 60 -- by then the distance is at rounding level

function schedules.restarts(request)
  local problem, o, left = request.problem, request.options, request.steps
  local gamma = needed(o.gamma or problem.constants.gamma, "gamma", "gamma")
  -- The problem's constant is for its own norm, and the stages are Euclidean.
  local mu = o.mu or needed(problem.constants.growth_mu, "growth_mu", "mu")
    * problem.d ^ (-gamma * math.max(0, 0.5 - 1 / (problem.domain.p or 2)))
  local M, r0, stages = gradient_size(request), o.radius or first_radius(request), {}
  -- Each stage halves the excess, and the one before it is shorter by `ratio`; gamma = 1 is the limit.
  gamma = math.max(gamma, 1 + 1e-6)
  local ratio = 2 ^ (-2 * (gamma - 1) / gamma)
  local first = (M / (mu * r0 ^ (gamma - 1))) ^ 2
  -- Below gamma = 2 the later stages are too short to catch up with a trial that has fallen behind, so each is
  -- lengthened until that is unlikely in all those of about its length.
  local alike = math.max(1, math.min(left / (4 * first), 1 / (1 - ratio), MOST_STAGES))
  first = first * (4 + math.log(alike)) ^ math.max(0, 2 - gamma)
  first = math.max(first, left * (1 - ratio) / (ratio ^ (1 - MOST_STAGES) - ratio))
  while left > 0 do -- from the last stage backwards
    local length = (1 - ratio) * left + ratio * first
    local n = first < left and math.min(math.ceil(length), left) or left
    local r = first < left and r0 * (first / length) ^ (0.5 / (gamma - 1)) or r0
    table.insert(stages, 1, { n, r / (M * math.sqrt(n)) })
    left = left - n
  end
  return { stages = stages, average = "mean" }
end

return schedules
