-- How arrays print: six digits, and only the two ends of a long side.
local core = require "ermine.core"
local terminal = require "ermine.terminal"

---@param vector em.Array|false
---@param positions (integer|false)[]
---@return string[]
local function cells(vector, positions)
  local texts = {}
  for k, i in ipairs(positions) do
    local entry = vector and i and vector[i]
    texts[k] = not entry and "..." or entry ~= entry and "nan" or ("%.6g"):format(entry)
  end
  return texts
end

---@param matrix em.Array
---@param most_columns integer
---@return string
local function matrix_text(matrix, most_columns)
  local columns, rows, widths = terminal.ends(matrix.cols, most_columns, 3), {}, {}
  for k, i in ipairs(terminal.ends(matrix.rows, 20, 3)) do
    rows[k] = cells(i and matrix[i], columns)
    for j, cell in ipairs(rows[k]) do
      widths[j] = math.max(widths[j] or 0, #cell)
    end
  end
  local lines = { ("%d by %d matrix"):format(matrix.rows, matrix.cols) }
  for k, row in ipairs(rows) do
    for j, cell in ipairs(row) do
      row[j] = (" "):rep(2 + widths[j] - #cell) .. cell
    end
    lines[k + 1] = table.concat(row)
  end
  return table.concat(lines, "\n")
end

---@param array em.Array
---@return string
return function(array)
  if core.array_kind(array) == "matrix" then
    return terminal.fit(8, 2, function(most) return matrix_text(array, most) end)
  end
  return terminal.fit(20, 2, function(most)
    local text = "[" .. table.concat(cells(array, terminal.ends(#array, most, 3)), ", ") .. "]"
    return #array > most and ("%s (%d entries)"):format(text, #array) or text
  end)
end
