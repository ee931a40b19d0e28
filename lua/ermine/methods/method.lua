-- What every method is, and how a user's function becomes one.
local errors = require "ermine.errors"
local oracle = require "ermine.problems.oracle"
local path = require "ermine.runner.path"
local problems = require "ermine.problems.problem"
local schema = require "ermine.schema"
local sets = require "ermine.sets"
local types = require "ermine.types"

---One state of the trial loop, as src/bind/trials.c reads it. Its other fields depend on `kind`.
---@class em.Learner
---@field kind "online"|"offline"|"lua"
---@field sizes em.Array the sample sizes at which it answers, increasing
---@field [string] any

---What a plan may depend on, beside the problem.
---@class em.Target
---@field eps number? the smallest accuracy asked for
---@field note fun(text: string) tells the user how a default was found
---@field diverged fun(text: string)? hears where a method of the user's met NaN

---@class em.Method
---@field name string
---@field label string its name in a study's table, unless the user gives one
---@field plan fun(problem: em.Problem, sizes: integer[], target: em.Target): em.Learner[] for all sizes, in order
---@field guarantee fun(problem: em.Problem, n: integer): string? which theorem of studies/rates.lua covers it
---@field depends_on_eps boolean? so that each eps needs trials of its own
local Method = schema.class("method", "A way to turn n draws of a problem into a point. Pass it to a study.")

local method = {}

function Method:__tostring()
  return self.name
end

---Publishes a constructor. `spec.build(options)` returns `plan`, `guarantee` and `depends_on_eps`.
---@param spec table an em.Spec with `build` in place of `run`
function method.define(spec)
  spec.returns = "a method"
  function spec.run(o)
    local built = spec.build(o)
    built.label = spec.name:match "[%w_]+$"
    built.name = problems.call_text(spec.name:sub(#"em." + 1), spec.options, o)
    return setmetatable(built, Method)
  end
  schema.define(spec)
end

---A point at which the prox function has a gradient: entropy has none on the boundary.
---@param problem em.Problem
---@param prox string
---@param point em.Array
---@return em.Array
function method.inside(problem, prox, point)
  if prox ~= "entropy" then
    return point
  end
  local domain, moved, first = problem.domain, point:copy(), 1
  for k, part in ipairs(domain.parts or { domain }) do
    local size = domain.parts and domain.sizes[k] or problem.d
    local piece, simplex = point:slice(first, first + size - 1), part.kind == "simplex"
    if simplex and piece:min() <= 0 or part.p == 1 and not simplex and piece:norm(1) >= part.radius * (1 - 1e-9) then
      for i = 1, size do
        moved[first + i - 1] = (piece[i] + (simplex and part.radius / size or 0)) / 2
      end
    end
    first = first + size
  end
  return moved
end

---The range of the prox function over the domain, kappa R^2.
---@param problem em.Problem
---@param prox string
---@param instead string the option that would make it unnecessary
---@return number
function method.prox_range(problem, prox, instead)
  local radius = problem.constants.R
    or errors.fail("the domain is unbounded and the problem has no constant R; give that, or the method's %s", instead)
  return sets.kappa(problem.domain, prox, problem.d) * radius ^ 2
end

local any_vector = types.array_of("vector", { nan = true })

---A point outside the domain could beat the optimum, so it is the method's error.
---@param problem em.Problem
---@param answer any
---@return em.Array
local function checked_answer(problem, answer)
  local x = any_vector.convert(answer)
    or errors.fail("the method must return a vector of %d entries; got %s", problem.d, errors.describe(answer))
  return types.vector.convert(x) and problems.check_point(problem, x, "the method's answer") or x
end

---Whether a set or an oracle refused a vector that is not finite, which fails a trial but is no error.
---@param failure any
---@return boolean
local function is_divergence(failure)
  local class, entry = tostring(failure):match ": (%l+):[%l_]+: %w+ must be [^;]*; entry %d+ is %-?(%a+)$"
  return (class == "set" or class == "oracle") and (entry == "NaN" or entry == "inf")
end

---@param run fun(oracle: em.Oracle, n: integer): em.Array
---@return em.Method
local function from_function(run)
  local function plan(problem, sizes, target)
    local function answer(n, trial, seed)
      return path.trial(seed, trial, function()
        local source = oracle.new(problem, seed, trial, n)
        local _ <close> = source.handle
        local finished, result = pcall(run, source, n)
        if not finished and not is_divergence(result) then
          error(result, 0)
        elseif not finished and target.diverged then
          target.diverged(("The method diverged after %d draws: %s"):format(source.calls, result))
        end
        return finished and checked_answer(problem, result) or schema.em.zeros(problem.d) / 0
      end)
    end
    return { { kind = "lua", sizes = schema.em.array(sizes), answer = answer } }
  end
  return setmetatable({ name = "a Lua function", label = "custom", plan = plan, guarantee = function() end }, Method)
end

method.type = types.new("a method, such as em.online.sgd(), or a function(oracle, n)", "table|function", function(value)
  if type(value) ~= "function" then
    return getmetatable(value) == Method and value or nil
  elseif schema.specs[value] then
    return nil, ("got the function %s itself, so call it"):format(schema.specs[value].name)
  end
  return from_function(value), nil
end)

return method
