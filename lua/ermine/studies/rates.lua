-- The power-law part of each theorem, N ~ constant * eps^-exponent, from a problem's constants.

---@alias em.Rate fun(problem: em.Problem, few: boolean): number?, number? exponent, and the constant if known

local rates = {}

---@type table<string, em.Rate>
local THEOREMS = {}

---The product of powers {base, power, base, power, ...}; nil if a base is unknown.
---@param ... number?
---@return number?
local function product(...)
  local factors, result = table.pack(...), 1
  for i = 1, factors.n, 2 do
    if not factors[i] then
      return nil
    end
    result = result * factors[i] ^ factors[i + 1]
  end
  return result
end

function THEOREMS.constant(problem)
  local c = problem.constants
  return 2, product(c.M, 2, c.R, 2, problem.d, math.max(0, 1 - 2 / (problem.domain.p or 2)))
end

---No regulariser is strongly convex in a norm with p > 2, except at a cost in d.
function THEOREMS.regularized(problem, few)
  if (problem.domain.p or 2) <= 2 then
    return THEOREMS.constant(problem, few)
  end
end

---With fewer draws than dimensions, a ball with p > 2 costs eps^-p and nothing for the dimension.
function THEOREMS.power(problem, few)
  local p, c = problem.domain.p or 2, problem.constants
  if p <= 2 or not few then
    return THEOREMS.constant(problem, few)
  elseif p < math.huge then
    return p, product(c.M, p, c.R, p)
  end
end

function THEOREMS.strongly_convex(problem)
  local c = problem.constants
  local mu = c.strong_mu or c.pl_mu
  return mu and 1, product(c.M, 2, mu, -1)
end

function THEOREMS.interpolation(problem)
  local c = problem.constants
  return problem.optimum == 0 and c.pl_mu and 0 or nil, nil
end

function THEOREMS.restarts(problem)
  local c = problem.constants
  if c.gamma then
    return 2 * (c.gamma - 1) / c.gamma, product(c.M, 2, c.growth_mu, -2 / c.gamma)
  end
end

function THEOREMS.erm(problem, few)
  local c = problem.constants
  if problem.hints.rule == "interpolation" then
    return THEOREMS.interpolation(problem, few)
  elseif problem.hints.erm_exponent then
    return problem.hints.erm_exponent, nil
  elseif c.gamma then
    return 2 * (c.gamma - 1) / c.gamma, product(c.lambda, 2, c.growth_mu, -2 / c.gamma, problem.d, 1)
  elseif c.strong_mu then
    return THEOREMS.strongly_convex(problem, few)
  elseif problem.hints.linear then
    return THEOREMS.power(problem, few)
  end
  return 2, product(c.M, 2, c.R, 2, problem.d, 1)
end

---What holds without convexity, under the Polyak-Lojasiewicz condition.
local WITHOUT_CONVEXITY = { erm = true, strongly_convex = true }

---@param problem em.Problem
---@param name string?
---@return em.Rate?
local function theorem_for(problem, name)
  local hints = problem.hints
  local excluded = hints.infinite_variance or hints.other_metric or hints.unclaimed
    or hints.nonconvex and not WITHOUT_CONVEXITY[name]
  return not excluded and THEOREMS[name] or nil
end

---The theory for the worst of `problems`, near sample size n.
---@param problems em.Problem[]
---@param method em.Method
---@param n integer
---@param eps number
---@return number? exponent nil if no theorem covers them all
---@return number? bound the order of N, if the constants are known
function rates.at(problems, method, n, eps)
  local widest, exponent = 0, 0
  local bound = 0 ---@type number?
  for _, problem in ipairs(problems) do
    widest = math.max(widest, problem.d)
  end
  for _, problem in ipairs(problems) do
    local theorem = theorem_for(problem, method.guarantee(problem, n))
    if not theorem then
      return nil
    end
    local own, constant = theorem(problem, n <= widest)
    if not own then
      return nil
    end
    exponent = math.max(exponent, own)
    bound = bound and constant and constant > 0 and math.max(bound, constant * eps ^ -own) or nil
  end
  return exponent, bound
end

return rates
