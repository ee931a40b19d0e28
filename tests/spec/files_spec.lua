local em = require "ermine"
local files = require "ermine.files"
local support = require "support"

local function read(format, bytes, options)
  local folder <close> = support.scratch_folder()
  return em.read[format](files.write(folder.path .. "/file", bytes), options)
end

local function round_trip(format, data)
  local folder <close> = support.scratch_folder()
  local path = em.write[format](folder.path .. "/new/file", data)
  return em.read[format](path), files.read(path)
end

local function refuses(format, cases)
  for bytes, cause in pairs(cases) do
    support.raises(function() read(format, bytes) end, "em.read." .. format, cause)
  end
end

describe("writing", function()
  it("leaves the earlier file whole, and nothing else, when space runs out", function()
    local folder <close> = support.scratch_folder()
    local path = files.write(folder.path .. "/a.csv", "earlier")
    local command = support.command { support.ermine, "--out", folder.path, "-e", 'em.write.csv("a.csv", em.eye(99))' }
    assert.matches("cannot write", (support.shell("(trap '' XFSZ; ulimit -f 1; " .. command .. " 2>&1)")))
    assert.equal("earlier", files.read(path))
    assert.equal("a.csv\n", (support.shell(support.command { "ls", "-A", folder.path })))
  end)

  it("round-trips numbers exactly, in few digits", function()
    local rng = em.rng(2)
    local x = em.concat { rng:normal(9000) * 10 ^ (60 * rng:uniform(9000) - 20), 2 ^ em.linspace(-1074, 1023, 2098) }
    local back, text = round_trip("csv", x)
    support.near(x, back.x1, 0)
    local i = 0
    for line in text:gmatch "[^\n]+" do
      i = i + 1
      assert(tonumber(line) == x[i], line)
    end
    assert.equal("0.1,-0,1e-05,120,inf,NA\n", select(2, round_trip("csv", { { 0.1, -0.0, 1e-5, 120, 1 / 0, 0 / 0 } })))
    assert.same({ { 1, 2, 3 }, { 4, 5, 0.1 } }, round_trip("npy", { { 1, 2, 3 }, { 4, 5, 0.1 } }):totable())
  end)

  it("writes text that is no formula and reads back as it was", function()
    local texts = { "=1+1", "-x", "@a,b", "'=x", "'tis", "007", "NA", "", " pad ", 'a "b"\nc', "1,5", "é;" }
    local back, text = round_trip("csv", em.frame { ["=t"] = texts })
    assert.same(texts, back["=t"])
    assert.is_nil(("\n" .. text):find '\n"?[=+%-@]')
  end)
end)

describe("em.read.csv", function()
  it("gives the clean result for a file as people save it", function()
    for _, text in ipairs {
      "a,b\n1.5,x\n-2000,y",
      ",a,b\n0,1.5,x\n1,-2000,y",
      "\u{feff}a;b\r\n1,5;x\r\n-2.000;y\r\n",
      'Report, 2020\tdraft\tno\t3\n\na\tb\n"1.5"\t"x"\n\t\n\u{2212}2 000\ty\n\n',
      "sep=|\rTitle||\ra|b|\r1.5|x|\r-2e3|y|\r",
    } do
      assert.equal("    a  b\n  1.5  x\n-2000  y", tostring(read("csv", text)))
    end
    assert.equal("a  b\n1  2\n3  4", tostring(read("csv", "a b\n1   2\n3 4\n")))
  end)

  it("reads decimals as the C library does", function()
    local rng, cells = em.rng(3), { "9007199254740993", "9007199254740993.0000001", "0.000000000000000000001234" }
    for i = #cells + 1, 20000 do
      cells[i] = ("%." .. i % 21 .. "e"):format(rng:normal() * 10 ^ (i % 61 - 30))
    end
    local x = read("csv", "x\n" .. table.concat(cells, "\n")).x
    for i, cell in ipairs(cells) do
      assert(x[i] == tonumber(cell) + 0.0, cell)
    end
  end)

  it("names the line and cause of what is wrong or ambiguous", function()
    refuses("csv", {
      ['# a comment\n"# "'] = "no column has a name or a value",
      [""] = "empty",
      ['a,b\r\n1,"x\ny"\r\n\r\n2\r\n3,z'] = "line 5 has 1 cell",
      ['a,b\n1,"x\n2,y\n'] = "line 2 has a quotation mark",
      ["a,b\n1,2\n3,1e999\n"] = "line 3: column 'b' holds numbers, but '1e999'",
      ["a,b\r\n1,2\r\n\r\n3,4\r\n5,6,7\r\n"] = "line 5 has 3 cell",
      ["a;b\n1,234;2\n"] = "line 2: '1,234' could be",
      ["x\n1,5\n2,5\n"] = "line 1 is a title",
      ["land,2019\nPeru,3\n"] = "set header",
      ["a,a\n1,2\n"] = "two columns are named 'a'",
      ["a,b\n1,caf\xe9\n"] = "line 2 is not UTF-8",
      ["a,b\nx,1\ny,2\nTotal,3\n"] = "line 4 is a row of totals",
    })
  end)

  it("leaves a line of numbers inside quotes as text", function()
    assert.same({ "x\n3,4\n", "y" }, read("csv", 'a,b\n1,"x\n3,4\n"\n2,y\n').b)
  end)

  it("lets options settle it", function()
    assert.equal("  x\n1.5\n2.5", tostring(read("csv", "x\n1,5\n2,5\n", { decimal = "," })))
    assert.equal("id    v\n007  NA", tostring(read("csv", "id,v\n007,-999\n", { text = "id", missing = "-999" })))
  end)
end)

