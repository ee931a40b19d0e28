-- The checks on the law of the noise. Their constants are Monte Carlo figures, with intervals.
local check = require "ermine.checks.check"
local core = require "ermine.core"
local errors = require "ermine.errors"
local problems = require "ermine.problems.problem"
local schema = require "ermine.schema"
local types = require "ermine.types"

local em, shared = schema.em, check.fields

---@class em.Statistic
---@field estimate number
---@field low number
---@field high number
---@field [string] any

---A normal variable passes this in size with probability at most `risk`.
---@param risk number
---@return number
local function z_score(risk)
  return math.sqrt(2 * math.log(1 / risk))
end

---@param values em.Array
---@return number
local function standard_error(values)
  return values:std() / math.sqrt(#values)
end

---@param o table
---@param x em.Array
---@param y em.Array?
---@return em.Array
local function sample(o, x, y)
  local values = core.sample_noise(o.problem.native, o.draw_seed, o.draws, x, y)
  local index = core.first_nonfinite(values)
  return index and errors.fail("the %s is not finite on draw %d", y and "loss" or "gradient", index) or values
end

---@param sizes em.Array the gradient's norm on each draw
---@param risk number
---@return em.Statistic
local function bernstein_constant(sizes, risk)
  local scale, best = sizes:max(), { estimate = 0.0, low = 0.0, high = 0.0, k = 3 }
  if scale == 0 then
    return best
  end
  local unit, z, factorial = sizes / scale, z_score(risk / 6), 2
  local squares = unit * unit
  local powers = squares
  for k = 3, 8 do
    powers, factorial = powers * unit, factorial * k
    local estimate = scale * (powers:mean() / (factorial * squares:mean())) ^ (1 / (k - 2))
    local margin = math.exp(z * standard_error(powers / powers:mean() - squares / squares:mean()) / (k - 2))
    best.k = estimate > best.estimate and k or best.k
    best.estimate = math.max(best.estimate, estimate)
    best.low, best.high = math.max(best.low, estimate / margin), math.max(best.high, estimate * margin)
  end
  return best
end

---Equal values become exact zeros.
---@param values em.Array
---@return em.Array
local function centred(values)
  local shifted = values - values[1]
  return shifted - shifted:mean()
end

---lambda by the variance, by the moment generating function and by the largest draw: whichever
---has the highest lower limit.
---@param w em.Array
---@param risk number
---@return em.Statistic
local function subgaussian_constant(w, risk)
  w = centred(w)
  local sd, n, z = w:std(), #w, z_score(risk / 36)
  local best = { estimate = 0.0, low = 0.0, high = 0.0, by = "variance" }
  if sd == 0 then
    return best
  end
  local function offer(square, margin, by, t)
    local low = sd * math.sqrt(math.max(square - margin, 0))
    if low >= best.low then
      best = { estimate = sd * math.sqrt(square), low = low, high = sd * math.sqrt(square + margin), by = by, t = t }
    end
  end
  local unit = w / sd
  offer(1, z * standard_error(unit * unit), "variance")
  for _, sign in ipairs { 1, -1 } do
    for j = -8, 8 do
      local t = sign * 2 ^ (j / 2)
      local exponents = t * unit
      local top = exponents:max()
      local terms = em.exp(exponents - top)
      if terms:sum() ^ 2 < 30 * terms:dot(terms) then
        break -- a few draws carry the mean
      end
      local margin = z * standard_error(terms / terms:mean() - exponents)
      offer(2 * (top + math.log(terms:mean())) / t ^ 2, 2 * margin / t ^ 2, "moment generating function", t / sd)
    end
  end
  local by_largest = em.abs(w):max() / z_score(risk / (4 * n))
  if by_largest > best.low then
    local estimate = math.max(best.estimate, by_largest)
    best = { estimate = estimate, low = by_largest, high = math.huge, by = "largest draw" }
  end
  return best
end

---The median estimate of nine samples that are a hundredth of the size.
---@param statistic fun(values: em.Array, risk: number): em.Statistic
---@param values em.Array
---@return number
local function on_fewer(statistic, values)
  local estimates, size = {}, #values // 100
  for k = 1, 9 do
    estimates[k] = statistic(values:slice((k - 1) * size + 1, k * size), 0.05).estimate
  end
  return em.array(estimates):median()
end

---@param o table
---@param property string
---@param letter string
---@param found em.Statistic
---@param smaller number the estimate from a hundredth of the draws
---@param witness table
---@return table
local function finish(o, property, letter, found, smaller, witness)
  local claim = check.claim(o, letter)
  local result = {
    constant = found.estimate,
    low = found.low,
    high = found.high,
    smaller_sample = smaller,
    heavy_tail = not o.problem.hints.rows and found.low > 1.25 * smaller,
    holds = claim and claim >= found.low * (1 - 1e-9),
    witness = witness,
  }
  result.finding = ("%s = %.4g, %g%% interval [%.4g, %.4g]; %d draws typically give %.4g."):format(letter,
    found.estimate, 100 * o.confidence, found.low, found.high, o.draws // 100, smaller)
  if result.heavy_tail then
    table.insert(o.notes, "The constant grows with the sample, a sign of a heavy tail: there may be no finite one.")
  end
  o.of = "loss"
  return check.finish(o, property, result, claim and ("%s = %g"):format(letter, claim))
end

---@param letter string
---@param ... em.Field
---@return em.Field[]
local function options(letter, ...)
  return {
    shared.problem,
    { "constant", types.nonnegative, "a claim, which is refuted if it lies below the interval", optional = true },
    { letter, types.nonnegative, "the same claim, by its letter", optional = true },
    check.draws_field(100000, 1000),
    schema.CONFIDENCE,
    shared.seed,
    ...,
  }
end

schema.define {
  name = "em.check.bernstein",
  summary = "Estimates Bernstein's constant B of the gradient's noise at the solution.",
  formula = "the largest (m_k / (k! m_2))^(1 / (k - 2)) for k = 3..8, with m_k = E |grad f(x*, xi)|_2^k",
  options = options("B", { "solution", types.vector, "x*; by default the problem's", optional = true }),
  returns = "a check with `low`, `high` and `heavy_tail`; its witness has `x`, `k` and the largest draw `xi`, "
    .. "with its `index` and `size`",
  example = "print(em.check.bernstein{problem = em.problems.pl_sine{d = 1}, draws = 10000})",
  run = function(o)
    o.p = 2.0
    check.begin(o)
    local x = o.solution or o.problem.solution
      or errors.fail "the problem has no `solution`, at which the noise is measured; give it one, here or there"
    local sizes, risk = sample(o, problems.check_point(o.problem, x, "solution")), 1 - o.confidence
    local found, index = bernstein_constant(sizes, risk), sizes:argmax()
    return finish(o, "Bernstein's condition", "B", found, on_fewer(bernstein_constant, sizes),
      { x = x:copy(), k = found.k, xi = check.draw(o, index), index = index, size = sizes[index] })
  end,
}

schema.define {
  name = "em.check.subgaussian",
  summary = "Looks for the pair of points whose losses differ most from draw to draw, and estimates lambda there.",
  formula = "E exp(t w) <= exp(t^2 lambda^2 / 2), with w = (f(y) - f(x) - F(y) + F(x)) / |y - x|",
  options = options("lambda", shared.p, shared.domain),
  returns = "a check with `low`, `high` and `heavy_tail`; its witness has `x`, `y`, the statistic it went `by`, "
    .. "any `t`, and the largest draw `xi`, with its `index` and `w`",
  example = "print(em.check.subgaussian{problem = em.problems.growth{d = 2, df = 3}, constant = 2, draws = 10000})",
  run = function(o)
    check.begin(o)
    local risk, found, w, pair = (1 - o.confidence) / 2, { low = -1 }, em.zeros(1), {}
    -- The widest pair, then the one with the longest tail. Other draws choose them than judge them.
    for _, power in ipairs { 2, 8 } do
      local points = check.search(o, { ratio = "spread", of = "sample", power = power, draw_seed = ~o.draw_seed,
        draws = math.min(o.draws // 8, 4096, math.max(256, (1 << 20) // o.problem.d)), probes = 48, starts = 1 })
      local scaled = sample(o, points.x, points.y) / points.distance
      local own = subgaussian_constant(scaled, risk)
      if own.low > found.low then
        found, w, pair = own, centred(scaled), points
      end
    end
    local index = em.abs(w):argmax()
    return finish(o, "Sub-Gaussian noise", "lambda", found, on_fewer(subgaussian_constant, w),
      { x = pair.x, y = pair.y, by = found.by, t = found.t, xi = check.draw(o, index), index = index, w = w[index] })
  end,
}
