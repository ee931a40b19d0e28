-- em.saddle.problem: a stochastic saddle made of the user's own Lua functions.
local schema = require "ermine.schema"
local sets = require "ermine.sets"
local shared = require "ermine.saddle.shared"
local types = require "ermine.types"
local user = require "ermine.problems.user"

schema.define {
  name = "em.saddle.problem",
  summary = "A stochastic saddle of your own, traced like em.problem. Its point is x and then y, and its excess is "
    .. "the duality gap of the risk.",
  formula = "min over x, max over y of F(x, y) = E loss(x, y, sample(rng))",
  options = {
    shared.fields.x_domain,
    shared.fields.y_domain,
    shared.fields.d,
    { "sample", types.callback, "function(rng) that returns one draw: numbers or arrays" },
    { "loss", types.callback, "function(x, y, ...) of two vectors and the values of a draw" },
    { "risk", types.callback, "function(x, y), the mean loss; without it a large sample scores", optional = true },
    { "gradient", types.callback, "function(x, y, ...) giving the gradients in x and in y; derived if absent",
      optional = true },
    { "solution", types.vector, "a saddle point of the risk, x and then y", optional = true },
    { "start", types.vector, "where methods begin; by default the pair nearest to 0", optional = true },
    { "constants", types.table, "as for em.problem, of the pair and its gap", optional = true },
    { "name", types.string, "for titles", optional = true },
  },
  returns = "a problem",
  example = [[
local noisy = em.saddle.problem{d = 2, x_domain = em.ball(), y_domain = em.ball(),
  sample = function(rng) return rng:normal(2) end,
  loss = function(x, y, xi) return x:dot(x) + (x - xi):dot(y) - y:dot(y) end,
  risk = function(x, y) return x:dot(x) + x:dot(y) - y:dot(y) end}
print(em.run{problem = noisy, method = em.offline.erm(), n = 100})]],
  run = function(o)
    o.domain, o.d, o.gradient = shared.domain(o), nil, shared.joined(o.gradient)
    o.p = o.x_domain.p == o.y_domain.p and o.x_domain.p or nil
    o.sides = {}
    for k, name in ipairs { "x", "y" } do
      local d, set = o.domain.sizes[k], o.domain.parts[k]
      o.sides[name] = { d = d, domain = set, constants = { R = sets.radius(set, d) } }
    end
    return user.new(o)
  end,
}
