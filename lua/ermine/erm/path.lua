-- em.erm.path: one fit for each weight of the penalty, each started from the last.
local compress = require "ermine.erm.compress"
local core = require "ermine.core"
local errors = require "ermine.errors"
local problem = require "ermine.erm.problem"
local schema = require "ermine.schema"
local solve = require "ermine.erm.solve"
local types = require "ermine.types"

local em = schema.em

local Path = schema.class(
  "regularisation path",
  "A list of linear models. Fields: l1 and l2 (a weight for each fit), x (a row of coefficients for each), "
    .. "intercept, and table (a frame of l1, l2, value, gap, nonzeros and converged, which is 1 or 0)."
)

function Path.__tostring(path)
  return ("regularisation path of %d fits\n%s"):format(#path, path.table)
end

local weights = types.either(types.nonnegative, types.list_of(types.nonnegative))
local fields = problem.fields { "l1", weights, "one weight, or one for each fit; see count", optional = true }
for k, field in ipairs(fields) do
  if field[1] == "l2" then
    fields[k] = { "l2", weights, "one weight, or one for each fit", default = 0 }
  end
end

---From the least l1 that makes x zero, down by equal ratios.
---@param o table
---@return em.Array
local function falling_l1(o)
  local top = core.erm_measure(o, "l1_max", {})
  if top == 0 then
    errors.fail "x = 0 is optimal even with l1 = 0, so there is no path; is y constant?"
  end
  if not o.start and o.method == "auto" then -- at the top itself, a kinked loss has other solutions than zero
    o.l1 = 2 * top
    o.start = solve.run(o)
  end
  return em.geomspace(top, top * (o.ratio or o.X.rows > o.X.cols and 1e-3 or 1e-2), o.count or 50)
end

---@return (number[]|em.Array) l1, (number[]|em.Array) l2 of one length
local function schedule(o)
  local l1, l2 = o.l1, o.l2
  o.l1, o.l2 = nil, type(l2) == "number" and l2 or nil
  if not l1 and type(l2) == "number" then
    l1 = falling_l1(o)
  elseif o.count or o.ratio then
    errors.fail "count and ratio choose the values of l1; leave them out when you give l1, or a list in l2"
  end
  l1 = l1 or 0
  local count = type(l1) ~= "number" and #l1 or type(l2) ~= "number" and #l2 or 1
  if type(l2) ~= "number" and #l2 ~= count then
    errors.fail("l1 has %d entries, but l2 has %d", count, #l2)
  end
  return em.zeros(count) + l1, em.zeros(count) + l2
end

local function run(o)
  local small, lift = compress(problem.read(o))
  o = small or o
  local l1, l2 = schedule(o)
  local path = { l1 = l1, l2 = l2, x = em.zeros(#l1, o.X.cols), intercept = em.zeros(#l1) }
  local columns = { l1 = l1, l2 = l2, value = {}, gap = {}, nonzeros = {}, converged = {} }
  for k = 1, #l1 do
    o.l1, o.l2 = l1[k], l2[k]
    o.start = solve.run(o)
    local fit = lift and lift(o.start) or o.start
    path[k], path.x[k], path.intercept[k] = fit, fit.x, fit.intercept
    columns.value[k], columns.gap[k], columns.nonzeros[k] = fit.value, fit.gap, #fit.x:find()
    columns.converged[k] = fit.converged and 1 or 0
  end
  path.table = em.frame(columns, { "l1", "l2", "value", "gap", "nonzeros", "converged" })
  return setmetatable(path, Path)
end

schema.define {
  name = "em.erm.path",
  summary = "Fits a linear model for each of many penalties. By default l1 falls from where x leaves zero.",
  formula = "minimise " .. problem.FORMULA,
  options = schema.join(fields, {
    { "count", types.integer_in(2, 1 << 20), "how many values of l1 to choose; 50 by default", optional = true },
    { "ratio", types.probability, "the last l1 over the first; 1e-3, or 1e-2 unless X is tall", optional = true },
  }, solve.fields),
  returns = "a list of linear models, with l1, l2, x, intercept and table",
  example = problem.EXAMPLE .. 'print(em.erm.path { X = X, y = y, loss = "logistic", intercept = true, count = 5 })',
  run = run,
}
