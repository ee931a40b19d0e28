-- What every problem is, and how a built-in family is declared.
local core = require "ermine.core"
local errors = require "ermine.errors"
local evaluation = require "ermine.problems.evaluation"
local oracle = require "ermine.problems.oracle"
local rng = require "ermine.rng"
local runner = require "ermine.runner"
local schema = require "ermine.schema"
local sets = require "ermine.sets"
local types = require "ermine.types"

---What a family knows beyond its constants.
---@class em.Hints
---@field rule string? the step rule that suits it, with these two parameters
---@field mu number?
---@field k0 number?
---@field average string?
---@field prox string? the prox that suits it
---@field interpolation_step number?
---@field erm_exponent number? that of the sample average, where the family knows it
---@field M2 number? M in the 2-norm
---@field p number? the norm of a product domain, if its parts share one
---@field reach em.Set? where M is estimated if the domain is unbounded: the ball through the solution
---@field linear boolean? the loss is linear in x
---@field estimated_risk boolean? there is no formula, so that problems/evaluation.lua scores answers
---@field rows integer? the size of a finite population
---@field other_metric boolean? the excess is not in the loss that is fitted
---@field nonconvex boolean?
---@field unclaimed boolean? a user's problem with no constants, of which no theorem's assumptions are known
---@field infinite_variance boolean? so that no theorem applies

---@class em.Problem
---@field name string
---@field d integer
---@field domain em.Set
---@field start em.Array
---@field solution em.Array?
---@field solution_set em.Set? all the minimisers, if there are several
---@field optimum number the least risk
---@field baseline number? of a data set: the excess of the best constant prediction
---@field constants table<string, number>
---@field hints em.Hints
---@field sides em.Sides? set for a saddle
---@field native table what src/bind/problem.c reads
---@field estimates table<number, number> M for each norm, where it had to be estimated
---@field current (fun(): em.Problem)? of a user's problem: its version for the captured values of this moment
---@field prepare fun(self: em.Problem)? of such a version: finds what scoring needs
---@field evaluations table? what problems/evaluation.lua keeps
---@field task_evaluations table? the same, within tasks
---@field doubts integer? grows when a plain function may have changed on draws that were not tried
---@field traced boolean?
---@field excess fun(self: em.Problem, x: em.Array): number
---@field notes string[]? why it is not `traced`
local Problem = schema.class("problem", "A stochastic problem, with `d`, `domain`, `start`, `solution`, `optimum` "
  .. "(the least risk) and `constants` (M, L, R, strong_mu, gamma, growth_mu, lambda; nil if unknown).")

local problem = { type = types.instance(Problem, "a problem, such as em.problems.growth{}") }

problem.dimension_type = types.integer_in(1, 1 << 22)

local CONSTANTS = { "M", "L", "R", "strong_mu", "gamma", "growth_mu", "pl_mu", "lambda" }
problem.CONSTANTS = CONSTANTS

---The problem as it is now, which a study must keep to from start to end.
---@param of em.Problem
---@return em.Problem
function problem.current(of)
  return of.current and of.current() or of
end

---The same, ready to score answers.
---@param of em.Problem
---@return em.Problem
function problem.ready(of)
  of = problem.current(of)
  if of.prepare then
    of:prepare()
  end
  return of
end

local CHANGING = { native = true, optimum = true, traced = false, notes = false }

function Problem:__index(key)
  if CHANGING[key] == nil or not rawget(self, "current") then
    return rawget(Problem, key)
  end
  local now = self.current()
  if CHANGING[key] then
    pcall(now.prepare, now) -- what needs no optimum, such as a check of convexity, must still work
  end
  return now[key]
end

