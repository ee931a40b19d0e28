-- Gives a class of results its two methods for drawing, which take any options of em.plot.
local schema = require "ermine.schema"
local types = require "ermine.types"

local OVERRIDES = { "options", types.table, "any options of em.plot, such as `title` or `file`", default = {} }

---Lays the user's series and options over a ready table for em.plot.
---@param plot table
---@param overrides table
---@return table plot
local function overlay(plot, overrides)
  table.move(overrides, 1, #overrides, #plot + 1, plot)
  for key, value in pairs(overrides) do
    plot[key] = math.type(key) and plot[key] or value
  end
  return plot
end

---Defines `:panel` and `:plot`. The example must make a variable that is named like the class.
---@param class table
---@param figure { summary: string, example: string, panel: fun(self: table, is_alone: boolean): table }
return function(class, figure)
  local name = class.__name
  schema.define {
    name = name .. ":panel",
    self = class,
    summary = ("The figure of %s:plot as a table for em.plot, to change or to place among `panels`."):format(name),
    args = { OVERRIDES },
    returns = "table",
    example = figure.example .. ('em.plot{panels = {%s:panel{title = "(a)"}}, file = "panels.svg"}'):format(name),
    run = function(self, overrides) return overlay(figure.panel(self, false), overrides) end,
  }
  schema.define {
    name = name .. ":plot",
    self = class,
    summary = figure.summary,
    args = { OVERRIDES },
    example = figure.example .. ('%s:plot{file = "%s.svg"}'):format(name, name),
    run = function(self, overrides) return schema.em.plot(overlay(figure.panel(self, true), overrides)) end,
  }
end
