-- Turns a user's sample(rng) into what src/bind/model.h reads.
local core = require "ermine.core"
local errors = require "ermine.errors"
local path = require "ermine.runner.path"
local probe = require "ermine.trace.probe"
local records = require "ermine.trace.records"
local schema = require "ermine.schema"
local trace = require "ermine.trace"

local traced, primitives = core.traced, core.primitives

---@class em.Sampler: em.Model
---@field draws em.Array some of its draws, one in each row
---@field adapt fun(f: function?, vectors: integer?): function? makes f(x, ...) take the values that C hands out

---What `sample` is given while it is recorded. A real generator checks the arguments and gives the shapes.
local Rng = {}
Rng.__index = Rng

for _, law in ipairs { "normal", "uniform", "rademacher", "exponential", "laplace" } do
  Rng[law] = function(self, ...) return primitives.variates(self.real[law](self.real, ...), law) end
end

function Rng:student(df, ...)
  return primitives.variates(self.real:student(df, ...), "student", df)
end

function Rng:bernoulli(p, ...)
  if traced.shape(p) == 0 then -- outside 0..1 the plain function raises, and NaN at least fails the trial
    return schema.em.where(schema.em.eq(schema.em.clip(p, 0, 1), p), schema.em.lt(self:uniform(...), p), 0 / 0)
  end
  return primitives.variates(self.real:bernoulli(p, ...), "bernoulli", p)
end

function Rng:integer(low, high, ...)
  local example = self.real:integer(low, high, ...)
  if high - low >= 1 << 32 then
    errors.fail "draws from more than 2^32 whole numbers"
  end
  return primitives.variates(example - low, "index", high - low + 1) + low
end

function Rng:poisson(mean, ...)
  local rank, rows, cols = traced.shape(traced.lift(mean))
  local uniforms = rank == 0 and self:uniform(...) or self:uniform(rows, rank == 2 and cols or nil)
  return primitives.poisson(mean + 0 * uniforms, uniforms)
end

function Rng:choice(weights)
  local em = schema.em
  weights = traced.lift(weights)
  local ends = (weights / weights:max()):cumsum()
  return em.where(em.ge(weights:min(), 0), em.lt(ends, self:uniform() * ends[#ends]):sum() + 1, 0 / 0)
end

function Rng:sphere(d)
  local direction = self:normal(d)
  return direction / direction:norm(2)
end

function Rng.permutation()
  errors.fail "draws a permutation, which a tape does not cover"
end

---@param values table packed numbers, arrays and traced values
---@return number[][] layout
local function layout_of(values)
  local rows = {}
  for i = 1, values.n do
    local value = type(values[i]) == "table" and schema.em.array(values[i]) or values[i]
    local kind = core.array_kind(value)
    rows[i] = kind and { kind == "matrix" and 2 or 1, value.rows, value.cols }
      or type(value) == "number" and { 0, 1, 1 } or { traced.shape(value) }
  end
  return rows
end

---@param sampler em.Sampler
---@return userdata? tape
---@return any hash or the reason why there is no tape
local function record(sampler)
  return trace.record {
    run = function()
      local values = table.pack(sampler.run(setmetatable({ real = core.rng(0, 1) }, Rng)))
      for i = 1, values.n do
        values[i] = traced.lift(values[i])
      end
      if values.n ~= #sampler.layout or (schema.em.array(layout_of(values)) - sampler.layout):norm(1) > 0 then
        errors.fail "returns other shapes than its tape"
      end
      return primitives.join(values)
    end,
  }
end

---@param sample function
---@return em.Sampler
local function describe(sample)
  local first = table.pack(sample(core.rng(0, 1)))
  local run, adapt, flat = records.flatten(sample, first)
  local function complain(_, ...)
    local texts = {}
    for i = 1, select("#", ...) do
      texts[i] = errors.describe((select(i, ...)))
    end
    error(("%ssample must return values of the same kinds and sizes at each call; now it gave %s"):format(
      trace.place(sample), #texts > 0 and table.concat(texts, ", ") or "nothing"), 0)
  end
  local layout = schema.em.array(layout_of(flat))
  return { run = run, adapt = adapt, layout = layout, complain = complain, reseed = math.randomseed }
end

---@param sample function
---@param previous em.Sampler?
---@return em.Sampler
local function compile(sample, previous)
  local sampler = describe(sample)
  local tape, outcome = record(sampler)
  if tape and previous and previous.tape and previous.fingerprint == outcome then
    return previous
  end
  local size = math.floor(sampler.layout:col(2):dot(sampler.layout:col(3)))
  local bundles = probe.count(size) // core.LANES
  -- An error here is left for a trial to meet, which can say where it arose.
  local ran, draws = pcall(core.run_sampler, sampler, 0, bundles)
  if tape and ran then
    local same, taped = pcall(core.run_sampler, { tape = tape }, 0, bundles)
    sampler.tape = same and probe.differences(draws, taped, 1e-9):sum() == 0 and tape or nil
  elseif not ran then
    draws = schema.em.zeros(core.LANES, size) + schema.em.concat { sampler.run(core.rng(0, 1)) }
  end
  if ran and not sampler.tape and probe.differences(draws, core.run_sampler(sampler, 0, bundles), 0):sum() > 0 then
    trace.refuse_impure("sample", sample)
  end
  sampler.draws = draws
  sampler.fingerprint = sampler.tape and outcome or ran and probe.digest(draws)
  if not sampler.tape then
    sampler.note = trace.slow_note("sample", sample, tape and "gives other draws than its tape" or outcome)
  end
  return sampler
end

---@param sample fun(rng: userdata): ...
---@param previous em.Sampler? an earlier result, which saves the checks if nothing has changed
---@return em.Sampler
return function(sample, previous)
  return path.aside(function() return compile(sample, previous) end)
end
