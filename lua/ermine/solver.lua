-- The options, result fields and printing that every solver shares; src/bind/solver.h is the C half.
local schema = require "ermine.schema"
local types = require "ermine.types"

---@class em.Solution
---@field value number
---@field gap number a true upper bound on the distance of `value` from the optimum
---@field converged boolean
---@field iterations integer
---@field passes number sweeps over the data
---@field method string the method that ran
---@field history table? a frame of iteration, passes, seconds, value and gap

local solver = {}

solver.DEFAULT_TOL = 1e-8

---A solver's own option fields, followed by the shared ones.
---`scale` completes "stop at gap <= tol times ...". With `default_tol`, a text that says what the
---default is, `tol` may stay nil and the solver must set it.
---@param own em.Field[]
---@param about { methods: string[], scale: string, default_tol: string? } methods besides "auto"
---@return em.Field[]
function solver.options(own, about)
  local tol = { "tol", types.positive, "stop at gap <= tol times " .. about.scale }
  if about.default_tol then
    tol[3], tol.optional = ("%s; %s"):format(tol[3], about.default_tol), true
  else
    tol.default = solver.DEFAULT_TOL
  end
  local shared = {
    { "method", types.one_of("auto", table.unpack(about.methods)), "auto is the fastest", default = "auto" },
    tol,
    { "max_iterations", types.count, "a budget; with one, the result may have converged = false", optional = true },
    { "max_passes", types.positive, "a budget of sweeps over the data", optional = true },
    { "max_seconds", types.positive, "a budget of wall time", optional = true },
    { "history", types.boolean, "keep a frame of iteration, passes, seconds, value and gap", default = false },
  }
  return schema.join(own, shared)
end

local SHOWN = 6

---The first entries of a vector, for a row of a printed result.
---@param x em.Array
---@return string
function solver.entries(x)
  local shown = {}
  for i = 1, math.min(#x, SHOWN) do
    shown[i] = ("%.6g"):format(x[i] + 0.0)
  end
  return table.concat(shown, ", ") .. (#x > SHOWN and (", ... (%d of %d are nonzero)"):format(#x:find(), #x) or "")
end

---The class of a solver's results. They print the shared fields, then the `{label, text}` rows of `details`.
---@param name string such as "game solution"
---@param fields string describes the fields besides the shared ones
---@param details fun(result: table): string[][]
---@return table
function solver.class(name, fields, details)
  local class = schema.class(
    name,
    "A certified answer: the optimum is within gap of value. Fields: value, gap, converged, iterations, passes, "
      .. ("method, history (if asked for), %s."):format(fields)
  )
  function class.__tostring(result)
    local outcome = result.converged and "converged" or "NOT converged"
    local gap = result.gap < math.huge and ("%.2g"):format(result.gap) or "inf (not certified)"
    local rows = { { "value", ("%.10g"):format(result.value) }, { "gap", gap }, table.unpack(details(result)) }
    local plural = result.iterations == 1 and "" or "s"
    local lines = {
      ("%s: %s after %d iteration%s of %s"):format(name, outcome, result.iterations, plural, result.method),
    }
    for _, row in ipairs(rows) do
      lines[#lines + 1] = ("  %-10s %s"):format(row[1], row[2])
    end
    return table.concat(lines, "\n")
  end
  return class
end

---Turns the table of `em_lua_push_result` into an object of a class from `solver.class`.
---@param class table
---@param result table
---@return em.Solution
function solver.result(class, result)
  if result.history then
    result.history = schema.em.frame(result.history, { "iteration", "passes", "seconds", "value", "gap" })
  end
  return setmetatable(result, class)
end

return solver
