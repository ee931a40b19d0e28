local batches = require "ermine.studies.batch"
local errors = require "ermine.errors"
local fields = require "ermine.studies.fields"
local fit = require "ermine.studies.fit"
local frame = require "ermine.frame"
local keys = require "ermine.keys"
local rates = require "ermine.studies.rates"
local runner = require "ermine.runner"
local schema = require "ermine.schema"
local search = require "ermine.studies.search"
local study = require "ermine.studies.study"
local types = require "ermine.types"

---One row of the table: a method at one value of the varied quantity.
---@class em.Point
---@field value number
---@field eps number
---@field batch em.Batch
---@field series em.Series
---@field estimate em.Estimate

---The varied name and its values.
---@param o table
---@return string
---@return number[]
local function varied(o)
  local names = keys(o.vary or { eps = true })
  local name = names[1]
  if #names ~= 1 or type(name) ~= "string" or ({ method = 1, n = 1, low = 1, high = 1, worst = 1 })[name] then
    errors.fail "vary must have one name, as in vary = {d = {4, 16, 64}}, other than method, n, low, high and worst"
  elseif name == "eps" and (o.vary ~= nil) == (o.eps ~= nil) then
    errors.fail "give eps, the accuracies to reach, once"
  elseif name ~= "eps" and #(o.eps or {}) ~= 1 then
    errors.fail("eps must be one number when %s varies", name)
  elseif name ~= "eps" and name ~= "sigma" and type(o.problem) ~= "function" and type(o.methods) ~= "function" then
    errors.fail("nothing depends on %s: make problem or methods a function of its value", name)
  end
  local item = name == "sigma" and types.probability or name == "eps" and types.positive or types.number
  local values = o.vary and schema.check_options({ { name, types.list_of(item), "the values" } }, o.vary)[name] or o.eps
  for i, value in ipairs(values) do
    values[i] = name ~= "eps" and math.tointeger(value) or value
  end
  return name, values
end

---@param o table
---@param key "problem"|"methods"
---@param value number
---@return table
local function option_at(o, key, value)
  if type(o[key]) ~= "function" then
    return o[key]
  end
  return schema.check_options({ fields[key] }, { [key] = o[key](value) })[key]
end

