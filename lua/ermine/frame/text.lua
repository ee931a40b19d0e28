-- Columns as an aligned table: for the terminal, Markdown or LaTeX.
local column = require "ermine.frame.column"
local terminal = require "ermine.terminal"

local text = {}

local MOST_ROWS, END_ROWS, MOST_COLUMNS, END_COLUMNS, LONGEST = 60, 5, 12, 4, 60

---A whole part is never cut short: 123456 is not shown as 1.235e+05.
---@param value number
---@param digits integer
---@return string
local function number_text(value, digits)
  if value ~= value then
    return "NA"
  end
  local size = math.abs(value)
  local whole = size < 1e15 and value % 1 == 0 or size < 1e9 and size >= 10 ^ digits - 0.5
  return (whole and "%.0f" or "%." .. digits .. "g"):format(value)
end

local function width(cell)
  return utf8.len(cell) or #cell
end

---The heading and cells of one column, padded to one width.
---@return string[]
local function padded(name, values, rows, style, digits)
  local cells, is_text = { style.text(name) }, column.is_text(values)
  local widest = math.max(width(cells[1]), style.narrowest or 0)
  for k, i in ipairs(rows) do
    local value = i and values[i]
    cells[k + 1] = not value and "..."
      or is_text and style.text(value == "" and "NA" or value)
      or style.number(number_text(value, digits))
    widest = math.max(widest, width(cells[k + 1]))
  end
  for k, cell in ipairs(cells) do
    local gap = (" "):rep(widest - width(cell))
    cells[k] = is_text and cell .. gap or gap .. cell
  end
  return cells
end

---@return string[] lines, string[][] cells
local function layout(names, columns, rows, style, digits)
  local cells, lines = {}, {}
  for j, name in ipairs(names) do
    cells[j] = padded(name, columns[j], rows, style, digits)
  end
  for k = 1, #rows + 1 do
    local row = {}
    for j = 1, #names do
      row[j] = cells[j][k]
    end
    lines[k] = style.row:format(table.concat(row, style.between)):match "^(.*%S)" or ""
  end
  return lines, cells
end

local function all_rows(columns)
  return terminal.ends(#(columns[1] or {}), math.huge, 0)
end

local PLAIN = {
  row = "%s",
  between = "  ",
  number = tostring,
  text = function(cell)
    cell = cell:gsub("%c", " ")
    return (utf8.len(cell) or 0) > LONGEST and cell:sub(1, utf8.offset(cell, LONGEST - 2) - 1) .. "..." or cell
  end,
}

---@param names string[]
---@param columns em.Values[]
---@param most_rows number? beyond which only the ends are shown
---@return string
function text.plain(names, columns, most_rows)
  most_rows = most_rows or MOST_ROWS
  local count = #(columns[1] or {})
  local rows = terminal.ends(count, most_rows, END_ROWS)
  return terminal.fit(MOST_COLUMNS, 2, function(most_columns)
    local some_names, some_columns = {}, {}
    for k, j in ipairs(terminal.ends(#names, most_columns, END_COLUMNS)) do
      some_names[k], some_columns[k] = names[j] or "...", columns[j] or {}
    end
    local lines = layout(some_names, some_columns, rows, PLAIN, 5)
    if count == 0 or count > most_rows or #names > most_columns then
      lines[#lines + 1] = ("(%d rows, %d columns)"):format(count, #names)
    end
    return table.concat(lines, "\n")
  end)
end

local MARKDOWN = {
  row = "| %s |",
  between = " | ",
  narrowest = 3,
  number = tostring,
  text = function(cell) return (cell:gsub("[\\`*_|<>%[%]&~$^@]", "\\%0"):gsub("%c", " ")) end,
}

---@param names string[]
---@param columns em.Values[]
---@param digits integer
---@return string
function text.markdown(names, columns, digits)
  local lines, cells = layout(names, columns, all_rows(columns), MARKDOWN, digits)
  local rules = {}
  for j, values in ipairs(columns) do
    rules[j] = (column.is_text(values) and ":%s" or "%s:"):format(("-"):rep(width(cells[j][1]) - 1))
  end
  table.insert(lines, 2, MARKDOWN.row:format(table.concat(rules, MARKDOWN.between)))
  return table.concat(lines, "\n")
end

-- Braces keep [ and * from being taken as arguments of the \\ before them, and break ligatures.
local LATEX_ESCAPES = {
  ["\\"] = "\\textbackslash{}",
  ["~"] = "\\textasciitilde{}",
  ["^"] = "\\textasciicircum{}",
  ["<"] = "\\textless{}",
  [">"] = "\\textgreater{}",
  ["|"] = "\\textbar{}",
  ["`"] = "\\textasciigrave{}",
  ["["] = "{[}",
  ["*"] = "{*}",
}

local LATEX = {
  row = "%s \\\\",
  between = " & ",
  number = function(cell)
    local typeset = cell:gsub("inf", "\\infty"):gsub("e%+?(%-?)0*(%d+)", " \\times 10^{%1%2}")
    return cell == "NA" and cell or "$" .. typeset .. "$"
  end,
  text = function(cell)
    cell = cell:gsub("[\\~^<>|`%[*#$%%&_{}]", function(mark) return LATEX_ESCAPES[mark] or ("\\" .. mark) end)
    return (cell:gsub("%-%-+", function(dashes) return ("-{}"):rep(#dashes) end):gsub("%c", " "))
  end,
}

---@param names string[]
---@param columns em.Values[]
---@param digits integer
---@return string
function text.latex(names, columns, digits)
  local lines, sides = layout(names, columns, all_rows(columns), LATEX, digits), {}
  for j, values in ipairs(columns) do
    sides[j] = column.is_text(values) and "l" or "r"
  end
  table.insert(lines, 2, "\\hline")
  local frame = "\\begin{tabular}{%s}\n\\hline\n%s\n\\hline\n\\end{tabular}"
  return frame:format(table.concat(sides), table.concat(lines, "\n"))
end

return text
