-- The primal, dual and saddle forms of a problem, and the conjugates that link them.
local core = require "ermine.core"
local errors = require "ermine.errors"
local problem = require "ermine.erm.problem"
local schema = require "ermine.schema"
local types = require "ermine.types"

local Forms = schema.class("erm problem", "The three forms of a regularised linear model's objective.")

function Forms.__tostring(forms)
  local o = forms.options
  return ("erm problem: %s loss on %d rows and %d columns, l1 = %g, l2 = %g%s%s"):format(
    o.loss, o.X.rows, o.X.cols, o.l1, o.l2, o.intercept and ", with an intercept" or "",
    o.domain and (", in %s"):format(o.domain) or "")
end

local PROBLEM = "local P = em.erm.problem { X = { { 1, 2 }, { 3, -1 } }, y = { 1, 0 }, l2 = 0.5 }\n"

schema.define {
  name = "em.erm.problem",
  summary = "A problem of em.erm.solve, for evaluating its primal, dual and saddle forms at points of your own.",
  formula = problem.FORMULA,
  options = problem.fields(),
  returns = "an erm problem, with :primal, :dual, :saddle, :slopes, :penalty, :penalty_conjugate and :l1_max",
  example = PROBLEM .. "print(P:primal { 0, 0.3 } - P:dual(P:slopes { 0, 0.3 }))",
  run = function(o)
    core.erm_measure(problem.read(o), "longest_row", {}) -- refuses bad shapes and weights now
    return setmetatable({ options = o }, Forms)
  end,
}

local x = { "x", types.vector, "one entry for each column" }
local u = { "u", types.vector, "one slope for each row" }
local b = { "b", types.number, "the intercept", default = 0 }

local function at(forms, point, intercept, slopes)
  if intercept ~= 0 and not forms.options.intercept then
    errors.fail "b must be 0, since the problem has no intercept"
  end
  return core.erm_primal(forms.options, { x = point, intercept = intercept, u = slopes })
end

for _, method in ipairs {
  {
    "primal", "The objective; infinite outside the domain.", "P(x, b) = mean of f_i(a_i . x + b) + g(x)",
    { x, b }, "{ 0, 0.3 }", function(forms, point, intercept) return at(forms, point, intercept).primal end,
  },
  {
    "dual", "A lower bound on the optimum; minus infinity where u is not feasible.",
    "D(u) = -mean of f_i*(u_i) - g*(-mean of u_i a_i), where u has mean 0 if b is fitted",
    { u }, "{ -0.4, -0.3 }", function(forms, slopes) return core.erm_measure(forms.options, "dual", { u = slopes }) end,
  },
  {
    "saddle", "The function whose maximum over u is the primal, and whose minimum over x and b is the dual.",
    "L(x, u, b) = mean of (u_i (a_i . x + b) - f_i*(u_i)) + g(x)", { x, u, b }, "({ 0, 0.3 }, { -0.4, -0.3 })",
    function(forms, point, slopes, intercept) return at(forms, point, intercept, slopes).saddle end,
  },
  {
    "slopes", "The u that maximises the saddle form; at a kink, 0.", "u_i = f_i'(a_i . x + b)", { x, b }, "{ 0, 0.3 }",
    function(forms, point, intercept) return at(forms, point, intercept).slopes end, returns = "a vector",
  },
  {
    "penalty", "The regulariser; infinite outside the domain.", "g(x) = l1 |x|_1 + (l2 / 2) |x|_2^2",
    { x }, "{ 0, 0.3 }", function(forms, point) return at(forms, point, 0).penalty end,
  },
  {
    "penalty_conjugate", "The conjugate of the regulariser.", "g*(v) = max over x of v . x - g(x)",
    { { "v", types.vector, x[3] } }, "{ 1, 2 }",
    function(forms, v) return core.erm_measure(forms.options, "penalty_conjugate", { v = v }) end,
  },
  {
    "l1_max", "The least l1 at which x = 0 is a solution; an upper bound on it if the loss has kinks there.",
    "|mean of u_i a_i|_inf, at the slopes u of the best fit with x = 0", {}, "()",
    function(forms) return core.erm_measure(forms.options, "l1_max", {}) end,
  },
} do
  local name, summary, formula, args, example, run = table.unpack(method --[[@as any[] ]])
  schema.define {
    name = "erm_problem:" .. name,
    self = Forms,
    summary = summary,
    formula = formula,
    args = args,
    returns = method.returns or "a number",
    example = ("%sprint(P:%s%s)"):format(PROBLEM, name, example),
    run = run,
  }
end

local Loss = schema.class("loss", "One sample's loss f(z). Fields: loss, y, smoothness (the bound on f'', which is "
  .. "infinite if f has a kink), and low and high (the range of its slopes, where the conjugate is finite).")

function Loss.__tostring(f)
  return ("%s loss at y = %g, with slopes from %g to %g"):format(f.loss, f.y, f.low, f.high)
end

local LOSS = 'local f = em.erm.loss { loss = "huber", y = 1 }\n'

schema.define {
  name = "em.erm.loss",
  summary = "One sample's loss as a function of the prediction z, with its slope, conjugate and proximal map.",
  options = schema.join(problem.loss_fields, { { "y", types.number, "the target, or -1 or +1", default = 1 } }),
  returns = "a loss, with :value, :slope, :conjugate and :prox",
  example = LOSS .. "print(f:value(3) + f:conjugate(f:slope(3)), 3 * f:slope(3))",
  run = function(o)
    problem.read_loss(o)
    if problem.LOSSES[o.loss].classifies and math.abs(o.y) ~= 1 then
      errors.fail("y must be -1 or +1 for the %s loss; got %g", o.loss, o.y)
    end
    o.smoothness, o.low, o.high = core.erm_term(o)
    return setmetatable(o, Loss)
  end,
}

local points = types.either(types.number, types.vector)
local z = { "z", points, "a prediction, or several" }

for _, method in ipairs {
  { "value", "The loss.", "f(z)", { z } },
  { "slope", "The derivative; at a kink, 0.", "f'(z)", { z } },
  { "conjugate", "The conjugate.", "f*(u) = max over z of u z - f(z)", { { "u", points, "a slope or several" } } },
  {
    "prox", "The proximal map.", "the minimiser over s of step f(s) + (s - z)^2 / 2",
    { z, { "step", types.positive, "the weight of the loss", default = 1 } },
  },
} do
  local name = method[1]
  schema.define {
    name = "loss:" .. name,
    self = Loss,
    summary = method[2],
    formula = method[3],
    args = method[4],
    returns = "a number, or a vector for several",
    example = ("%sprint(f:%s { -0.5, 0.5, 3 })"):format(LOSS, name),
    run = function(f, where, step)
      local single = type(where) == "number"
      local values = core.erm_tabulate(f, name, single and core.shape.array { where } or where, step or 0)
      return single and values[1] or values
    end,
  }
end
