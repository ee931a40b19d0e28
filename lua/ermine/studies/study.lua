-- What em.learning_curve and em.scaling return: a table, fits, notes and a figure.
local drawable = require "ermine.plot.drawable"
local frame = require "ermine.frame"
local frame_text = require "ermine.frame.text"
local schema = require "ermine.schema"

---How a study is drawn.
---@class em.Axes
---@field x string the table's column for each axis
---@field y string
---@field xlabel string
---@field ylabel string
---@field inverted boolean? the figure shows 1 / x
---@field logx boolean? false if some x is not positive
---@field slope fun(exponent: number): number? of ln y on the ln x shown

---@class em.Study
---@field title string
---@field table em.Frame
---@field names string[] the methods, in order
---@field fits table<string, em.Fit>
---@field notes string[]
---@field failures integer
---@field axes em.Axes
local Study = schema.class("study", "The result of a study: its `table`, the `fits` of each method by name, `notes` "
  .. "on how it was measured, and the count of trials with no answer, `failures`.")

local study = {}

---A list of notes, and the function that adds one unless it is there already.
---@return string[]
---@return fun(text: string)
function study.notebook()
  local notes, seen = {}, {}
  return notes, function(text)
    notes[#notes + 1] = not seen[text] and text or nil
    seen[text] = true
  end
end

---@param problems em.Problem[]
---@return string
function study.subject(problems)
  return #problems == 1 and problems[1].name
    or ("the worst of %d problems, %s to %s"):format(#problems, problems[1].name, problems[#problems].name)
end

---@param series em.Series
---@param column em.Column one with failures
---@return string
local function replay_advice(series, column)
  local eps = series.target.eps and (", eps = %.6g"):format(series.target.eps) or ""
  return #column.excess > 1 and "" or (" em.run replays one with n = %d, seed = %d, trial = %d%s."):format(
    column.n, series.seed, column.excess[1]:argmax(), eps)
end

---Counts the trials that gave no answer, and notes them.
---@param series em.Series
---@param name string
---@return integer
function study.count_failures(series, name)
  local failures, last = 0, series.columns[1]
  for _, column in ipairs(series.columns) do
    failures, last = failures + column.failures, column.failures > 0 and column or last
  end
  if failures > 0 then
    series.target.note(("%s: %d runs, at N up to %d, diverged or had no answer; each counts as infinite excess.")
      :format(name, failures, last.n) .. replay_advice(series, last))
  end
  return failures
end

---@param fields em.Study
---@return em.Study
function study.new(fields)
  return setmetatable(fields, Study)
end

function Study:__tostring()
  local names, columns = frame.parts(self.table)
  local lines = { self.title, frame_text.plain(names, columns, 200) }
  for _, name in ipairs(self.names) do
    lines[#lines + 1] = ("%s: %s"):format(name, self.fits[name])
  end
  return table.concat(table.move(self.notes, 1, #self.notes, #lines + 1, lines), "\n")
end

local EXAMPLE = "local study = em.learning_curve{problem = em.problems.growth(), methods = {em.offline.erm()}, "
  .. "n = {16, 64, 256}}\n"

schema.define {
  name = "study:summary",
  self = Study,
  summary = "The fitted exponents beside the theory's.",
  returns = "a frame with `method`, `exponent`, `low`, `high` and `theory`; what is unknown is missing",
  example = EXAMPLE .. "print(study:summary())",
  run = function(self)
    local rows, missing = {}, 0 / 0
    for i, name in ipairs(self.names) do
      local fit = self.fits[name]
      rows[i] = { name, fit.exponent or missing, fit.low or missing, fit.high or missing, fit.theory or missing }
    end
    return frame.from_rows({ "method", "exponent", "low", "high", "theory" }, rows)
  end,
}

---A method's points with their band, and the theory's slope through their middle.
---@param self em.Study
---@param index integer
---@param word string what stands before an exponent
---@return table points
---@return table? theory
local function method_series(self, index, word)
  local name, axes = self.names[index], self.axes
  local rows, fit = self.table:where(function(row) return row.method == name end), self.fits[name]
  local x = axes.inverted and 1 / rows:column(axes.x) or rows:column(axes.x)
  local label = fit.exponent and ("%s: %s%.2f"):format(name, word, fit.exponent)
    or rows:column(axes.y):min() == math.huge and name .. ": no finite value" or name
  local points = {
    x = x, y = rows:column(axes.y), low = rows.low, high = rows.high,
    label = label, style = "linespoints",
    color = index,
  }
  local slope = fit.exponent and fit.theory and axes.slope(fit.theory)
  if not slope then
    return points
  end
  points.label = ("%s (theory %.3g)"):format(label, fit.theory)
  local ends = schema.em.array { x:min(), (x:max()) }
  local line = schema.em.exp((schema.em.log(ends) - fit.centre[1]) * slope + fit.centre[2])
  return points, { x = ends, y = line, style = "dashed", color = index }
end

---@param self em.Study
---@param is_alone boolean? so that the legend has room
---@return table
local function panel(self, is_alone)
  local plot = { xlabel = self.axes.xlabel, ylabel = self.axes.ylabel, logx = self.axes.logx ~= false, logy = true }
  for index in ipairs(self.names) do
    local points, theory = method_series(self, index, is_alone and "exponent " or "")
    plot[#plot + 1] = points
    plot[#plot + 1] = theory
  end
  return plot
end

drawable(Study, {
  summary = "Draws each method with its band on log axes; a dashed line has the theory's slope.",
  example = EXAMPLE,
  panel = panel,
})

return study
