-- Makes benchmark cases from rows of { name, Lua expression, Python expression, ... }, each at several sizes.
-- A Python expression starts with "library: " unless it is numpy's. A group of rows has:
--   sizes   a list of n, or of { n, m }
--   data    function(rng, n, m), whose result names the values that both sides get, beside `n`, `m` and `folder`
--   lua     untimed statements that define more names for the Lua expressions
--   python  the same for Python; peers/expressions.py says what is imported
-- A row may have its own `sizes`, and `unlike = true` if the two results cannot be compared.
local em = require "ermine"
local support = require "support"

local folder = support.scratch_folder()
-- The cases outlive this chunk, so the folder goes when the run ends.
setmetatable(folder, { __gc = getmetatable(folder).__close })

-- Depends on the size and place of every entry.
local function fingerprint(result)
  local entries = em.concat { result }
  return em.abs(entries):dot(em.linspace(1, 2, #entries))
end

local function case(group, row, n, m)
  local call
  return {
    name = ("%s_%d%s"):format(row[1], n, m and "x" .. m or ""),
    peers = "expressions",
    task = "expression",
    brief = true,
    target = 1,
    inputs = function()
      local values = group.data and group.data(em.rng(1), n, m) or {}
      values.n, values.m, values.folder = n, m, folder.path
      local names = setmetatable({ em = em }, { __index = _G })
      for name, value in pairs(values) do
        names[name] = value
      end
      call = assert(load(("%s\nreturn function() return %s end"):format(group.lua or "", row[2]), row[1], "t", names))()
      return { values = values, setup = group.python or "", expressions = { table.unpack(row, 3) } }
    end,
    run = function() return call() end,
    score = function(result)
      call = nil -- lets the data go
      return not row.unlike and fingerprint(result) or 0
    end,
    tolerance = not row.unlike and 1e-8 or nil,
  }
end

return function(groups)
  local cases = {}
  for _, group in ipairs(groups) do
    for _, row in ipairs(group) do
      for _, size in ipairs(row.sizes or group.sizes) do
        cases[#cases + 1] = case(group, row, table.unpack(type(size) == "table" and size or { size }))
      end
    end
  end
  return cases
end
