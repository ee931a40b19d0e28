-- The result of a bound: named numbers, and a table in which each carries its label.
local frame = require "ermine.frame"
local schema = require "ermine.schema"

local Report = schema.class("report", "Figures about a finite class. `table` is a frame that labels each as exact, "
  .. "estimated, proven or heuristic; the figures that it names are fields too.")

local report = {}

function Report:__tostring()
  return ("%s\n%s"):format(self.title, self.table)
end

---@param result table with a `title` and a `table`
---@return table
function report.new(result)
  return setmetatable(result, Report)
end

---@param title string
---@param rows table[] each {name, value, label, what it bounds}
---@return table
function report.of_bounds(title, rows)
  local result = { title = title, table = frame.from_rows({ "bound", "value", "label", "on" }, rows) }
  for _, row in ipairs(rows) do
    result[row[1]] = row[2]
  end
  return report.new(result)
end

return report
