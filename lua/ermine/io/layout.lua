-- Works out from a CSV file's first rows how it is laid out, or says which option would settle it.
local core = require "ermine.core"
local errors = require "ermine.errors"

local SAMPLE_ROWS = 100

---@class em.Layout
---@field separator string
---@field decimal string
---@field grouped boolean whether the decimal mark is sure, so that other marks set thousands apart
---@field headings string[] one for each column, empty where it has none
---@field is_text boolean[]
---@field first_line integer of the data

---@return "missing"|"number"|"text"
local function kind(cell)
  local found = core.csv_cell(cell or "", ".")
  return found == "text" and core.csv_cell(cell, ",") or found
end

local function count_kind(row, wanted)
  local count = 0
  for _, cell in ipairs(row) do
    count = count + (kind(cell) == wanted and 1 or 0)
  end
  return count
end

---The position of the last filled cell.
local function extent(row)
  local last = #row
  while row[last] == "" do
    last = last - 1
  end
  return last
end

---The most common number of cells, and how many rows have it.
local function usual_width(rows)
  local counts, width, most = {}, 0, 0
  for i = 1, #rows do
    local cells = #rows[i]
    local count = (counts[cells] or 0) + 1
    counts[cells] = count
    if count > most or count == most and cells > width then
      width, most = cells, count
    end
  end
  return width, most
end

---The separator on which most rows agree. A comma loses ties, since it may be a decimal mark.
local function find_separator(text)
  local function holds(separator) return text:find(separator, 1, true) end
  if not (holds "\t" or holds ";" or holds "|" or holds " ") then
    return ","
  end
  local best, best_votes = ",", 0
  for separator in ("\t;|, "):gmatch "." do
    if (separator ~= " " or best_votes == 0) and holds(separator) then
      local rows = core.csv_sample(text, separator, SAMPLE_ROWS)
      local width, votes = usual_width(rows)
      if width > 1 and votes > best_votes and (separator ~= " " or count_kind(rows[#rows], "text") == 0) then
        best, best_votes = separator, votes
      end
    end
  end
  return best
end

---Removes the rows above the table: comments, and text that does not span its columns.
---@return integer width, table? title
local function drop_titles(rows)
  local usual, width, title = usual_width(rows), 0, nil
  for _, row in ipairs(rows) do
    width = #row == usual and math.max(width, extent(row)) or width
    if width == usual then
      break
    end
  end
  while #rows > 1 and kind(rows[1][1]) == "text" do
    local comment = rows[1][1]:find "^# "
    local narrow = extent(rows[1]) < width and (#rows[1] < usual or extent(rows[1]) <= 2)
    if not (narrow or extent(rows[1]) > usual or comment and count_kind(rows[2], "number") == 0) then
      break
    end
    local row = table.remove(rows, 1)
    title = not comment and row or title
  end
  return math.max(width, extent(rows[1])), title
end

---Whether every text of the first row comes again below it, as labels do.
local function texts_recur(rows)
  for j, cell in ipairs(rows[1]) do
    local recurs = kind(cell) ~= "text"
    for i = 2, #rows do
      recurs = recurs or rows[i][j] == cell
    end
    if not recurs then
      return false
    end
  end
  return true
end

---Whether the first row reads 0, 1, 2, ..., the names that pandas gives, above a row of fractions.
local function counts_columns(rows)
  local first = table.concat(rows[1], " "):gsub("^ ", "") .. " "
  return (first == "0 1 " or first:find "^0 1 2 ") and rows[2] and table.concat(rows[2]):find "%."
end

local function has_header(rows, title)
  if count_kind(rows[1], "number") == 0 and count_kind(rows[1], "text") > 0 then
    return true
  elseif title then
    errors.fail("line %d is a title or a header that does not fit line %d; set skip, separator or decimal",
      title.line, rows[1].line)
  elseif not texts_recur(rows) or counts_columns(rows) then
    errors.fail("line %d could be names or data; set header to true or false", rows[1].line)
  end
  return false
end

---The decimal mark that the numbers show, if any does.
---@return string?
local function find_decimal(rows, separator)
  local doubt
  for _, row in ipairs(rows) do
    for _, cell in ipairs(row) do
      local point, comma = core.csv_cell(cell, ".") == "number", core.csv_cell(cell, ",") == "number"
      if point ~= comma then
        return point and "." or ","
      elseif point and not doubt and cell:find(separator == ";" and "[.,]" or ",") then
        doubt = { row.line, cell }
      end
    end
  end
  if doubt then
    errors.fail("line %d: '%s' could be a fraction or thousands; set decimal to \".\" or \",\"", doubt[1], doubt[2])
  end
end

local function holds_only_text(rows, j)
  local found = false
  for _, row in ipairs(rows) do
    local cell = kind(row[j])
    if cell == "number" then
      return false
    end
    found = found or cell == "text"
  end
  return found
end

---@param text string
---@param o { separator: string?, decimal: string?, header: boolean? }
---@return em.Layout
return function(text, o)
  local separator = o.separator or o.decimal == "," and not text:find "[;\t|\"]" and ";" or find_separator(text)
  local rows, why = core.csv_sample(text, separator, SAMPLE_ROWS)
  if why or #rows == 0 then
    errors.fail(why or "the file is empty")
  end
  local width, title = drop_titles(rows)
  local header, first_line = {}, rows[1].line
  if o.header or o.header == nil and has_header(rows, title) then
    header = table.remove(rows, 1)
    header[1], first_line = header[1]:gsub("^# ", ""), first_line + 1 -- numpy writes "# a,b"
  elseif title then
    errors.fail("line %d does not have the table's %d column(s); set skip", title.line, width)
  end
  width = #header > width and usual_width(rows) == #header and #header or width
  local decimal = o.decimal or find_decimal(rows, separator)
  local headings, is_text = {}, {}
  for j = 1, width do
    headings[j], is_text[j] = select(2, core.csv_cell(header[j] or "", ".")), holds_only_text(rows, j)
  end
  return {
    separator = separator,
    decimal = decimal or ".",
    grouped = decimal ~= nil,
    headings = headings,
    is_text = is_text,
    first_line = first_line,
  }
end
