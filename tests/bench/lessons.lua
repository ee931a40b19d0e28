-- How long the slowest step of each lesson keeps a class waiting for its picture.
local core = require "ermine.core"
local lesson = require "ermine.lesson"
local plot = require "ermine.plot"
require "ermine"

local cases = {}
for i, name in ipairs((lesson.bundled())) do
  cases[i] = {
    name = name,
    limit = 2,
    run = function()
      local opened, slowest = lesson.open(name), 0
      for index = 1, #opened.steps do
        local start = core.cpu_seconds()
        local _, figures = opened:run(index)
        for _, figure in ipairs(figures) do
          plot.render(figure, "text")
        end
        slowest = math.max(slowest, core.cpu_seconds() - start)
      end
      return slowest
    end,
  }
end
return cases
