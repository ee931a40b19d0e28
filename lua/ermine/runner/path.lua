-- Where the program is in the tree of maps and tasks. Counters restart inside each task, so seeds
-- and keys depend on the place of a call and not on which process got there, or when.
local core = require "ermine.core"
local settings = require "ermine.settings"

local path = {}

local map_key, task_index, maps, seeds = 0, 0, 0, 0

---Adds a word to a hash, with the finaliser of SplitMix64.
---@param hash integer
---@param word integer
---@return integer
local function mix(hash, word)
  local z = hash + (word + 1) * 0x9e3779b97f4a7c15
  z = (z ~ z >> 30) * 0xbf58476d1ce4e5b9
  z = (z ~ z >> 27) * 0x94d049bb133111eb
  return z ~ z >> 31
end

---@return integer seed below 2^53, so that it survives as a float
function path.next_seed()
  seeds = seeds + 1
  return mix(mix(mix(mix(0, settings.seed), map_key), task_index), seeds) >> 11
end

---@return integer id of the running task; 0 outside any
function path.task()
  return task_index == 0 and 0 or mix(map_key, task_index)
end

---The key of a map that starts here, and a guard that returns here after an error.
---@return integer key
---@return table guard
function path.next_map()
  maps = maps + 1
  -- Tasks reseed math.random, and must leave it the same whether they ran here or in a worker.
  local key, index, resumed = map_key, task_index, math.random(0)
  local guard = setmetatable({ maps = maps, seeds = seeds }, {
    __close = function(self, failure)
      if failure or map_key ~= key then
        map_key, task_index, maps, seeds = key, index, self.maps, self.seeds
      end
      core.rng_task(path.task())
      math.randomseed(resumed)
    end,
  })
  return mix(mix(key, index), maps), guard
end

---Runs one task of the map `key`.
---@param key integer
---@param index integer
---@param task fun(index: integer): any
---@return any
function path.run(key, index, task)
  local outer_key, outer_index, outer_maps, outer_seeds = map_key, task_index, maps, seeds
  map_key, task_index, maps, seeds = key, index, 0, 0
  local id = path.task()
  core.rng_task(id)
  math.randomseed(id)
  local value = task(index)
  map_key, task_index, maps, seeds = outer_key, outer_index, outer_maps, outer_seeds
  core.rng_task(path.task())
  return value
end

---Runs the user's code as a trial: whatever it draws depends on `seed` and `trial` alone.
---@param seed integer
---@param trial integer
---@param body fun(trial: integer): any
---@return any
function path.trial(seed, trial, body)
  local _, _ <close> = path.next_map()
  return path.run(mix(0, seed), trial, body)
end

---Runs the user's code as a trial would, but leaves the script's later seeds and keys as they were.
---@param body fun(): any
---@return any
function path.aside(body)
  local count = maps
  local _ <close> = setmetatable({}, { __close = function() maps = count end })
  return path.trial(0, 1, body)
end

path.mix = mix

return path
