-- Turns a user's Lua functions into what src/bind/model.h reads: a tape where one is sure to be right,
-- else a callback. Compile again for each job, since what the functions capture may have changed.
local core = require "ermine.core"
local errors = require "ermine.errors"
local probe = require "ermine.trace.probe"
local schema = require "ermine.schema"

local em = schema.em
local trace = {}

---@class em.Model
---@field run function
---@field gradient function?
---@field layout em.Array a row (rank, rows, cols) for each argument, or each result of a sampler
---@field point_count integer? how many of the arguments make up the point
---@field complain fun(key: string, ...) raises the error for unfit results
---@field tape userdata? nil if Lua is called instead
---@field note string? why, and how to change that
---@field fingerprint any of the tape, or else of the values that were tried
---@field points em.Array? where it was tried

---@class em.ModelRequest
---@field name string what the user calls the function
---@field run function takes the vectors of the point, then the values of a draw, and gives a number
---@field gradient function? the user's own, in the whole point; it is checked
---@field sizes integer[] of the vectors
---@field domain em.Set of the whole point
---@field start em.Array a point of it
---@field sampler em.Sampler? from ermine.trace.sampler
---@field previous em.Model? an earlier result, which saves the checks if nothing has changed
---@field probes integer? how many points to try, for a caller that checks its answer against `run`
---@field origin function? the user's function, if `run` wraps it

---@param action function
---@return string "file:line: "
function trace.place(action)
  local info = debug.getinfo(action, "S")
  return info.what == "C" and "" or ("%s:%d: "):format(info.short_src, info.linedefined)
end

---@param name string
---@param action function
---@param reason any
---@return string
function trace.slow_note(name, action, reason)
  local place, deed = tostring(reason):match "^(.-:%d+): (.*)"
  deed = (deed or tostring(reason)):gsub("^[%w_]+[.:][%w_.]+: ", "")
  if not deed:find "^%l+s " or deed:find "; got" then
    deed = ("does what a tape does not cover (%s); keep to em's arithmetic on arrays"):format(deed)
  end
  place = place or trace.place(action):sub(1, -3)
  return ("%s runs as plain Lua, which is slow: at %s it %s."):format(name, place, deed)
end

---@param model table
---@return userdata? tape
---@return any hash or the reason why there is no tape
function trace.record(model, ...)
  require "ermine.trace.operations"
  require "ermine.trace.calls"
  require "ermine.trace.trust"
  return core.record(model, ...)
end

---@param name string
---@param action function
function trace.refuse_impure(name, action)
  error(("%s%s is not pure: it gave different results for the same input. It may read the script's variables "
    .. "but not change them, and all chance must come from the `rng` that sample is given"):format(
    trace.place(action), name), 0)
end

---@param model em.Model
---@param changes table
---@return em.Model
local function variant(model, changes)
  return setmetatable(changes, { __index = model })
end

---Kinks and rounding can spoil a few of the differences that stand in for a tape, but not a tape's own.
---@param request em.ModelRequest
---@param model em.Model
---@param points em.Array
---@param draws em.Array?
local function check_gradient(request, model, points, draws)
  local _, own = core.evaluate_model(variant(model, { tape = false, gradient = request.gradient }), points, draws, true)
  local _, derived = core.evaluate_model(model, points, draws, true)
  local wrong = probe.differences(derived, own, 1e-5) * em.isfinite(derived)
  if wrong:max(2):sum() > (model.tape and 0 or 0.005 * #points) then
    local row, i = wrong:argmax()
    error(("%sgradient does not match %s: its entry %d is %.6g where the derivative is %.6g, at x = %s"):format(
      trace.place(request.gradient), request.name, i, own[row][i], derived[row][i], points[row]), 0)
  end
end

---@param request em.ModelRequest
---@return em.Model
local function describe(request)
  local rows, origin = {}, request.origin or request.run
  for i, size in ipairs(request.sizes) do
    rows[i] = { 1, size, 1 }
  end
  local function complain(key, result)
    error(key == "run" and ("%s%s must return a number; got %s"):format(trace.place(origin), request.name,
      errors.describe(result)) or ("%sgradient must return a vector of %d entries; got %s"):format(
      trace.place(request.gradient), #request.start, errors.describe(result)), 0)
  end
  local layout = request.sampler and em.vstack { rows, request.sampler.layout } or em.array(rows)
  return { run = request.run, layout = layout, point_count = #rows, complain = complain }
end

---A function of vectors, and perhaps of a draw, with its gradient in the vectors.
---@param request em.ModelRequest
---@return em.Model
function trace.model(request)
  local model, previous, origin = describe(request), request.previous, request.origin or request.run
  local draws = request.sampler and request.sampler.draws
  local tape, outcome = trace.record(model, request.start, draws and draws[1])
  if tape and previous and previous.fingerprint == outcome and previous.tape and not request.gradient then
    return previous
  end

  local count = request.probes or probe.count(#request.start + (draws and draws.cols or 0))
  count = draws and math.min(count, #draws) or count
  local points = previous and previous.points and #previous.points == count and previous.points
    or probe.points(request.domain, request.start, count)
  draws, model.points = draws and draws:slice(1, count), points
  -- An error here is left for the real work to meet, which can say where it arose.
  local ran, values = pcall(core.evaluate_model, model, points, draws)
  if tape and ran then
    local same, taped = pcall(core.evaluate_model, variant(model, { tape = tape }), points, draws)
    model.tape = same and probe.differences(values, taped, 1e-9):sum() == 0 and tape or nil
  end
  if ran and not model.tape and probe.differences(values, core.evaluate_model(model, points, draws), 0):sum() > 0 then
    trace.refuse_impure(request.name, origin)
  end
  if request.gradient and ran then
    check_gradient(request, model, points, draws)
  end
  model.gradient = request.gradient
  model.fingerprint = model.tape and outcome or ran and probe.digest(values)
  -- Advice on speed would only distract from the error of a function that never works.
  if not model.tape and (ran or pcall(core.evaluate_model, model, points:slice(1, 1), draws and draws:slice(1, 1))) then
    model.note = trace.slow_note(request.name, origin, tape and "gives other results than its tape" or outcome)
  end
  return model
end

return trace
