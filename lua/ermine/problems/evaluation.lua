-- The excess of a problem with no formula for its risk: the mean loss on an evaluation sample, less
-- the least mean loss on that same sample. Its error comes from a jackknife over the sample's blocks.
local bisect = require "ermine.bisect"
local core = require "ermine.core"
local errors = require "ermine.errors"
local path = require "ermine.runner.path"
local runner = require "ermine.runner"
local schema = require "ermine.schema"

local em = schema.em
local evaluation = {}

local BLOCKS, POINTS_IN_TASK, PAIRS_IN_TASK, BLOCK_PASSES = 8, 256, 16, 40
---With 100 draws for each that a method saw, scoring adds about 1% to N; with 10, about 10%.
local RATIO, LEAST_RATIO, LEAST_N, MOST_N = 100, 10, 64, 1 << 20

---@class em.Scores
---@field excess em.Array of each point
---@field without em.Array the same with one block left out, a row for each block
---@field undefined boolean? some finite point has a loss that is not finite on every draw

---@class em.Reference
---@field points em.Array the sample's minimiser, then those with one block left out
---@field gap number
---@field means em.Array their mean losses, a row for each block
---@field asked number? the least gap that the solver was asked for

---How many draws score the answers of a method that saw n.
---@param n integer
---@return integer
function evaluation.size(n)
  if n * LEAST_RATIO > RATIO * MOST_N then
    errors.fail("scoring N = %d needs an evaluation sample of over 1e8 draws; give the problem `risk`", n)
  end
  return RATIO * math.min(1 << math.ceil(math.log(math.max(n, LEAST_N), 2)), MOST_N)
end

---@class em.Evaluation
---@field problem em.Problem
---@field seed integer
---@field size integer
---@field length integer the draws of each lane of a block
---@field reference em.Reference?
---@field doubts integer? the problem's, when the reference was last seen to hold
local Evaluation = {}
Evaluation.__index = Evaluation

