-- Any bytes are read or refused. What was read is written with no formula, and reads back as it was.
local em = require "ermine"
local frame = require "ermine.frame"
local fuzzing = require "fuzzing"

return function(bytes)
  local data = fuzzing.read("csv", bytes)
  if not data then
    return
  end
  local written = em.write.csv("output", data)
  local unquoted = written:gsub('"[^"]*"', function(text) return text:sub(2, 2):match "[=+@%-]" or "q" end)
  for cell in ("\n" .. unquoted):gmatch "[,\n]([=+@%-][^,\n]*)" do
    assert(tonumber(cell) or cell == "-inf", "a formula was written: " .. cell)
  end
  local names, columns = frame.parts(data)
  local again = fuzzing.read("csv", written, { header = true, separator = ",", decimal = ".", totals = "keep" })
  assert(again and #again == #data, "rows were lost")
  for j, name in ipairs(names) do
    for i, is in ipairs(again:column(name)) do
      local was = columns[j][i]
      assert(is == was or is ~= is and (was ~= was or was == ""), ("'%s' came back as '%s'"):format(was, is))
    end
  end
end
