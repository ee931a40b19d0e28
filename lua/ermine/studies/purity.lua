-- Workers each hold a copy of the script's variables, so a trial that changes one gives results that
-- depend on --jobs. Running the first trial twice exposes that.
local core = require "ermine.core"
local errors = require "ermine.errors"

local purity = {}

---Raises unless two runs of one trial gave the same value.
---@param what string
---@param first any
---@param second any
---@param advice string?
function purity.require_same(what, first, second, advice)
  if first ~= second and (first == first or second == second) then
    errors.fail("the first trial was run twice, and %s was %s, then %s. A trial must be pure: trials run in any "
      .. "order and in separate processes, so none may depend on a variable that another changes%s",
      what, errors.describe(first), errors.describe(second), advice or "")
  end
end

---Replays trial 1 of each method that runs Lua code.
---@param problem em.Problem
---@param learners em.Learner[]
---@param seed integer
---@param block em.Array what core.trials gave for all the learners, from trial 1 on
function purity.check_learners(problem, learners, seed, block)
  local row = 1
  for _, learner in ipairs(learners) do
    if learner.kind == "lua" or problem.traced == false then
      local first_size = setmetatable({ sizes = learner.sizes:slice(1, 1) }, { __index = learner })
      local again = core.trials(problem.native, { first_size }, seed, 1, 1)[1]
      for i = 1, #again do
        purity.require_same(problem.hints.estimated_risk and "its answer" or "its excess", block[row][i], again[i])
      end
    end
    row = row + #learner.sizes
  end
end

return purity
