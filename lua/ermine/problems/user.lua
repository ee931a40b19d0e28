-- em.problem: a problem made of the user's own Lua functions.
local core = require "ermine.core"
local errors = require "ermine.errors"
local path = require "ermine.runner.path"
local problems = require "ermine.problems.problem"
local schema = require "ermine.schema"
local sets = require "ermine.sets"
local types = require "ermine.types"

local CONSTANTS = {}
for i, name in ipairs(problems.CONSTANTS) do
  CONSTANTS[i] = { name, name == "L" and types.nonnegative or types.positive, "a constant", optional = true }
end

---A rounded optimum is let pass, but one that is plainly too high would make every N too small.
---@param self em.Problem
---@param risk function
local function check_optimum(self, risk)
  local points = self.native.risk.points
  local risks = core.evaluate_model(self.native.risk, points)
  local finite = schema.em.where(schema.em.isnan(risks), math.huge, risks)
  if finite:min() < self.native.optimum - self.native.slack then
    errors.fail("the least risk is given as %.10g, but risk is %.10g at x = %s", self.native.optimum,
      risk(points[finite:argmin()]:copy()), tostring(points[finite:argmin()]))
  end
end

---Sets the least risk, from the options or by minimising the risk.
---@param self em.Problem
---@param o table
local function find_optimum(self, o)
  local optimum = o.optimum or o.solution and core.evaluate_model(self.native.risk, o.solution:reshape(1, o.d))[1]
  local at_start, gap = core.evaluate_model(self.native.risk, o.start:reshape(1, o.d))[1], 0
  if not optimum then
    local solved, x
    solved, x, optimum, gap = pcall(core.minimise_risk, self.native, o.start)
    if not solved and not tostring(x):find("is not convex", 1, true) then
      error(x, 0)
    elseif not solved or x[1] ~= x[1] or gap > 1e-8 * math.max(at_start - optimum, math.abs(optimum)) then
      errors.fail("the least risk cannot be certified, since risk %s; give the problem `optimum` or `solution`",
        not solved and "is not convex" or x[1] ~= x[1] and "has no minimiser, or is not finite at the start"
        or "is too hard to minimise")
    end
  elseif not types.number.convert(optimum) then
    errors.fail("risk is %s at the solution", errors.describe(optimum))
  end
  self.native.optimum = optimum
  self.native.slack = gap + 1e-9 * (math.abs(optimum) + (types.number.convert(at_start) and math.abs(at_start) or 0))
    + 1e-300
  check_optimum(self, o.risk)
  self.optimum = optimum
end

