-- The gnuplot terminal behind each kind of output.
local core = require "ermine.core"
local terminal = require "ermine.terminal"
local text = require "ermine.plot.text"

---@class em.Device
---@field terminal string what follows "set terminal"
---@field room number[] the figure's width in characters and height in lines
---@field quote fun(value: string, is_format: boolean?): string for users' text
---@field power string the format of a tick at a multiple of a power of ten
---@field plain string gnuplot's format for other ticks
---@field tick_scale string
---@field mark_size number
---@field strips integer? how finely a curve's x can be told apart; nil if the viewer can zoom without limit
---@field is_text boolean?
local device = {}

local PIXELS_PER_INCH = 144
local STRIPS_PER_PIXEL = { png = 1, sixel = 1, text = 1, svg = 2, pdf = 2, tex = 2 }
local installed

---The first of these terminals that gnuplot has.
---@param ... string
---@return string?
local function available(...)
  installed = installed or core.gnuplot 'set print "-"; print " ".GPVAL_TERMINALS." "'
  for _, name in ipairs { ... } do
    if installed:find(" " .. name .. " ", 1, true) then
      return name
    end
  end
end

---The terminal that can open a window here, if any.
---@return string?
function device.window()
  local display = (os.getenv "DISPLAY" or "") .. (os.getenv "WAYLAND_DISPLAY" or "")
  return display ~= "" and available("qt", "wxt", "x11") or nil
end

---@param result em.Device
---@param figure table
local function use_characters(result, figure)
  local columns, rows = core.screen_size()
  local colored = terminal.has_color()
  local width = columns and columns >= 40 and math.min(columns - 1, 110 * figure.columns) or 79 * figure.columns
  local height = (rows and rows >= 16 and math.min(rows - 2, 30) or 24) * figure.rows
  local name = colored and available "block" and "block braille" or "dumb nofeed"
  result.terminal = ("%s size %d,%d noenhanced %s"):format(name, width, height, colored and "ansi256" or "mono")
  result.room, result.is_text, result.tick_scale = { width, height }, true, "0"
  result.power, result.plain = "%s10^%d", "g"
end

---@param format string png, svg, pdf, tex, gp, window, text or sixel
---@param figure table
---@return em.Device
function device.new(format, figure)
  local width, height, points = figure.size[1], figure.size[2], figure.font.size
  -- The svg terminal leaves no room for text that its fontscale enlarges.
  local size = format == "svg" and 1.75 * points or points
  local font = "font " .. text.quote(("%s,%g"):format(figure.font.name == "" and "sans" or figure.font.name, size))
  local pixels = ("size %d,%d %s"):format(width, height, font)
  local inches = ("size %.3fin,%.3fin"):format(width / PIXELS_PER_INCH, height / PIXELS_PER_INCH)
  local escape = format == "tex" and not figure.raw_tex and text.escape_tex or tostring
  local result = {
    terminal = ({
      png = ("pngcairo %s fontscale 1.3 linewidth 1.6 pointscale 1.6 dashlength 2.4 rounded"):format(pixels),
      svg = ('svg %s linewidth 1.6 dashlength 1.6 rounded background "white"'):format(pixels),
      pdf = ("pdfcairo %s %s fontscale 0.65 linewidth 1.1 pointscale 0.65 dashlength 1.8 rounded"):format(inches, font),
      tex = ('tikz %s font ",%g"'):format(inches, points),
      sixel = "sixelgd truecolor " .. pixels,
      window = format == "window" and ("%s %s"):format(device.window(), pixels) or nil,
    })[format],
    room = { width / (1.05 * points), height / (2.6 * points) },
    quote = function(value, is_format)
      return text.quote(is_format and escape(value):gsub("%%", "%%%%") or escape(value))
    end,
    power = format == "tex" and "%s$10^{%d}$" or "%s10^{%d}",
    strips = STRIPS_PER_PIXEL[format] and STRIPS_PER_PIXEL[format] * width // figure.columns,
    plain = "h",
    tick_scale = "0.6,0.3",
    mark_size = format == "tex" and 1.3 or 0.9,
  }
  if format == "text" then
    use_characters(result, figure)
  end
  return result
end

return device
