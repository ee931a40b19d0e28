-- The functions that act on each entry of numbers and arrays.
local core = require "ermine.core"
local schema = require "ermine.schema"
local types = require "ermine.types"

local operand = types.either(types.number, types.array)

---@param name string
---@param summary string
---@param arguments string[]
---@param example string the arguments of an example
---@param formula string?
local function publish(name, summary, arguments, example, formula)
  local args = {}
  for i, argument in ipairs(arguments) do
    args[i] = { argument, operand, "a number or an array" }
  end
  schema.publish {
    name = "em." .. name,
    summary = summary,
    formula = formula,
    args = args,
    returns = "a number for numbers, else an array",
    example = ("print(em.%s(%s))"):format(name, example),
    run = core.elementwise[name],
  }
end

for _, unary in ipairs {
  { "abs", "The absolute value of each entry." },
  { "sign", "The sign of each entry: -1, 0 or 1." },
  { "floor", "Each entry rounded down." },
  { "ceil", "Each entry rounded up." },
  { "square", "The square of each entry." },
  { "sqrt", "The square root of each entry." },
  { "exp", "The exponential of each entry." },
  { "expm1", "The exponential less one, accurate near 0.", "exp(x) - 1" },
  { "log", "The natural logarithm of each entry." },
  { "log1p", "The logarithm of one more than each entry, accurate near 0.", "log(1 + x)" },
  { "sin", "The sine of each entry, in radians." },
  { "cos", "The cosine of each entry, in radians." },
  { "tanh", "The hyperbolic tangent of each entry." },
  { "sigmoid", "The logistic function of each entry, without overflow.", "1 / (1 + exp(-x))" },
  { "softplus", "A smooth max(x, 0), without overflow.", "log(1 + exp(x))" },
  { "isnan", "1 where an entry is NaN, else 0." },
  { "isfinite", "1 where an entry is neither infinite nor NaN, else 0." },
} do
  publish(unary[1], unary[2], { "x" }, "{0.5, 1, 2}", unary[3])
end

for name, relation in pairs { gt = ">", ge = ">=", lt = "<", le = "<=", eq = "==", ne = "~=" } do
  publish(name, ("1 where x %s y, else 0."):format(relation), { "x", "y" }, "{1, 2, 3}, 2")
end

publish("max", "The larger of x and y, entry by entry. More operands may follow.", { "x", "y" }, "{-1, 2}, 0")
publish("min", "The smaller of x and y, entry by entry. More operands may follow.", { "x", "y" }, "{-1, 2}, 0")
publish("clip", "Each entry held in a range.", { "x", "low", "high" }, "{-2, 0.5, 3}, 0, 1", "min(max(x, low), high)")
publish("where", "x where the condition is true or not 0, else y.", { "condition", "x", "y" }, "{1, 0}, {5, 6}, -1")
