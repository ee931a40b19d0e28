-- A data set as a population, from which rows are drawn with replacement.
local core = require "ermine.core"
local design = require "ermine.frame.design"
local erm = require "ermine.erm.problem"
local errors = require "ermine.errors"
local frame = require "ermine.frame"
local problem = require "ermine.problems.problem"
local schema = require "ermine.schema"
local types = require "ermine.types"

local SHOWN = { { "target" }, { "loss" }, { "l1" }, { "l2" }, { "intercept" }, { "metric" } }

---@return em.Field[]
local function options()
  local fields = {}
  for _, field in ipairs(erm.fields()) do
    local is_data = field[1] == "X" or field[1] == "y"
    fields[#fields + 1] = is_data and { field[1], field[2], field[3], optional = true }
      or field[1] == "domain" and { field[1], field[2], "a set that x must lie in", optional = true }
      or field[1] ~= "weights" and field or nil
  end
  return schema.join(fields, {
    { "metric", types.one_of("objective", "loss", "error"),
      "what the excess measures: the objective, the loss without the penalty, or the share misclassified",
      default = "objective" },
    { "data", frame.type, "a frame, in place of X and y", optional = true },
    { "target", types.string, "the frame's column to predict", optional = true },
  }, design.options)
end

---Sets X and y from whichever way the data was given.
---@param o table
---@return string[]? features
local function read_data(o)
  if o.data and o.target and not (o.X or o.y) then
    local made = design.matrix(o.data, o)
    if made.classes and not erm.LOSSES[o.loss].classifies then
      errors.fail("'%s' holds text, but the %s loss needs numbers; try loss = 'logistic'", o.target, o.loss)
    end
    o.X, o.y = made.X, made.y
    return made.features
  elseif o.data or o.target or not (o.X and o.y) then
    errors.fail "give either X and y, or data and target"
  elseif o.drop or o.positive or o.standardize or o.missing ~= "error" then
    errors.fail "drop, missing, standardize and positive apply to data, not to X and y"
  end
  o.X, o.y = core.array_kind(o.X) and o.X:copy() or o.X, core.array_kind(o.y) and o.y:copy() or o.y
end

---@param o table
---@param X any
---@return em.Array point the coefficients on all rows, then any intercept
local function fit_all(o, X)
  local fit = core.erm_solve({
    X = X, y = o.y, loss = o.loss, parameter = o.parameter, l1 = o.l1, l2 = o.l2, intercept = o.intercept,
    p = o.p, radius = o.radius, tol = 1e-10,
  }, {})
  local point = fit.x:totable()
  point[#point + 1] = o.intercept and fit.intercept or nil
  return schema.em.array(point)
end

---@param o table
---@param d integer
---@return em.Set
local function domain_of(o, d)
  local free = schema.em.box { lower = -math.huge, upper = math.huge }
  return o.domain and o.intercept and schema.em.product { o.domain, free, sizes = { d - 1, 1 } } or o.domain or free
end

---What the squared loss needs of tall data, if rounding allows.
---@param o table
---@return em.Array?
local function triangle_of(o)
  if o.loss == "squared" and o.X.cols <= 1000 and (o.X.nnz or o.X.rows * o.X.cols) >= 4 * o.X.cols ^ 2 then
    local triangle, pivot = core.erm_triangle(o)
    return pivot >= 1e-2 and triangle or nil
  end
end

---The fit on all rows, on a set that em.erm.solve does not take.
---@param self em.Problem
---@param o table
---@return em.Array
local function fit_on_set(self, o)
  local native = { family = "dataset", d = self.d, domain = self.domain }
  native.dataset = setmetatable({ metric = "objective" }, { __index = o })
  local x, _, gap = core.minimise_risk(native, self.start)
  if x[1] ~= x[1] or gap > 1e-9 * core.excess(native, self.start) then
    errors.fail "no fit on all rows can be certified on this domain; bound it, or give l2"
  end
  return x
end

---@param o table
---@return table<string, number> constants, em.Hints
local function knowledge(o)
  local hints = { rows = o.X.rows, other_metric = o.metric == "error" or o.metric == "loss" and o.l1 + o.l2 > 0 }
  local curvature = core.erm_term { loss = o.loss, parameter = o.parameter }
  local L = o.l1 == 0 and curvature < math.huge and curvature * core.erm_measure(o, "longest_row", {}) + o.l2 or nil
  local mu = o.l2 > 0 and not o.intercept and o.l2 or nil
  hints.k0 = L and mu and 2 * L / mu
  local is_quadratic = mu or o.loss == "squared" or o.loss == "logistic"
  local growth_mu = mu and (o.p or 2) == 2 and mu / 2 or nil
  return { L = L, strong_mu = mu, gamma = is_quadratic and 2.0 or nil, growth_mu = growth_mu }, hints
end

schema.define {
  name = "em.problems.dataset",
  summary = "Your data as a population: how many of its rows did a linear model need?",
  formula = "f = loss(a_i . x + b, y_i) + l1 |x|_1 + (l2 / 2) |x|_2^2 for a row i drawn with replacement",
  options = options(),
  returns = "a problem whose points are x, then any intercept. Its `solution` is the fit on all rows, from which the "
    .. "excess is measured; `baseline` is the excess with x = 0, and `features` names the coordinates",
  example = 'print(em.problems.dataset{data = em.data "wine", target = "alcohol", l2 = 0.1, standardize = true})',
  run = function(o)
    local features = read_data(o)
    local domain = o.domain
    local is_general = domain and domain.kind ~= "ball"
    o.domain = not is_general and domain or nil
    erm.read(o)
    o.domain = domain
    if domain and (domain.d or o.X.cols) ~= o.X.cols then
      errors.fail("domain has dimension %d, but there are %d features", domain.d, o.X.cols)
    end
    if o.loss == "logistic" and o.l1 + o.l2 == 0 and not o.domain then
      errors.fail "small samples are separable, where the logistic loss has no minimiser; give l2, such as 0.01"
    elseif o.metric == "error" and not o.classes then
      errors.fail("metric 'error' is for classifiers, and the %s loss is not one", o.loss)
    end
    local constants, hints = knowledge(o)
    local d = o.X.cols + (o.intercept and 1 or 0)
    local self = problem.new {
      name = ("%s on %d rows"):format(problem.call_text("dataset", SHOWN, o), o.X.rows),
      d = d,
      domain = domain_of(o, d),
      features = features,
      constants = constants,
      hints = hints,
      native = { family = "dataset", dataset = o },
    }
    self.start = self.domain:project(schema.em.zeros(d))
    o.general_set = is_general
    self.solution = is_general and fit_on_set(self, o) or fit_all(o, o.X)
    o.triangle = triangle_of(o)
    self.optimum = core.excess(self.native, self.solution)
    o.reference = self.optimum
    if not constants.R and self.solution:norm() > 0 then
      constants.R = self.solution:norm()
      hints.reach = schema.em.ball { radius = constants.R }
    end
    local constant = schema.em.zeros(d)
    if o.intercept then
      constant[d] = fit_all(o, schema.em.zeros(o.X.rows, 1))[2]
    end
    self.baseline = self:excess(constant)
    return self
  end,
}
