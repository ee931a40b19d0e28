-- What the checks share: their options, the search, and the result with its verdict.
local core = require "ermine.core"
local errors = require "ermine.errors"
local oracle = require "ermine.problems.oracle"
local problems = require "ermine.problems.problem"
local runner = require "ermine.runner"
local schema = require "ermine.schema"
local sets = require "ermine.sets"
local types = require "ermine.types"

local Check = schema.class("check", "The result of a check: the `constant` found (for growth, `gamma` and `mu`), the "
  .. "`witness` that gives it, whether a claim `holds`, the `verdict` in words, `notes`, and the `seed`.")

local check = { class = Check }

function Check:__tostring()
  return table.concat({ self.title, self.finding, self.verdict, table.unpack(self.notes) }, "\n  ")
end

---How far an infinite side of the domain is searched.
local REACH = 10

---@type table<string, em.Field>
check.fields = {
  problem = { "problem", problems.type, "the problem" },
  p = { "p", types.exponent, "distances are in the p-norm; by default the domain's, or 2", optional = true },
  domain = { "domain", sets.type, "where to search; by default the problem's domain", optional = true },
  starts = { "starts", types.integer_in(1, 1000), "how many of the best probes are optimised", default = 8 },
  seed = schema.SEED,
}

---@param ... string the choices, the default first
---@return em.Field
function check.of_field(...)
  return { "of", types.one_of(...), "the risk F, the loss f on single draws, or a sample's mean loss", default = ... }
end

---@param default integer
---@param least integer?
---@return em.Field
function check.draws_field(default, least)
  return { "draws", types.integer_in(least or 1, 100000000), "how many draws are examined", default = default }
end

---The set with each infinite end cut to REACH from `centre`.
---@param set em.Set
---@param centre em.Array
---@return em.Set
local function bounded(set, centre)
  local em = schema.em
  if sets.radius(set, #centre) < math.huge then
    return set
  elseif set.kind == "box" then
    local function cut(ends, reach)
      ends = em.zeros(#centre) + ends
      return em.where(em.isfinite(ends), ends, centre + reach)
    end
    return em.box { lower = cut(set.lower, -REACH), upper = cut(set.upper, REACH) }
  end
  local parts, first = { sizes = set.sizes }, 1
  for k, part in ipairs(set.parts) do
    parts[k], first = bounded(part, centre:slice(first, first + set.sizes[k] - 1)), first + set.sizes[k]
  end
  return em.product(parts)
end

---Fills in what the options leave to the problem: `p`, `seed`, `draw_seed` and `notes`.
---@param o table
function check.begin(o)
  if o.problem.sides then
    errors.fail 'a saddle has one check, em.check.growth, with side = "x" or "y", or with neither for its gap'
  end
  o.problem = problems.current(o.problem)
  o.p, o.seed, o.notes = o.p or o.problem.domain.p or 2.0, runner.seed(o.seed), {}
  o.draw_seed = core.rng_split(core.rng(o.seed))
  if o.domain and (o.domain.d or o.problem.d) ~= o.problem.d then
    errors.fail("domain has dimension %d, but the problem has d = %d", o.domain.d, o.problem.d)
  end
end

---The first draws of `problem:oracle(em.rng(seed))` are those examined. This is number `index`.
---@param o table
---@param index integer
---@return em.Array
function check.draw(o, index)
  local source = oracle.new(o.problem, o.draw_seed, 1, math.huge)
  if index > 1 then
    source:gradient(o.problem.start, index - 1)
  end
  return source:draw()
end

---Runs one search; `request` is as src/bind/check.c reads it, and the options fill in the rest.
---@param o table
---@param request table
---@return table found without `x` if no point gives the ratio a meaning
function check.search(o, request)
  local domain = o.domain or o.problem.domain
  if not o.region then
    o.anchor = o.anchor or domain:project(o.problem.solution or o.problem.start)
    o.region = bounded(domain, o.anchor)
    if o.region ~= domain then
      table.insert(o.notes, ("The domain is unbounded, so the search stayed within %g of %s in each such "
        .. "coordinate; `domain` changes that."):format(REACH, o.problem.solution and "the solution" or "the start"))
    end
  end
  o.round = (o.round or 0) + 1
  local defaults = { probes = o.of == "loss" and math.max(o.draws, 480) or 480,
    measure_cancellation = o.round == 1 and (request.ratio == "growth" or request.ratio == "pl"),
    offset = math.max(o.of == "risk" and math.abs(o.problem.optimum or 0) or 0, o.cancelled or 0) }
  local found = core.search_ratio(o.problem.native, setmetatable(request, {
    __index = function(_, key) return defaults[key] or o[key] end,
  }))
  o.cancelled = o.cancelled or found.cancelled
  if found.skipped > 0 and not found.x then
    errors.fail("the %s or its gradient is not finite at any of the points tried", o.of == "risk" and "risk" or "loss")
  elseif found.skipped > 0 and not o.skipped then
    o.skipped = true
    table.insert(o.notes, ("%d probes were skipped, since the function or its gradient is not finite there.")
      :format(found.skipped))
  end
  return found
end

---@param problem em.Problem
---@return boolean
function check.has_risk(problem)
  return not problem.hints.estimated_risk
end

---Without a formula for the risk, the sample's mean loss stands in for it.
---@param o table
function check.find_risk(o)
  if o.of == "risk" and not check.has_risk(o.problem) then
    o.of = "sample"
    table.insert(o.notes, "The risk has no formula, so a sample's mean loss stands in for it; `draws` sets its size.")
  end
end

---The minimiser of the sample's mean loss.
---@param o table
---@return em.Array
function check.sample_solution(o)
  return schema.em.run { problem = o.problem, method = schema.em.offline.erm(), n = o.draws, seed = o.draw_seed }.x
end

---The claim, which may come as `constant` or under its usual letter.
---@param o table
---@param letter string
---@return number?
function check.claim(o, letter)
  if o.constant and o[letter] then
    errors.fail("constant and %s are the same claim; give one", letter)
  end
  return o.constant or o[letter]
end

---@param o table
---@param property string
---@param result table with `finding`, and `holds` if there is a claim
---@param claim string?
---@return table
function check.finish(o, property, result, claim)
  local subject = o.of == "risk" and "the risk F"
    or (o.of == "loss" and "the loss f, on %d draws," or "the mean loss of %d draws"):format(o.draws)
  result.title = ("%s of %s in the %s-norm, for %s"):format(property, subject,
    o.p == math.huge and "max" or ("%g"):format(o.p), o.problem.name)
  result.verdict = not claim and "A search cannot prove it: the true constant may be worse."
    or result.holds and ("%s: no violation found, which is not a proof."):format(claim)
    or ("%s: violated, as the witness shows."):format(claim)
  result.of, result.p, result.seed, result.notes = o.of, o.p, o.seed, o.notes
  return setmetatable(result, Check)
end

return check
