-- The checks whose constant is the extreme of one ratio of gradients.
local check = require "ermine.checks.check"
local errors = require "ermine.errors"
local problems = require "ermine.problems.problem"
local schema = require "ermine.schema"
local types = require "ermine.types"

---@class em.GradientCheck
---@field name string
---@field property string
---@field summary string
---@field formula string
---@field ratio string which of src/stochastic/ratio.h
---@field letter string? the constant's; none if the claim is always that it is at least 0
---@field largest boolean? the constant is an upper bound
---@field of string[] what it can examine, the default first
---@field example string
---@field request (fun(o: table): table)? what its search needs beyond the ratio

---@param spec em.GradientCheck
---@param o table
---@return table
local function run(spec, o)
  local claim = not spec.letter and 0 or check.claim(o, spec.letter)
  local may_be_loss = spec.ratio ~= "pl" and not check.has_risk(o.problem)
  o.of = o.of or may_be_loss and "loss" or spec.of[1]
  check.begin(o)
  check.find_risk(o)
  local request = spec.request and spec.request(o) or {}
  request.ratio = spec.ratio
  local found = check.search(o, request)
  if found.x and found.cancelled > 0 then -- that witness is rounding, which is now known and avoided
    found = check.search(o, request)
  end
  if not found.x then
    errors.fail "the excess is zero, to rounding, at every point tried, so the ratio has no value"
  end
  local slack = found.error + 1e-9 * math.max(math.abs(found.ratio), found.unit)
  local result = {
    constant = spec.ratio == "curvature" and math.abs(found.ratio) <= slack and 0.0 or found.ratio,
    holds = claim and (spec.largest and found.ratio - claim or claim - found.ratio) <= slack,
    witness = { x = found.x, y = found.y, ratio = found.ratio },
    unbounded = found.unbounded,
  }
  result.witness.xi = o.of == "loss" and check.draw(o, found.draw) or nil
  result.finding = ("%s = %.6g is the %s value found of %s."):format(spec.letter or "curvature", result.constant,
    spec.largest and "largest" or "least", spec.formula)
  if found.unbounded then
    table.insert(o.notes, "The ratio kept growing as x and y closed in, as at a kink: no constant seems to hold.")
  end
  return check.finish(o, spec.property, result,
    not spec.letter and "Convexity" or claim and ("%s = %g"):format(spec.letter, claim))
end

---@param spec em.GradientCheck
local function define(spec)
  local shared = check.fields
  local of = check.of_field(table.unpack(spec.of))
  of[3], of.default, of.optional = ("%s; by default the %s%s"):format(of[3], spec.of[1],
    spec.of[2] == "loss" and " if it has a formula, else the loss" or ""), nil, true
  local options = { shared.problem, of, check.draws_field(1000), shared.domain, shared.starts, shared.seed }
  options[#options + 1] = spec.ratio ~= "pl" and shared.p or nil
  if spec.letter then
    table.insert(options, 2, { "constant", types.nonnegative, "a claim to test", optional = true })
    table.insert(options, 3, { spec.letter, types.nonnegative, "the same claim, by its letter", optional = true })
  end
  schema.define {
    name = "em.check." .. spec.name,
    summary = spec.summary,
    formula = ("the %s value of %s, with g the gradient"):format(spec.largest and "largest" or "least", spec.formula),
    options = options,
    returns = "a check; its witness has `x`, `ratio` and, as they apply, `y` and the draw `xi`",
    example = ("print(em.check.%s{problem = em.problems.%s})"):format(spec.name, spec.example),
    run = function(o) return run(spec, o) end,
  }
end

local ANY = { "risk", "loss", "sample" }
local CURVATURE = "<g(y) - g(x), y - x> / |y - x|^2"

define {
  name = "lipschitz",
  property = "Lipschitz continuity",
  summary = "Looks for the steepest point: the Lipschitz constant M.",
  formula = "|g(x)|_q",
  ratio = "lipschitz",
  letter = "M",
  largest = true,
  of = { "loss", "risk", "sample" },
  example = "strong{d = 4}, constant = 1.5",
}

define {
  name = "smoothness",
  property = "Smoothness",
  summary = "Looks for the fastest change of the gradient: the smoothness constant L.",
  formula = "|g(y) - g(x)|_q / |y - x|",
  ratio = "smoothness",
  letter = "L",
  largest = true,
  of = ANY,
  example = "pl_sine{d = 2}, constant = 8",
}

define {
  name = "convexity",
  property = "Convexity",
  summary = "Looks for negative curvature. The result always has `holds`.",
  formula = CURVATURE,
  ratio = "curvature",
  of = ANY,
  example = "pl_sine{d = 2}",
}

define {
  name = "strong_convexity",
  property = "Strong convexity",
  summary = "Looks for the least curvature: the constant mu of strong convexity.",
  formula = CURVATURE,
  ratio = "curvature",
  letter = "mu",
  of = ANY,
  example = 'hidden{d = 4}, of = "loss", constant = 1',
}

define {
  name = "pl",
  property = "The Polyak-Lojasiewicz condition",
  summary = "Looks for a small gradient at a large excess: the Polyak-Lojasiewicz constant mu.",
  formula = "|g(x)|^2 / (2 excess)",
  ratio = "pl",
  letter = "mu",
  of = { "risk", "sample" },
  example = "pl_sine{d = 2}",
  request = function(o)
    o.p = 2.0
    if o.of == "sample" then
      o.anchor = check.sample_solution(o)
      return { from_anchor = true }
    end
    problems.ready(o.problem)
    return {}
  end,
}
