-- Width and colour of standard output.
local core = require "ermine.core"

local terminal = {}

local STYLES = { bold = "1", faint = "2", red = "31", green = "32", yellow = "33", blue = "34", cyan = "36" }

---@return integer? columns nil unless standard output is a terminal
function terminal.columns()
  local columns = core.is_terminal(io.stdout) and core.screen_size()
  return columns and columns > 0 and columns or nil
end

---@param stream file*?
---@return boolean
function terminal.has_color(stream)
  return core.is_terminal(stream or io.stdout) and (os.getenv "NO_COLOR" or "") == "" and os.getenv "TERM" ~= "dumb"
end

---@param style string? a key of STYLES
---@param text string
---@param stream file*? where it will be written; by default standard output
---@return string
function terminal.paint(style, text, stream)
  return style and terminal.has_color(stream) and ("\27[%sm%s\27[0m"):format(STYLES[style], text) or text
end

---@param text string
---@return integer
function terminal.width(text)
  text = text:gsub("\27%[[%d;]*m", "")
  return utf8.len(text) or #text
end

---Fills lines with the words of `text`. The first follows `lead`, and the rest line up under it.
---@param text string
---@param lead string?
---@return string
function terminal.wrap(text, lead)
  lead = lead or ""
  local margin, limit = terminal.width(lead), math.min(terminal.columns() or 100, 100) - 1
  local pieces, used = { lead }, margin
  for word in text:gmatch "[^ \t\r\n]+" do
    local width = terminal.width(word)
    if used > margin then
      local fits = used + 1 + width <= limit
      pieces[#pieces + 1], used = fits and " " or "\n" .. (" "):rep(margin), fits and used + 1 or margin
    end
    pieces[#pieces + 1], used = word, used + width
  end
  return table.concat(pieces)
end

---Which of `count` positions to show: all, or beyond `most` a few at each end, with false between.
---@param count integer
---@param most number
---@param ends integer
---@return (integer|false)[]
function terminal.ends(count, most, ends)
  local positions = {}
  ends = count > most and math.min(ends, most // 2) or count
  for k = 1, count > most and 2 * ends + 1 or count do
    positions[k] = k <= ends and k or k > ends + 1 and count - 2 * ends - 1 + k
  end
  return positions
end

---The text that `render(count)` gives for the largest count, down to `least`, that fits the terminal.
---@param most integer
---@param least integer
---@param render fun(count: integer): string
---@return string
function terminal.fit(most, least, render)
  local columns = terminal.columns()
  for count = most, columns and least + 1 or most + 1, -1 do
    local text, widest = render(count), 0
    for line in text:gmatch "[^\n]+" do
      widest = math.max(widest, terminal.width(line))
    end
    if widest <= columns then
      return text
    end
  end
  return render(columns and least or most)
end

return terminal