---Measures N for each method at each of `values`, which differ in eps at most.
---@param o table
---@param name string
---@param values number[]
---@param note fun(text: string)
---@param add fun(method_name: string, point: em.Point)
local function measure_points(o, name, values, note, add)
  local batch = batches.new({
    problem = option_at(o, "problem", values[1]),
    sigma = name == "sigma" and values[1] or o.sigma,
    trials = o.trials,
    confidence = o.confidence,
    seed = o.seed,
  }, note)
  local searches, points = {}, {}
  for _, entry in ipairs(option_at(o, "methods", values[1])) do
    for i, value in ipairs(values) do
      local eps = name == "eps" and value or o.eps[1]
      if i == 1 or entry.method.depends_on_eps then
        searches[#searches + 1] = { series = batch:series(entry.method, eps, entry.name), targets = {} }
      end
      local series = searches[#searches].series
      series.target.eps = math.min(series.target.eps, eps)
      table.insert(searches[#searches].targets, eps)
      points[#points + 1] = { name = entry.name, value = value, eps = eps, batch = batch, series = series }
    end
  end
  search.run(batch, searches, o.max_n)
  for _, point in ipairs(points) do
    point.estimate = search.estimate(point.series, point.eps)
    add(point.name, point)
  end
end

---N as a real number, in the data and in each resample.
---@param point em.Point
---@param cache table<em.Series, table> what was resampled for the points before
---@return number
---@return number[]
local function resampled_sizes(point, cache)
  if not cache[point.series] then
    local columns, quantiles = {}, {}
    for _, column in ipairs(point.series.columns) do
      columns[#columns + 1], quantiles[#quantiles + 1] = column.complete and column or nil, column.quantile
    end
    cache[point.series] = { columns, quantiles, point.batch:resample(columns):totable() }
  end
  local columns, quantiles, resamples = table.unpack(cache[point.series])
  local sizes = {}
  for i, values in ipairs(resamples) do
    sizes[i] = search.crossing(columns, values, point.eps)
  end
  return search.crossing(columns, quantiles, point.eps), sizes
end

---@param points em.Point[]
---@param x em.Array
---@param name string
---@return number? exponent nil unless one theorem covers every point
local function theory_of(points, x, name)
  local exponent, bounds = nil, {}
  for i, point in ipairs(points) do
    local own, bound = rates.at(point.batch.problems, point.series.method, point.estimate.n, point.eps)
    if not own or own ~= (exponent or own) or name ~= "eps" and not bound then
      return nil
    end
    exponent, bounds[i] = own, bound
  end
  if name == "eps" then
    return exponent
  end
  return name ~= "sigma" and fit.slope(x, schema.em.array(bounds)) + 0.0 or nil
end

---@param all em.Point[]
---@param name string
---@param confidence number
---@return em.Fit
local function fit_points(all, name, confidence)
  local points, x, y, resampled, cache = {}, {}, {}, {}, {}
  for _, point in ipairs(all) do
    if point.value > 0 and point.estimate.n > 1 and point.estimate.high < math.huge then
      points[#points + 1] = point
    end
  end
  local function abscissa(point)
    return name == "eps" and 1 / point.value or point.value
  end
  table.sort(points, function(a, b) return abscissa(a) < abscissa(b) end)
  if #points < 2 then
    return fit.none(("fewer than two positive values of %s have an N above 1 that was reached."):format(name))
  end
  for i, point in ipairs(points) do
    x[i], y[i], resampled[i] = abscissa(point), resampled_sizes(point, cache)
  end
  local xs = schema.em.array(x)
  local found = fit.power_law {
    x = xs,
    y = schema.em.array(y),
    resampled = schema.em.array(resampled):transpose(),
    exponent = function(slope) return math.abs(slope) < 1e-12 and 0.0 or slope end,
    confidence = confidence,
    theory = theory_of(points, xs, name),
  }
  found.centre[2] = 0 -- of the whole numbers that the figure shows
  for _, point in ipairs(points) do
    found.centre[2] = found.centre[2] + math.log(point.estimate.n) / #points
  end
  return found
end

---Adds a method's rows, notes and failures to the result.
---@param result table
---@param rows table[]
---@param method_name string
---@param points em.Point[]
---@param name string
local function report(result, rows, method_name, points, name)
  local counted, hardest = {}, points[1]
  for _, point in ipairs(points) do
    local estimate, series = point.estimate, point.series
    local worst = estimate.column.worst or (0 / 0)
    rows[#rows + 1] = { method_name, point.value, estimate.n, estimate.low, estimate.high, worst }
    if estimate.high == math.huge then
      point.batch.note(("%s: at %s = %g, %s by max_n, so the fit leaves it out."):format(method_name, name, point.value,
        estimate.n == math.huge and "the target is not reached" or "the interval is not closed"))
    end
    if not counted[series] then
      counted[series], result.failures = true, result.failures + study.count_failures(series, method_name)
    end
    result.checked = math.max(result.checked, series.columns[#series.columns].n)
    hardest = estimate.n > hardest.estimate.n and point or hardest
  end
  hardest.batch:note_replacement(hardest.estimate.n)
  hardest.batch:note_worst(hardest.estimate.column, method_name)
end

---@param o table
---@return em.Study
local function scaling(o)
  o.seed = runner.seed(o.seed)
  local name, values = varied(o)
  local notes, note = study.notebook()
  local result, points = { names = {}, fits = {}, notes = notes, failures = 0, checked = 0, seed = o.seed }, {}
  local function add(method_name, point)
    if not points[method_name] then
      points[method_name], result.names[#result.names + 1] = {}, method_name
    end
    table.insert(points[method_name], point)
  end
  local distinct = {}
  for _, value in ipairs(values) do
    distinct[value] = not distinct[value] or errors.fail("%s lists %g twice", name, value)
  end
  local fixed = type(o.problem) ~= "function"
  if name == "eps" and fixed and type(o.methods) ~= "function" then
    measure_points(o, name, values, note, add)
  else
    for _, value in ipairs(values) do
      measure_points(o, name, { value }, note, add)
    end
  end

  local rows, batch = {}, points[result.names[1]][1].batch
  for _, method_name in ipairs(result.names) do
    report(result, rows, method_name, points[method_name], name)
    result.fits[method_name] = fit_points(points[method_name], name, o.confidence)
  end
  local header = { "method", name, "n", "low", "high", #batch.problems > 1 and "worst" or nil }
  for _, row in ipairs(rows) do
    row[#header + 1] = nil
  end
  result.table = frame.from_rows(header, rows)
  result.title = ("Sample size for excess <= %s with probability %s on %s%s (checked up to N = %d)"):format(
    name == "eps" and "eps" or ("%g"):format(o.eps[1]), name == "sigma" and "1 - sigma" or ("%g"):format(1 - o.sigma),
    study.subject(batch.problems), fixed and "" or " and so on", result.checked)
  result.axes = {
    x = name,
    y = "n",
    xlabel = name == "eps" and "1 / eps" or name,
    ylabel = "sample size N",
    inverted = name == "eps",
    logx = math.min(table.unpack(values)) > 0,
    slope = function(exponent) return exponent end,
  }
  return study.new(result)
end

schema.define {
  name = "em.scaling",
  summary = "How the sample size grows with the accuracy, or with anything else, beside the theory's exponent.",
  formula = "N ~ eps^-a, or N ~ value^a",
  options = {
    { "problem", types.either(types.callback, fields.problems_type),
      "the problem, a list for the worst case, or a function of the varied value" },
    { "methods", types.either(types.callback, fields.methods_type),
      "the methods by name, or a function of the varied value that gives them" },
    { "eps", fields.one_or_more(types.positive), "the accuracies; just one if something else varies", optional = true },
    { "vary", types.table, "one name with its values, such as {d = {4, 16, 64}} or {sigma = ...}", optional = true },
    fields.sigma,
    fields.trials,
    fields.max_n,
    schema.CONFIDENCE,
    schema.SEED,
  },
  returns = "a study; its table has `method`, the varied name, `n`, `low`, `high`, and for a list `worst`",
  example = "print(em.scaling{problem = em.problems.growth(), methods = {offline = em.offline.erm()}, "
    .. "eps = {0.1, 0.03, 0.01}})",
  run = scaling,
}
