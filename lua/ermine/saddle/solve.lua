-- em.saddle: a user's convex-concave function, and a maximum of convex functions.
local core = require "ermine.core"
local errors = require "ermine.errors"
local schema = require "ermine.schema"
local sets = require "ermine.sets"
local shared = require "ermine.saddle.shared"
local solver = require "ermine.solver"
local trace = require "ermine.trace"
local types = require "ermine.types"

local em = schema.em

local ABOUT = {
  methods = { "mirror_descent", "mirror_prox" },
  scale = "the range of f over a few points of the domain or, for auto, max(1, |value|) if that is less",
  default_tol = shared.default_tol,
}

---Whether the function itself gives what its tape does at the answer, which is where it matters.
---@param model em.Model
---@param result table
---@return boolean
local function tape_holds(model, result)
  local answer = em.vstack { em.concat { result.x, result.y } }
  local plain = core.evaluate_model(setmetatable({ tape = false }, { __index = model }), answer)[1]
  return math.abs(plain - core.evaluate_model(model, answer)[1]) <= result.gap + 1e-9 * math.abs(plain)
end

---@param o table
---@param domain em.Set
---@param request table the function, as `trace.model` takes it
---@param linear_in_y boolean?
---@return em.Solution
local function solve(o, domain, request, linear_in_y)
  shared.choose_tol(o)
  request.name, request.sizes, request.domain = "f", domain.sizes, domain
  request.start = domain:project(em.zeros(domain.d))
  request.probes = not request.gradient and core.LANES or nil
  local model = trace.model(request)
  local result = core.saddle_solve(o, model, domain, linear_in_y)
  if model.tape and not tape_holds(model, result) then
    model.tape = nil
    model.note = trace.slow_note("f", request.origin or request.run, "gives other results than its tape")
    result = core.saddle_solve(o, model, domain, linear_in_y)
  end
  result.notes = { model.note }
  return solver.result(shared.class, result)
end

schema.define {
  name = "em.saddle.solve",
  summary = "A saddle point of a function that is convex in x and concave in y, with a true duality gap.",
  formula = "min over x, max over y of f(x, y)",
  options = solver.options({
    { "f", types.callback, "function(x, y) of two vectors, giving a number" },
    shared.fields.x_domain,
    shared.fields.y_domain,
    shared.fields.d,
    { "gradient", types.callback, "function(x, y) giving the gradients in x and in y; derived if absent",
      optional = true },
  }, ABOUT),
  returns = "a saddle point: value, gap, x, y",
  example = "print(em.saddle.solve{d = 2, x_domain = em.ball(), y_domain = em.simplex(),\n"
    .. "  f = function(x, y) return x:dot(x) + x:dot(y) - 0.1 * y[1] ^ 2 end})",
  run = function(o)
    return solve(o, shared.domain(o), { run = o.f, gradient = shared.joined(o.gradient) })
  end,
}

---The weighted sum of the functions, and how many they are.
---@param f function|function[]
---@param x em.Array a point of the domain
---@return fun(x: em.Array, y: em.Array): number
---@return integer
local function weighted_sum(f, x)
  local function add_up(values, y)
    local sum = 0
    for i, value in ipairs(values) do
      sum = sum + y[i] * value
    end
    return sum
  end
  local function all(point)
    if type(f) == "function" then
      return f(point)
    end
    local values = {}
    for i, one in ipairs(f) do
      values[i] = one(point) or errors.fail("f[%d] must return a number; got nothing", i)
    end
    return values
  end
  local values = all(x)
  local vector, why = types.array_of("vector", { nan = true }).convert(values)
  if not vector then
    errors.fail("f must give a number for each function; %s", why or ("got " .. errors.describe(values)))
  end
  return function(point, y)
    local at_point = all(point)
    return type(at_point) == "table" and add_up(at_point, y) or y:dot(at_point)
  end, #vector
end

schema.define {
  name = "em.saddle.minimize_max",
  summary = "The least maximum of convex functions. y holds their weights at the optimum, and proves the lower bound.",
  formula = "min over x of max_i f_i(x) = min over x, max over y in the simplex of sum y_i f_i(x)",
  options = solver.options({
    { "f", types.either(types.callback, types.list_of(types.callback)),
      "function(x) giving the vector of all values, or a list of functions" },
    { "domain", sets.type, "a bounded set" },
    { "d", shared.size_type, "the dimension, unless the set has its own", optional = true },
  }, ABOUT),
  returns = "a saddle point: value, gap, x, y",
  example = "print(em.saddle.minimize_max{d = 1, domain = em.ball{radius = 5},\n"
    .. "  f = {function(x) return (x[1] - 1) ^ 2 end, function(x) return em.exp(x[1]) end}})",
  run = function(o)
    local d = o.d or o.domain.d or errors.fail "d is missing, and domain has no dimension of its own"
    shared.check_domain("domain", o.domain, d, "d is " .. d)
    local run, count = weighted_sum(o.f, o.domain:project(em.zeros(d)))
    local origin = type(o.f) == "function" and o.f or o.f[1]
    local domain = em.product { o.domain, em.simplex(), sizes = { d, count } }
    return solve(o, domain, { run = run, origin = origin }, true)
  end,
}