describe("em.read.libsvm", function()
  it("reads any order, qid, comments, zero rows and index 0", function()
    for text, expected in pairs {
      ["1 qid:91234567890123456 1:0.5 3:2\n-1 qid:91234567890123457 2:-1\n"] = { { 0.5, 0, 2 }, { 0, -1, 0 } },
      ["1 1:0.5 2:1\n-1 0:2 2:-1\n"] = { { 0, 0.5, 1 }, { 2, 0, -1 } },
      ["# a:b\r\n+1\t2:3 1:4 # c\r\n\r\n-1"] = { { 4, 3 }, { 0, 0 } },
    } do
      local X, y = read("libsvm", text)
      assert.same({ expected, { 1, -1 } }, { X:dense():totable(), y:totable() })
    end
    assert.same({ { 0, 5, 0 } }, read("libsvm", "1 1:5", { base = 0, cols = 3 }):dense():totable())
  end)

  it("names the line of a fault", function()
    refuses("libsvm", {
      ["1 1:1\n1 2:1 1:1 2:3"] = "line 2: index 2 is repeated",
      ["1 2147483648:1"] = "above 2^31 - 1",
      ["1 1:nan"] = "not a finite number",
      ["1,2 1:1"] = "not a label",
      ["1 -1:1"] = "not index:value",
    })
    support.raises(function() read("libsvm", "1 1:1\n1 4:1", { cols = 3 }) end, "line 2: index 4")
  end)
end)

describe("em.read.npy", function()
  local function npy(type, order, shape, data)
    local header = ("{'descr': '%s', 'fortran_order': %s, 'shape': %s, }\n"):format(type, order, shape)
    return "\x93NUMPY\1\0" .. string.pack("<s2", header) .. data
  end

  it("converts types, byte orders and column order", function()
    local by_columns = npy(">i2", "True", "(2, 3)", string.pack(">hhhhhh", 1, -4, 2, 5, 3, -32768))
    assert.same({ { 1, 2, 3 }, { -4, 5, -32768 } }, read("npy", by_columns):totable())
    assert.same({ 0.5, -3 }, read("npy", npy("<f4", "False", "(2,)", string.pack("<ff", 0.5, -3))):totable())
  end)

  it("refuses what it cannot hold", function()
    refuses("npy", {
      [npy("<f8", "False", "(99999999999,)", "")] = "promises",
      [npy("|O", "False", "(1,)", "")] = "type '|O'",
      [npy("|u1", "False", "(1, 1, 1)", "x")] = "two dimensions",
      [npy("<i8", "False", "(1,)", string.pack("<i8", (1 << 53) + 1))] = "would round",
      ["PK"] = "not a .npy",
    })
  end)
end)
