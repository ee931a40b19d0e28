-- What a method written in Lua sees of a problem.
local core = require "ermine.core"
local errors = require "ermine.errors"
local path = require "ermine.runner.path"
local schema = require "ermine.schema"
local types = require "ermine.types"

---@class em.Oracle
---@field d integer
---@field domain em.Set
---@field start em.Array
---@field constants table<string, number>
---@field rng userdata for the method's own random choices
---@field calls integer the draws made so far
---@field budget number
---@field task integer the one that may draw from it
---@field handle any a userdata, which frees its memory when closed
---@field [string] any its methods
local Oracle = schema.class("oracle", "Draws and gradients of a problem. It has `d`, `domain`, `start`, `constants`, "
  .. "`rng` (for the method's own choices) and `calls` (the draws made so far).")

local oracle = {}

function Oracle:__tostring()
  return ("oracle: d = %d, %d draws made"):format(self.d, self.calls)
end

---An oracle on the very draws that the built-in methods get in that trial.
---@param problem em.Problem
---@param seed integer
---@param trial integer
---@param budget number the most draws it will give
---@return em.Oracle
function oracle.new(problem, seed, trial, budget)
  local constants = {}
  for name, value in pairs(problem.constants) do
    constants[name] = value
  end
  return setmetatable({
    d = problem.d,
    domain = problem.domain,
    start = problem.start:copy(),
    constants = constants,
    rng = core.rng(seed, -trial),
    calls = 0,
    budget = budget,
    task = path.task(),
    handle = core.oracle(problem.native, seed, trial),
  }, Oracle)
end

---@param self em.Oracle
---@param count integer
local function spend(self, count)
  if self.task ~= path.task() then
    errors.fail "this oracle was made outside the trial that draws from it; make one inside, by problem:oracle(rng)"
  elseif self.calls + count > self.budget then
    errors.fail("the method may draw at most n = %d samples, and asked for %d", self.budget, self.calls + count)
  end
  self.calls = self.calls + count
end

-- A diverging method may pass NaN; that is a failed trial, not an error.
local POINT = { "x", types.array_of("vector", { nan = true }), "a point" }
local DRAW = { "xi", types.vector, "a draw, from :draw()" }
local EXAMPLE = "local oracle = em.problems.regression{d = 2}:oracle()\n"

schema.define {
  name = "oracle:gradient",
  self = Oracle,
  summary = "The mean gradient of the loss over fresh draws.",
  args = { POINT, { "batch", types.count, "how many draws", default = 1 } },
  returns = "a vector",
  example = EXAMPLE .. "print(oracle:gradient(oracle.start, 10))",
  run = function(self, x, batch)
    spend(self, batch)
    return core.oracle_gradient(self.handle, x, batch)
  end,
}

schema.define {
  name = "oracle:draw",
  self = Oracle,
  summary = "The next draw.",
  returns = "xi",
  example = EXAMPLE .. "print(oracle:draw())",
  run = function(self)
    spend(self, 1)
    return core.oracle_draw(self.handle)
  end,
}

schema.define {
  name = "oracle:loss_at",
  self = Oracle,
  summary = "The loss on a given draw.",
  args = { POINT, DRAW },
  returns = "number",
  example = EXAMPLE .. "print(oracle:loss_at(oracle.start, oracle:draw()))",
  run = function(self, x, xi) return core.oracle_loss_at(self.handle, x, xi) end,
}

schema.define {
  name = "oracle:gradient_at",
  self = Oracle,
  summary = "The gradient of the loss on a given draw.",
  args = { POINT, DRAW },
  returns = "a vector",
  example = EXAMPLE .. "print(oracle:gradient_at(oracle.start, oracle:draw()))",
  run = function(self, x, xi) return core.oracle_gradient_at(self.handle, x, xi) end,
}

return oracle
