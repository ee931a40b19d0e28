-- A loss matrix as the C core holds it, and the work on it that is shared among the cores.
local core = require "ermine.core"
local errors = require "ermine.errors"
local runner = require "ermine.runner"
local schema = require "ermine.schema"

local em = schema.em

---Close it to free its memory at once.
---@class em.Class
---@field native any
---@field objects integer
---@field columns integer
---@field binary boolean
---@field best integer the first column of least risk
---@field total em.Array the loss of each column
---@field level_total em.Array the distinct totals, ascending
---@field levels em.Array their excess risks
---@field size em.Array how many columns lie at or below each level
local Class = {}
Class.__index = Class

local class = {}

---An enumeration is refused beyond this estimate of its cost on one core.
local MOST_SECONDS = 120
local PAIR_WORK_OF_A_TASK = 2e10

function Class:__close()
  local _ <close> = self.native
end

---@param losses em.Array
---@return em.Class
function class.open(losses)
  if losses.rows > 1 << 24 then
    errors.fail("losses has %d rows, over the limit of 2^24", losses.rows)
  end
  local native, self = core.overfit.class(losses)
  self.native, self.objects, self.columns = native, losses.rows, losses.cols
  self.levels = (self.level_total - self.level_total[1]) / self.objects
  return setmetatable(self, Class)
end

---@param losses em.Array
---@return em.Array losses with each column once, in the order of first appearance
---@return em.Array kept the numbers of those columns
function class.distinct(losses)
  local self <close> = class.open(losses)
  local kept = self.native:copies():find()
  return #kept == losses.cols and losses or losses:transpose():take(kept):transpose(), kept
end

---Checks `o.train`, and fills in its default.
---@param o { train: integer?, sampling: string? }
---@param objects integer
function class.check_train(o, objects)
  o.train = o.train or math.max(1, objects // 2)
  if o.sampling ~= "iid" and objects < 2 then
    errors.fail "a split needs at least 2 objects; there is one, and each row is an object"
  elseif o.sampling ~= "iid" and o.train >= objects then
    errors.fail("train must be from 1 to %d, to leave some of the %d objects for the test; got %d",
      objects - 1, objects, o.train)
  end
end

---@param log_count number
---@return string
function class.count_text(log_count)
  local digits = log_count / math.log(10)
  return digits < 12 and ("%.0f"):format(math.exp(log_count))
    or ("%.2fe%d"):format(10 ^ (digits % 1), math.floor(digits))
end

---How many samples an enumeration covers, in words.
---@param objects integer
---@param o { train: integer?, sampling: string }
---@return string
function class.all_samples(objects, o)
  if o.sampling == "coins" then
    return class.count_text(objects * math.log(2)) .. " sign vectors"
  end
  local pool = o.sampling == "split" and objects or objects + o.train - 1
  return class.count_text(core.overfit.log_choose(pool, o.train)) .. (o.sampling == "split" and " splits" or " samples")
end

---@class em.Survey
---@field sampling "split"|"iid"|"coins"|"signed"
---@field train integer?
---@field splits integer? every sample is visited without it
---@field seed integer?
---@field choice boolean? ERM's choice: `overfits`, `any_overfits`, `least_loss`, `chosen`
---@field ties string?
---@field eps number?
---@field suprema boolean? `ez`, `ez_upper`, `phi`, `psi`, `exceeds`
---@field thresholds em.Array?

---@param request em.Survey
---@return boolean quick whether visiting every sample takes about a second at most
function Class:can_visit_all(request)
  local survey <close> = self.native:survey(request, 1)
  return survey ~= nil
end

---Means over training samples, named as in src/overfit/tally.h.
---@param request em.Survey
---@param option string? what the caller names the number of draws
---@return table<string, any>
function Class:survey(request, option)
  local survey <close>, tasks = self.native:survey(request, MOST_SECONDS)
  if not survey then
    errors.fail("there are %s, too many to visit; pass %s = 10000, say, for a Monte Carlo estimate",
      class.all_samples(self.objects, request), option or "splits")
  end
  local sums = {}
  runner.map {
    label = request.splits and ("%d samples"):format(request.splits) or "every sample",
    count = tasks,
    task = function(task) return survey:run(task) end,
    collect = function(_, part)
      for name, value in pairs(part) do
        sums[name] = sums[name] and sums[name] + value or value
      end
    end,
    layout = function() return { "sums" } end,
  }
  local means = {}
  for name, sum in pairs(sums) do
    means[name] = sum / sums.weight
  end
  return means
end

---Runs a scan of src/overfit/pairs.h in parts, and combines their results.
---@param scan string
---@param argument any
---@param combine function
---@return any
function Class:scan_pairs(scan, argument, combine)
  local work = self.columns ^ 2 * (self.objects + 256) * (self.binary and 1 or 16)
  local parts, result = math.min(math.ceil(work / PAIR_WORK_OF_A_TASK), 64), nil
  runner.map {
    label = "pairs of columns",
    count = parts,
    task = function(part) return self.native[scan](self.native, part, parts, argument) end,
    collect = function(_, value) result = result and combine(result, value) or value end,
  }
  return result
end

---The largest mean square and variance of a difference of columns, at each level.
---@param anchored boolean only differences from the first best column
---@return em.Array, em.Array
function Class:diameters(anchored)
  local rows = anchored and self.native:diameters(1, 1, true) or self:scan_pairs("diameters", false, em.max)
  return rows[1]:copy(), rows[2]:copy()
end

---@param train integer
---@return number
function Class:sigma2(train)
  return self:scan_pairs("sigma2", train, math.max)
end

return class