---Samples of one seed are nested, and what was solved for the last seed is kept.
---@param problem em.Problem as problems.current gives it
---@param seed integer a study's
---@param size integer
---@return em.Evaluation
function evaluation.sample(problem, seed, size)
  seed = path.mix(seed, -1) >> 11
  -- What tasks leave behind differs from process to process, and must not decide which maps the script runs.
  local slot = path.task() == 0 and "evaluations" or "task_evaluations"
  local kept = problem[slot]
  if not kept or kept.seed ~= seed then
    kept = { seed = seed }
    problem[slot] = kept
  end
  kept[size] = kept[size] or setmetatable(
    { problem = problem, seed = seed, size = size, length = size // (BLOCKS * core.LANES) }, Evaluation)
  return kept[size]
end

---@param points em.Array one in each row
---@return em.Array means a row for each block
function Evaluation:means(points)
  local groups, rows = (#points - 1) // POINTS_IN_TASK + 1, {}
  local parts = assert(runner.map {
    label = ("scoring on %d draws"):format(self.size),
    count = BLOCKS * groups,
    task = function(task)
      local first = (task - 1) % groups * POINTS_IN_TASK + 1
      return core.mean_losses(self.problem.native, self.seed, (task - 1) // groups + 1, 1, self.length,
        points:slice(first, math.min(first + POINTS_IN_TASK - 1, #points)))
    end,
  })
  for block = 1, BLOCKS do
    rows[block] = em.concat(table.move(parts, (block - 1) * groups + 1, block * groups, 1, {}))
  end
  return em.vstack(rows)
end

---The loss's spread at a point over the sample's size: about what the sample's minimiser gains on the true one.
---@param x em.Array
---@return number
function Evaluation:noise(x)
  return self:means(x:reshape(1, #x)):std() / math.sqrt(BLOCKS * self.size)
end

---@param wanted em.Array
---@param safe em.Array serves instead if the loss is not finite on every draw at `wanted`
---@return em.Array start
---@return number noise
function Evaluation:finite_start(wanted, safe)
  local noise = self:noise(wanted)
  if noise < math.huge then
    return wanted, noise
  end
  return safe, self:noise(safe)
end

---@param first integer
---@param count integer of blocks
---@param start em.Array
---@param gap number
---@param passes integer at most; 0 for no limit
---@return em.Array x
---@return number gap
function Evaluation:minimise(first, count, start, gap, passes)
  local solved, x, _, reached = pcall(core.minimise_mean_loss, self.problem.native, self.seed, first, count,
    self.length, start, gap, passes)
  if not solved and tostring(x):find("is not convex", 1, true) then
    errors.fail "the loss is not convex, so its least risk cannot be found; give the problem `solution`"
  end
  return solved and x or error(x, 0), reached
end

---Leaving a block out moves the minimiser a seventh of the way from that block's own, and away from it.
---So two solves of the sample's size stand in for nine.
---@param safe em.Array a point where the loss is finite on every draw
---@return em.Array points
---@return number gap
function Evaluation:solve(safe)
  local problem = self.problem
  if problem.solution then
    return em.zeros(BLOCKS + 1, problem.d) + problem.solution, 0
  end
  local from, rough = self:finite_start(problem.start, safe)
  local own = em.vstack(runner.map {
    label = ("minimising on %d draws"):format(self.size),
    count = BLOCKS,
    task = function(block)
      local x = self:minimise(block, 1, from, BLOCKS * rough, BLOCK_PASSES + 4 * problem.d)
      return x[1] == x[1] and x or from
    end,
  })
  local centre = problem.domain:project(own:mean(1))
  local start, noise = self:finite_start(centre, from)
  local x, gap = self:minimise(1, BLOCKS, start, noise, 0)
  if x[1] ~= x[1] then
    errors.fail "the mean loss has no minimiser on the domain, so there is no excess to measure; bound the domain"
  end
  return em.vstack { x, problem.domain:project(x - (own - centre) / (BLOCKS - 1)) }, gap
end

---@param safe em.Array a point where the loss is finite on every draw
---@return em.Reference
function Evaluation:settle(safe)
  local reference = self.reference
  if reference and self.doubts ~= self.problem.doubts then
    local changes = self:means(reference.points:slice(1, 1)):col(1) - reference.means:col(1)
    reference = changes:norm(1) <= 1e-13 * reference.means:col(1):norm(1) and reference or nil
  end
  if not reference then
    local points, gap = self:solve(safe)
    reference = { points = points, gap = gap, means = self:means(points) }
    if em.isfinite(reference.means:col(1)):min() == 0 then
      errors.fail "the loss is not finite on every draw at the problem's `solution`"
    end
  end
  self.reference, self.doubts = reference, self.problem.doubts
  return reference
end

---@param means em.Array
---@return em.Array whole the mean over all blocks
---@return em.Array without the means with each left out
local function pooled(means)
  local whole = means:mean(1)
  return whole, (BLOCKS * whole - means) / (BLOCKS - 1)
end

---@param excess em.Array
---@return em.Array
local function tidied(excess)
  return em.where(em.isfinite(excess), em.max(excess, 0), math.huge)
end

---@param means em.Array of the answers
---@return em.Scores
function Evaluation:against_reference(means)
  local reference = assert(self.reference)
  local whole, without = pooled(means)
  local least, least_without = pooled(reference.means)
  local own, common = em.diag(least_without:transpose():slice(2)), least_without:col(1)
  local each = em.where(em.lt(own, common), own, common)
  local gains = reference.means:col(1):reshape(BLOCKS, 1) - means
  local beaten = em.gt(gains:mean(1), 20 * gains:std(1) / math.sqrt(BLOCKS) + 1e-9 * math.abs(least[1]))
  if self.problem.solution and beaten:mean() > 0.5 then
    errors.fail "the problem's `solution` is no minimiser: most answers have a clearly lower loss"
  end
  return { excess = tidied(whole - least[1]), without = tidied(without - each:reshape(BLOCKS, 1)) }
end

---A saddle's duality gap under the mean loss. To first order, leaving a block out moves no best reply.
---@param points em.Array one in each row
---@return em.Scores
function Evaluation:gaps(points)
  local replies = em.vstack(assert(runner.map {
    label = ("best replies on %d draws"):format(self.size),
    count = (#points - 1) // PAIRS_IN_TASK + 1,
    task = function(task)
      return core.mean_replies(self.problem.native, self.seed, 1, BLOCKS, self.length,
        points:slice((task - 1) * PAIRS_IN_TASK + 1, math.min(task * PAIRS_IN_TASK, #points)))
    end,
  }))
  local means = self:means(replies):reshape(BLOCKS * #points, 2)
  local whole, without = pooled((means:col(2) - means:col(1)):reshape(BLOCKS, #points))
  return { excess = tidied(whole), without = tidied(without) }
end

---@param points em.Array one in each row
---@param eps number? the accuracy of interest
---@return em.Scores
function Evaluation:score(points, eps)
  local answered = em.isfinite(points):min(2)
  if self.problem.sides and answered:max() > 0 then
    return self:gaps(points)
  end
  local means = answered:max() > 0 and self:means(points) or em.zeros(BLOCKS, #points) / 0
  local risks = means:mean(1)
  local finite = em.isfinite(risks)
  local undefined = finite:sum() < answered:sum()
  if finite:max() == 0 then
    return { excess = tidied(risks), without = tidied(means), undefined = undefined }
  end
  local reference = self:settle(points[em.where(finite, risks, math.huge):argmin()]:copy())
  local scores = self:against_reference(means)
  local level = eps or scores.excess:take(finite:find()):quantile(0.9)
  local wanted = math.max(level / 100, 1e-12 * math.abs(reference.means:col(1):mean()))
  -- An excess that is all but zero cannot be asked of the solver, so with no eps a bound on the error will do.
  if reference.gap > wanted and wanted < (reference.asked or math.huge) then
    reference.points[1], reference.gap = self:minimise(1, BLOCKS, reference.points[1]:copy(), wanted / 4, 0)
    reference.means, reference.asked = self:means(reference.points), wanted / 4
    scores = self:against_reference(means)
  end
  if reference.gap > (eps and wanted or math.max(wanted, self:noise(reference.points[1]:copy()))) then
    errors.fail("the least risk is certified only to %.3g, and %.3g is needed; give the problem `risk` with "
      .. "`optimum`, or `solution`", reference.gap, wanted)
  end
  scores.undefined = undefined
  return scores
end

---The two-sided quantile of Student's t for the jackknife's 7 degrees of freedom.
---@param confidence number
---@return number
function evaluation.multiplier(confidence)
  return math.sqrt(BLOCKS - 1) * math.tan(bisect(0, math.pi / 2, function(angle)
    local c = math.cos(angle)
    return 2 / math.pi * (angle + math.sin(angle) * (c + 2 / 3 * c ^ 3 + 8 / 15 * c ^ 5)) < confidence
  end))
end

---@param without em.Array a figure with each block left out
---@return em.Array deviations whose 2-norm is the figure's standard error
function evaluation.deviations(without)
  local deviations = (without - without:mean()) * math.sqrt((BLOCKS - 1) / BLOCKS)
  return em.where(em.isfinite(deviations), deviations, 0)
end

---The minimiser fits its own sample too well, so the interval also reaches over the jackknife's bias.
---@param point em.Array a matrix of one row
---@param confidence number
---@return number low
---@return number high
function Evaluation:interval(point, confidence)
  local scores = self:score(point)
  local excess, without = scores.excess[1], scores.without:col(1)
  if excess == math.huge then
    return excess, excess
  end
  local margin = evaluation.multiplier(confidence) * evaluation.deviations(without):norm()
  local bias = math.max((BLOCKS - 1) * (without:mean() - excess), 0.0)
  return math.max(excess - bias - margin, 0.0), excess + margin + (self.reference and self.reference.gap or 0)
end

return evaluation