function Problem:__tostring()
  local known = {}
  for _, name in ipairs(CONSTANTS) do
    known[#known + 1] = self.constants[name] and ("%s = %.4g"):format(name, self.constants[name])
  end
  return ("%s\n  domain: %s, d = %d\n  constants: %s"):format(self.name, self.domain, self.d, table.concat(known, ", "))
end

---@param fields table the fields of em.Problem; `native` needs only the family and its parameters
---@return em.Problem
function problem.new(fields)
  fields.hints, fields.estimates = fields.hints or {}, {}
  if fields.native then
    fields.native.d, fields.native.domain = fields.d, fields.domain
  end
  local radius = sets.radius(fields.domain, fields.d)
  fields.constants.R = fields.constants.R or radius < math.huge and radius or nil
  return setmetatable(fields, Problem)
end

---A call as the user would type it, for printing.
---@param name string
---@param fields em.Field[]
---@param values table
---@return string
function problem.call_text(name, fields, values)
  local parts = {}
  for _, field in ipairs(fields) do
    local value = values[field[1]]
    if value ~= nil then
      local text = type(value) == "number" and ("%.6g"):format(value):gsub("inf", "math.huge")
        or type(value) == "string" and ("%q"):format(value)
        or type(value) == "boolean" and tostring(value)
        or type(value) == "table" and #value == 2 and tonumber(value[2]) and ("{%g, %g}"):format(value[1], value[2])
        or "..."
      parts[#parts + 1] = ("%s = %s"):format(field[1], text)
    end
  end
  return ("%s{%s}"):format(name, table.concat(parts, ", "))
end

---Publishes em.problems.NAME. `spec.build(options)` returns what `problem.new` takes; by default the
---domain is the unit p-ball, the solution is 0 with risk 0, and the start is e_1.
---@param spec { name: string, summary: string, formula: string, options: em.Field[], example: string, build: function }
function problem.family(spec)
  schema.define {
    name = "em.problems." .. spec.name,
    summary = spec.summary,
    formula = spec.formula,
    options = spec.options,
    returns = "a problem",
    example = ("print(em.problems.%s%s)"):format(spec.name, spec.example),
    run = function(o)
      if o.k and o.k > o.d then
        errors.fail("k must be at most d = %d; got %d", o.d, o.k)
      end
      local fields = spec.build(o)
      fields.name = problem.call_text(spec.name, spec.options, o)
      fields.native.family = fields.native.family or spec.name
      fields.d = fields.d or o.d
      fields.domain = fields.domain or schema.em.ball { p = o.p }
      fields.solution = fields.solution or problem.leading(fields.d, 0, 0)
      fields.optimum = fields.optimum or 0.0
      fields.start = fields.start or problem.leading(fields.d, 1, 1)
      return problem.new(fields)
    end,
  }
end

---A vector of d entries whose first k are `value` and the rest 0.
---@param d integer
---@param k integer
---@param value number
---@return em.Array
function problem.leading(d, k, value)
  local vector = schema.em.zeros(d)
  for i = 1, k do
    vector[i] = value
  end
  return vector
end

---The points that share their first k entries with `point`; nil if that is all of them.
---@param k integer
---@param point em.Array
---@return em.Set?
function problem.free_after(k, point)
  local em = schema.em
  local room = k < #point and em.concat { em.zeros(k), em.ones(#point - k) * math.huge }
  return room and em.box { lower = point - room, upper = point + room } or nil
end

---The exponent of the norm in which gradients are measured.
---@param of em.Problem
---@return number
function problem.dual_exponent(of)
  return 1 / (1 - 1 / (of.domain.p or of.hints.p or 2))
end

---Checks that a point lies in the problem's domain.
---@param of em.Problem
---@param point em.Array
---@param name string
---@return em.Array
function problem.check_point(of, point, name)
  if #point ~= of.d then
    errors.fail("%s has %d entries, but the problem has d = %d", name, #point, of.d)
  elseif not of.domain:contains(point) then
    errors.fail("%s lies outside the problem's domain, %s", name, tostring(of.domain))
  end
  return point
end

local POINT = { "x", types.vector, "a point" }

---@param self em.Problem
---@return em.Evaluation
local function standard_sample(self)
  return evaluation.sample(self, 0, evaluation.size(1024))
end

---@param self em.Problem
---@param x em.Array
---@return em.Array
local function as_row(self, x)
  return #x == self.d and x:reshape(1, #x)
    or errors.fail("x has %d entries, but the problem has d = %d", #x, self.d)
end

---@param self em.Problem
---@param x em.Array
---@return number
local function excess(self, x)
  self = problem.ready(self)
  if self.hints.estimated_risk then
    return standard_sample(self):score(as_row(self, x)).excess[1]
  end
  return (core.excess(self.native, x))
end

---@param self em.Problem
---@param x em.Array
---@return number
local function risk(self, x)
  self = problem.current(self)
  if self.hints.estimated_risk then
    return standard_sample(self):means(as_row(self, x)):mean()
  elseif self.sides then
    return (core.saddle_payoff(self.native, x))
  elseif self.native.risk then
    return core.evaluate_model(self.native.risk, as_row(self, x))[1]
  end
  return excess(self, x) + self.optimum
end

schema.define {
  name = "problem:excess",
  self = Problem,
  summary = "The excess risk of a point; for a saddle, the duality gap. If the risk has no formula, it is "
    .. "estimated on a fixed sample of 102400 draws; see excess_interval.",
  formula = "F(x) - min F",
  args = { POINT },
  returns = "number",
  example = "print(em.problems.growth{d = 2, gamma = 3}:excess{0.3, 0.4})",
  run = excess,
}

schema.define {
  name = "problem:excess_interval",
  self = Problem,
  summary = "A confidence interval for the excess of a point. Its ends are equal if the risk has a formula.",
  args = { POINT, schema.CONFIDENCE },
  returns = "low, high",
  example = "print(em.problems.growth{d = 2}:excess_interval{0.3, 0.4})",
  run = function(self, x, confidence)
    self = problem.ready(self)
    if self.hints.estimated_risk then
      return standard_sample(self):interval(as_row(self, x), confidence)
    end
    local exact = core.excess(self.native, x)
    return exact, exact
  end,
}

schema.define {
  name = "problem:risk",
  self = Problem,
  summary = "The risk of a point: exact, or if it has no formula, on a fixed sample of 102400 draws.",
  formula = "F(x) = E f(x, xi)",
  args = { POINT },
  returns = "number",
  example = "print(em.problems.regression{d = 2}:risk{0, 0})",
  run = risk,
}

schema.define {
  name = "problem:risk_gradient",
  self = Problem,
  summary = "The gradient of the risk at a point; a subgradient at a kink. For a saddle, its y part is negated.",
  args = { POINT },
  returns = "a vector",
  example = "print(em.problems.growth{d = 2}:risk_gradient{0.3, 0.4})",
  run = function(self, x)
    return (select(2, (self.sides and core.saddle_payoff or core.excess)(self.native, x, true)))
  end,
}

schema.define {
  name = "problem:oracle",
  self = Problem,
  summary = "A source of the problem's draws and gradients, which hides its solution.",
  args = { { "rng", rng.type, "seeds the draws; by default they follow from --seed", optional = true } },
  returns = "an oracle",
  example = "print(em.problems.growth{d = 2}:oracle(em.rng(1)):gradient{0.3, 0.4})",
  run = function(self, source)
    return oracle.new(problem.current(self), runner.seed(source and core.rng_split(source)), 1, math.huge)
  end,
}

return problem
