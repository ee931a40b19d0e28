-- From CSV text to a frame.
local column = require "ermine.frame.column"
local core = require "ermine.core"
local errors = require "ermine.errors"
local find_layout = require "ermine.io.layout"
local frame = require "ermine.frame"

---Blanks the first lines, so that the others keep their numbers.
local function skip_lines(text, count)
  local position = 1
  for _ = 1, count do
    position = text:match("^[^\r\n]*\r\n()", position) or text:match("^[^\r\n]*[\r\n]()", position)
    if not position then
      errors.fail("skip is %d, which leaves no line", count)
    end
  end
  return count > 0 and ("\n"):rep(count) .. text:sub(position) or text
end

local function check_utf8(text, texts)
  if not utf8.len(table.concat(texts, "\n")) then
    local position = select(2, utf8.len(text))
    local _, breaks = text:sub(1, position):gsub("\n", "")
    errors.fail("line %d is not UTF-8; save the file as UTF-8", breaks + 1)
  end
end

---Reads every column. Text among mostly numbers is a mistake; otherwise the column is text.
local function read_columns(text, layout, names, missing)
  local columns, last_line =
    core.csv_read(text, layout.separator, layout.decimal, layout.grouped, layout.first_line, layout.is_text, missing)
  local again = false
  for j, found in ipairs(columns) do
    if found.strays > 0 and found.numeric >= found.strays then
      errors.fail("line %d: column '%s' holds numbers, but '%.40s' is not one; correct it, add it to the option "
        .. "missing, or name the column in the option text", found.stray_line, names[j], found.stray:gsub("%z", " "))
    elseif found.strays > 0 then
      layout.is_text[j], again = true, true
    end
  end
  if again then
    return read_columns(text, layout, names, missing)
  end
  return columns, last_line
end

---Whether the last row is called a total and holds the sum of a column.
local function ends_in_total(columns)
  local count, labelled, summed = #columns[1], false, false
  for _, values in ipairs(count > 2 and columns or {}) do
    labelled = labelled or column.is_text(values) and values[count]:lower():find "%f[%a]totals?%f[%A]"
  end
  for _, values in ipairs(labelled and columns or {}) do
    if not column.is_text(values) then
      local above = core.present_entries(values, 1, count - 1)
      summed = summed or #above > 1 and math.abs(above:sum() - values[count]) < 1e-4 * math.abs(values[count])
    end
  end
  return summed
end

---Whether a column only counts the rows, from 0 or 1.
local function counts_rows(values)
  if column.is_text(values) or #values < 2 or values[1] ~= 0 and values[1] ~= 1 then
    return false
  end
  return core.elementwise.eq(values + (1 - values[1]), core.shape.ones(#values):cumsum()):min() == 1
end

---@param text string
---@param o table the options of `em.read.csv`
---@return em.Frame
return function(text, o)
  local declared = text:match '^"?sep=(%p)"?[\r\n]' -- as spreadsheets write it
  text, o.separator = skip_lines(text, o.skip or declared and 1 or 0), o.separator or declared
  local layout, names, place = find_layout(text, o), {}, {}
  check_utf8(text, layout.headings)
  for j, heading in ipairs(layout.headings) do
    names[j] = heading ~= "" and heading or "x" .. j
    place[names[j]] = j
  end
  for _, name in ipairs(o.text or {}) do
    layout.is_text[place[name] or errors.fail("there is no column '%s'%s", name, errors.suggest(name, names))] = true
  end
  local found, last_line = read_columns(text, layout, names, o.missing)
  local kept, columns = {}, {}
  local unnamed_first = layout.headings[1] == "" and (layout.headings[2] or "") ~= ""
  for j, name in ipairs(names) do
    -- pandas and R write row numbers under an empty heading; a model must not take them for a feature.
    local index = j == 1 and unnamed_first and counts_rows(found[j].values)
    if layout.headings[j] ~= "" or found[j].filled > 0 and not index then
      kept[#kept + 1], columns[#kept + 1] = name, found[j].values
      check_utf8(text, layout.is_text[j] and found[j].values or {})
    end
  end
  if #columns == 0 then
    errors.fail "no column has a name or a value"
  elseif o.totals == nil and ends_in_total(columns) then
    errors.fail('line %d is a row of totals; set totals to "drop" or "keep"', last_line)
  end
  local result = frame.adopt(kept, columns)
  return o.totals == "drop" and #result > 1 and result:head(#result - 1) or result
end
