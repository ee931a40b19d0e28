-- How arrays print: six digits, and only the two ends of a long side.
local core = require "ermine.core"

---The positions to show; false marks those left out.
---@param count integer
---@param most integer
---@return (integer|false)[]
local function shown(count, most)
  if count > most then
    return { 1, 2, 3, false, count - 2, count - 1, count }
  end
  local positions = {}
  for i = 1, count do
    positions[i] = i
  end
  return positions
end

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
---@return string
local function matrix_text(matrix)
  local columns, rows, widths = shown(matrix.cols, 8), {}, {}
  for k, i in ipairs(shown(matrix.rows, 20)) do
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
    return matrix_text(array)
  end
  local positions = shown(#array, 20)
  local text = "[" .. table.concat(cells(array, positions), ", ") .. "]"
  return #positions < #array and ("%s (%d entries)"):format(text, #array) or text
end
