-- em.plot: turns a figure into a gnuplot script, and that into a file, a window or text.
local core = require "ermine.core"
local device = require "ermine.plot.device"
local draw_panel = require "ermine.plot.panel"
local errors = require "ermine.errors"
local files = require "ermine.files"
local options = require "ermine.plot.options"
local runner = require "ermine.runner"
local schema = require "ermine.schema"

local plot = {}

local FILE_FORMATS = { png = true, svg = true, pdf = true, tex = true, gp = true }

---@param figure table
---@param target em.Device
---@return string
local function script(figure, target)
  local lines, hidden = { "set encoding utf8", target.terminal and "set terminal " .. target.terminal }, 0
  local top = figure.title and 1 - 1.6 / target.room[2] or 1
  local width, height = 1 / figure.columns, top / figure.rows
  local is_grid = #figure.panels > 1 or figure.title
  lines[#lines + 1] = is_grid and "set multiplot" or nil
  for k, panel in ipairs(figure.panels) do
    if is_grid then
      local row, column = (k - 1) // figure.columns, (k - 1) % figure.columns
      local place = "reset; set origin %f,%f; set size %f,%f"
      lines[#lines + 1] = place:format(column * width, math.max(0, top - (row + 1) * height), width, height)
    end
    if k == 1 and figure.title then
      local label = "set label %s at screen 0.5,%f center noenhanced"
      lines[#lines + 1] = label:format(target.quote(figure.title), 0.4 + 0.6 * top)
    end
    local commands, count = draw_panel(panel, { target.room[1] * width, target.room[2] * height }, target)
    lines[#lines + 1], hidden = commands, hidden + count
  end
  lines[#lines + 1] = is_grid and "unset multiplot" or nil
  if hidden > 0 then
    io.stderr:write(("em.plot: left out %d point(s) that are not positive, on a log axis\n"):format(hidden))
  end
  return table.concat(lines, "\n") .. "\n"
end

---The bytes of a figure, with no file written.
---@param figure table from `plot.figure`, or as an interceptor receives it
---@param format string png, svg, pdf, tex, gp, text or sixel
---@return string
function plot.render(figure, format)
  if not runner.is_heard() then
    return ""
  end
  local commands = script(figure, device.new(format, figure))
  return format == "gp" and commands or core.gnuplot(commands)
end

---Checks what em.plot would be given.
---@param given table
---@return table figure
function plot.figure(given)
  return options.figure(schema.check_options(options.fields, given, options.series))
end

---@type fun(figure: table)?
local interceptor

---Hands every figure to `receive` in place of showing it; a named file is still written.
---@param receive fun(figure: table)? nil to stop
---@return fun(figure: table)? previous
function plot.intercept(receive)
  local previous = interceptor
  interceptor = receive
  return previous
end

---Draws a figure in a window or the terminal.
---@param figure table
function plot.show(figure)
  local format = figure.terminal or core.screen_size() and device.window() and "window" or "text"
  if format == "window" then
    if not device.window() then
      errors.fail "a window needs a display and a gnuplot that can use it (Debian package gnuplot-qt)"
    end
    -- A display that is named may still be out of reach.
    local opened, why = pcall(core.gnuplot, script(figure, device.new(format, figure)), true)
    if opened then
      return
    elseif figure.terminal then
      error(why, 0)
    end
    format = "text"
  end
  print((plot.render(figure, format):gsub(" +\n", "\n"):gsub("\n+$", "")))
end

schema.define {
  name = "em.plot",
  summary = "Draws series of points, or heat maps, with gnuplot: to a file, a window or the terminal.",
  options = options.fields,
  items = options.series,
  returns = "the path written, if any",
  example = 'local x = em.linspace(0, 6, 50); em.plot{{x = x, y = em.sin(x), label = "sin"}, terminal = "text"}',
  run = function(given)
    local figure, path = options.figure(given), nil
    if figure.file then
      local format = (figure.file:match "%.(%w+)$" or ""):lower()
      if not FILE_FORMATS[format] then
        errors.fail("file must end in .png, .svg, .pdf, .tex or .gp; got '%s'", figure.file)
      end
      path = files.write(figure.file, plot.render(figure, format))
    end
    if interceptor then
      interceptor(figure)
    elseif not path then
      return plot.show(figure)
    end
    return path
  end,
}

return plot
