local em = require "ermine"
local support = require "support"

describe("a sparse matrix", function()
  local A = em.sparse { rows = 3, cols = 4, i = { 3, 1, 1, 3 }, j = { 2, 4, 1, 2 }, v = { 5, 2, 1, 0.5 } }

  it("sorts its entries and adds up repeats", function()
    support.near({ { 1, 0, 0, 2 }, { 0, 0, 0, 0 }, { 0, 5.5, 0, 0 } }, A:dense(), 0)
    support.near({ { 1, 1, 3 }, { 1, 4, 2 }, { 1, 2, 5.5 } }, { A:entries() }, 0)
    assert.equal("sparse matrix, 3 by 4, with 3 entries", tostring(A))
  end)

  it("multiplies, transposes and slices", support.at_every_level(function()
    support.near({ 9, 0, 11 }, A:dot { 1, 2, 3, 4 }, 0)
    support.near({ 1, 16.5, 0, 2 }, A:transpose():dot { 1, 2, 3 }, 0)
    support.near({ { 0, 0, 0, 0 }, { 0, 5.5, 0, 0 } }, A:slice(2, 3):dense(), 0)
    support.near(A:dense(), em.sparse({ dense = A:dense() }):dense(), 0)
  end))

  it("refuses entries that do not fit", function()
    support.raises(function() em.sparse { rows = 2, cols = 2, i = { 3 }, j = { 1 }, v = { 1 } } end, "i[1] is 3")
    support.raises(function() em.sparse { rows = 2, cols = 2, i = { 1 }, j = { 1.5 }, v = { 1 } } end, "j[1] is 1.5")
    support.raises(function() em.sparse { rows = 2, cols = 2, i = { 1 }, j = { 1 }, v = {} } end, "one length")
    support.raises(function() A:dot { 1 } end, "sparse:dot", "4 columns")
  end)
end)
