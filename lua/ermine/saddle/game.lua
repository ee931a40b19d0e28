-- Matrix games and other bilinear saddles.
local core = require "ermine.core"
local errors = require "ermine.errors"
local runner = require "ermine.runner"
local schema = require "ermine.schema"
local sets = require "ermine.sets"
local shared = require "ermine.saddle.shared"
local solver = require "ermine.solver"
local sparse = require "ermine.sparse"
local types = require "ermine.types"

local NEEDS_ROUND_SETS = { variance_reduced = true, coordinate = true }
local IS_RANDOM = { sampling = true, variance_reduced = true, coordinate = true }

---Checks one player's set and linear term against the matrix, and returns the set.
---@param o table
---@param domain string the option that holds the set
---@param term string the option that holds the linear term
---@param d integer
---@param unit string
---@return em.Set
local function player(o, domain, term, d, unit)
  local set, source = o[domain] or schema.em.simplex(), ("A has %d %s"):format(d, unit)
  shared.check_domain(domain, set, d, source)
  if o[term] and #o[term] ~= d then
    errors.fail("%s has %d entries, but %s", term, #o[term], source)
  elseif NEEDS_ROUND_SETS[o.method] and set.kind ~= "simplex" and set.p ~= 2 then
    errors.fail("method '%s' needs simplices or balls with p = 2; %s is %s", o.method, domain, set)
  end
  return set
end

schema.define {
  name = "em.game.solve",
  summary = "A zero-sum game in which the row player x pays the column player y, solved with a proof.",
  formula = "min over x, max over y of  x'Ay + b'x + c'y",
  options = solver.options({
    { "A", sparse.matrix, "what row i pays to column j" },
    { "b", types.vector, "a linear term for x", optional = true },
    { "c", types.vector, "a linear term for y", optional = true },
    { "x_domain", sets.type, "any bounded set; the simplex if absent", optional = true },
    { "y_domain", sets.type, "any bounded set; the simplex if absent", optional = true },
    { "adaptive", types.boolean, "mirror_prox searches for its step, in place of taking 1/L", default = false },
    schema.SEED,
  }, {
    methods = { "mirror_descent", "mirror_prox", "sampling", "variance_reduced", "coordinate" },
    scale = "the range of the payoff",
    default_tol = shared.default_tol,
  }),
  returns = "a saddle point: value, gap, x, y",
  example = "print(em.game.solve{A = {{3, -1}, {-2, 4}}})",
  run = function(o)
    local x_domain = player(o, "x_domain", "b", o.A.rows, "rows")
    local y_domain = player(o, "y_domain", "c", o.A.cols, "columns")
    if o.adaptive and o.method ~= "mirror_prox" then
      errors.fail("adaptive is an option of method 'mirror_prox', not of '%s'", o.method)
    end
    shared.choose_tol(o)
    o.seed = IS_RANDOM[o.method] and runner.seed(o.seed) or nil
    return solver.result(shared.class, core.game_solve(o, x_domain, y_domain))
  end,
}