---@param o table
---@param before table the last `native`
---@return table native
local function compile(o, before)
  local trace = require "ermine.trace"
  local sampler = require "ermine.trace.sampler"(o.sample, before.sampler)
  local sizes = o.sides and o.domain.sizes or { o.d }
  local function model(request)
    request.sizes, request.domain, request.start = sizes, o.domain, o.start
    return path.aside(function() return trace.model(request) end)
  end
  return {
    keep_answers = not o.risk,
    saddle = o.sides ~= nil,
    sampler = sampler,
    loss = model {
      name = "loss",
      origin = o.loss,
      run = sampler.adapt(o.loss, #sizes),
      gradient = sampler.adapt(o.gradient, #sizes),
      sampler = sampler,
      previous = sampler == before.sampler and before.loss or nil,
    },
    risk = o.risk and model { name = "risk", run = o.risk, previous = before.risk },
  }
end

---@param a table
---@param b table
---@return boolean
local function is_same(a, b)
  for _, part in ipairs { "sampler", "loss", "risk" } do
    if a[part] and not (a[part].fingerprint and b[part] and a[part].fingerprint == b[part].fingerprint) then
      return false
    end
  end
  return true
end

---@param o table
---@return table fields that the problem shares with each of its versions
local function shared_fields(o)
  return {
    name = o.name,
    d = o.d,
    domain = o.domain,
    start = o.start,
    solution = o.solution,
    constants = o.constants,
    sides = o.sides,
    hints = { estimated_risk = not o.risk or nil, p = o.p, unclaimed = o.unclaimed },
  }
end

---The function that gives the problem as it is now, traced again in case what it captures has changed.
---@param o table
---@return fun(): em.Problem
local function versions(o)
  local latest, told = { native = {} }, {}
  return function()
    local native = compile(o, latest.native)
    if is_same(native, latest.native) then
      latest.doubts = latest.traced and 0 or latest.doubts + 1
      return latest
    end
    local fields = shared_fields(o)
    fields.native, fields.optimum = native, not o.risk and o.optimum or nil
    fields.traced = native.sampler.tape ~= nil and native.loss.tape ~= nil
    fields.doubts, fields.notes = 0, { native.sampler.note }
    table.insert(fields.notes, native.loss.note)
    for _, note in ipairs(fields.notes) do
      if not told[note] and path.task() == 0 then
        io.stderr:write("ermine: ", note, "\n")
      end
      told[note] = true
    end
    function fields.prepare(self)
      if o.sides then
        return o.risk and core.saddle_check(native)
      end
      return o.risk and not self.optimum and find_optimum(self, o)
    end
    latest = problems.new(fields)
    return latest
  end
end

---Whether the loss and its gradient are finite at x on most draws; a loss that raises is left to the trials.
---@param native table
---@param x em.Array
---@return boolean
local function can_start(native, x)
  local em, draws = schema.em, native.sampler.draws:slice(1, core.LANES)
  local ran, values, slopes = pcall(core.evaluate_model, native.loss, em.zeros(#draws, #x) + x, draws, true)
  return not ran or (em.isfinite(values) * em.isfinite(slopes):min(2)):mean() >= 0.5
end

---No method can leave a point where the loss is not finite, as log(x) is at the default start.
---@param o table
---@param native table
---@param is_given boolean
local function move_start(o, native, is_given)
  if can_start(native, o.start) then
    return
  end
  local ones = o.domain:project(schema.em.ones(o.d))
  for _, x in ipairs { ones, (ones + o.start) / 2, o.domain:project(native.loss.points:mean(1)) } do
    if can_start(native, x) then
      if is_given then
        errors.fail("the loss or its gradient is not finite at start = %s; move it, or leave it out", tostring(o.start))
      end
      o.start = x
      return
    end
  end
end

---@param o table
---@return em.Problem
local function new(o)
  o.domain = o.domain or schema.em.box()
  o.d = o.d or o.domain.d or o.start and #o.start or o.solution and #o.solution
    or errors.fail "d is missing (the dimension of x)"
  if (o.domain.d or o.d) ~= o.d then
    errors.fail("domain has dimension %d, but the problem has d = %d", o.domain.d, o.d)
  end
  local has_start = o.start ~= nil
  o.start = problems.check_point(o, o.start or o.domain:project(schema.em.zeros(o.d)), "start"):copy()
  o.solution = o.solution and problems.check_point(o, o.solution, "solution"):copy()
  o.constants = schema.check_options(CONSTANTS, o.constants)
  o.unclaimed = not (o.sides or next(o.constants)) or nil
  if not o.name then
    local defined = debug.getinfo(o.loss, "S")
    o.name = ("the problem of %s:%d"):format(defined.short_src:match "[^/]*$", defined.linedefined)
  end
  local current = versions(o)
  local first = current()
  if not o.sides then
    path.aside(function() move_start(o, first.native, has_start) end)
  end
  first.start = o.start
  local fields = shared_fields(o)
  fields.current = current
  return problems.new(fields)
end

schema.define {
  name = "em.problem",
  summary = "A problem of your own. Its functions are traced and differentiated, and then run in C; one that "
    .. "cannot be traced safely runs as plain Lua, and a note says why.",
  formula = "minimise F(x) = E loss(x, sample(rng)) over the domain",
  options = {
    { "d", problems.dimension_type, "the dimension of x, unless the domain or start shows it", optional = true },
    { "domain", sets.type, "where x lies; by default anywhere", optional = true },
    { "sample", types.callback, "function(rng) that returns one draw: numbers or arrays" },
    { "loss", types.callback, "function(x, ...) of the vector x and the values of a draw" },
    { "gradient", types.callback, "function(x, ...); it is checked, and speeds up a plain loss", optional = true },
    { "risk", types.callback, "function(x), the mean loss; without it a large sample scores", optional = true },
    { "optimum", types.number, "the least risk; by default it is solved for", optional = true },
    { "solution", types.vector, "a minimiser of the risk", optional = true },
    { "start", types.vector, "where methods begin; by default the point nearest to 0", optional = true },
    { "constants", types.table, "any of " .. table.concat(problems.CONSTANTS, ", "), optional = true },
    { "name", types.string, "for titles", optional = true },
  },
  returns = "a problem; `traced` says whether its trials run without Lua",
  example = [[
local mean = em.problem{d = 2, domain = em.ball{radius = 3},
  sample = function(rng) return rng:normal(2) + 1 end,
  loss = function(x, xi) return 0.5 * (x - xi):norm() ^ 2 end}
print(em.sample_size{problem = mean, method = em.offline.erm(), eps = 0.1, max_n = 128})]],
  run = new,
}

return { new = new }
