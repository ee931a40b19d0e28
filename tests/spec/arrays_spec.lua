local em = require "ermine"
local support = require "support"
local near, raises = support.near, support.raises

local NAN, INF = 0 / 0, math.huge
local SIZES = { 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 100, 1025, 2500 }

local function random_list(n)
  local list = {}
  for i = 1, n do
    list[i] = 6 * math.random() - 3
  end
  return list
end

local function is_nan(x) return x ~= x end

describe("arrays", function()
  before_each(function() math.randomseed(1) end)

  it("are made, read and written", function()
    local A = em.zeros(2, 3)
    A[1][2], A[2] = 5, { 7, 8, 9 }
    assert.same({ { 0, 5, 0 }, { 7, 8, 9 } }, A:totable())
    assert.same({ 2, 2, 3 }, { #A, A.rows, A.cols })
    assert.same({ { 1, 0 }, { 0, 1 } }, em.eye(2):totable())
    assert.same({ 0, 8 }, em.diag(A):totable())
    assert.same({ 0, 0.25, 0.5, 0.75, 1 }, em.linspace(0, 1, 5):totable())
    assert.same({ -1e308, 0, 1e308 }, em.linspace(-1e308, 1e308, 3):totable())
    assert.same({ 16, 32, 64, 128, 256, 512, 1024 }, em.geomspace(16, 1024, 7):totable())
    near({ 1e-1, 1e-2, 1e-3 }, em.geomspace(0.1, 0.001, 3), 1e-17)
    local copy = em.array(A)
    copy[1][1] = 1
    assert.equal(0, A[1][1])
  end)

  it("keep a matrix alive through its row", function()
    local row = em.array { { 1, 2 }, { 3, 4 } }[2]
    collectgarbage()
    assert.same({ 3, 4 }, row:totable())
  end)

  it("change shape", function()
    local A = em.linspace(1, 6, 6):reshape(2, 3)
    assert.same({ { 1, 4 }, { 2, 5 }, { 3, 6 } }, A:transpose():totable())
    assert.same({ 2, 5 }, A:col(2):totable())
    assert.same({ { 4, 5, 6 } }, A:slice(2):totable())
    assert.same({}, A[1]:slice(2, 1):totable())
    assert.same({ { 4, 5, 6 }, { 4, 5, 6 } }, A:take({ 2, 2 }):totable())
    assert.same({ 5, 6 }, A[2]:take(em.gt(A[2], 4):find()):totable())
    assert.same({ 0, 1, 2, 3, 4, 5, 6, 7 }, em.concat({ 0, A, { 7 } }):totable())
    assert.same({ { 1, 2, 3, 7 }, { 4, 5, 6, 8 } }, em.hstack({ A, { 7, 8 } }):totable())
    assert.same({ { 7, 8, 9 }, { 1, 2, 3 }, { 4, 5, 6 } }, em.vstack({ { 7, 8, 9 }, A }):totable())
  end)

  it("broadcast numbers, rows and columns", function()
    local A = em.array { { 1, 2, 3 }, { 4, 5, 6 } }
    assert.same({ { 9, 18, 27 }, { 6, 15, 24 } }, ({ 10, 20, 30 } - A):totable())
    assert.same({ { 1, 2, 3 }, { 2, 2.5, 3 } }, (A / { { 1 }, { 2 } }):totable())
    assert.same({ { -2, -4, -8 }, { -16, -32, -64 } }, (-2 ^ A):totable())
    assert.same({ { 2, 2, 3 }, { 4, 5, 4 } }, em.clip(A, 2, { 9, 9, 4 }):totable())
    assert.same({ 3, 4 }, em.max(3, { 1, 4 }, 2):totable())
    assert.equal(7, em.where(false, 5, 7))
  end)

  it("match Lua's own maths entry by entry", support.at_every_level(function()
    local function truth(holds) return holds and 1 or 0 end
    local unary = {
      abs = math.abs, floor = math.floor, ceil = math.ceil, exp = math.exp, sin = math.sin, cos = math.cos,
      sign = function(x) return x / math.abs(x) end,
      square = function(x) return x * x end,
      expm1 = function(x) return math.exp(x) - 1 end,
      tanh = function(x) return 1 - 2 / (math.exp(2 * x) + 1) end,
      sigmoid = function(x) return 1 / (1 + math.exp(-x)) end,
      softplus = function(x) return math.log(1 + math.exp(x)) end,
    }
    for _, n in ipairs { 1, 3, 8, 21 } do
      local x, y = em.array(random_list(n)), em.array(random_list(n))
      local size = em.abs(x)
      for i = 1, n do
        local a, b = x[i], y[i]
        for name, reference in pairs(unary) do
          near(reference(a), em[name](x)[i], 1e-14, name)
          assert(em[name](a) == em[name](x)[i], name)
        end
        near({ a + b, a - b, a * b, a / b, math.max(a, b), math.min(a, b), truth(a > b), truth(a <= b), 1, 1, 0, 0 }, {
          (x + y)[i], (x - y)[i], (x * y)[i], (x / y)[i], em.max(x, y)[i], em.min(x, y)[i], em.gt(x, y)[i],
          em.le(x, y)[i], em.ge(x, a)[i], em.eq(x, a)[i], em.lt(x, a)[i], em.ne(x, a)[i],
        }, 0)
        near({ math.log(size[i]), math.log(1 + size[i]), size[i] ^ 0.5 },
          { em.log(size)[i], em.log1p(size)[i], em.sqrt(size)[i] }, 1e-14)
        for _, p in ipairs { 2, 3, 0.5, -1, 1.7 } do
          near(1, (size ^ p)[i] / size[i] ^ p, 1e-15)
        end
      end
    end
  end))

  it("take powers to the last place, whatever the neighbours", support.at_every_level(function()
    local rng = em.rng(1)
    local x = em.concat { 0, INF, 5e-324, 2 ^ 120, 2 ^ -120, rng:uniform(200), em.exp(60 * rng:normal(200)) }
    for _, y in ipairs { 1.7, -7.9, 8, 1 / 3, 0, 1, 8.5 } do
      for i, power in ipairs(x ^ y) do
        assert(power == x[i] ^ y or math.abs(power - x[i] ^ y) <= 2 ^ -52 * power + 5e-324)
        assert(power == (em.array { x[i] } ^ y)[1])
      end
    end
    near({ 16, 81, 625, 1e4 }, em.array { -2, 3, 5, 10 } ^ 4, 0)
    assert(is_nan((em.array { -2, 1 } ^ 1.5)[1]) and is_nan((em.array { NAN, 1 } ^ 1.5)[1]))
  end))

  it("find the first of equal extremes, and take rows of any width", support.at_every_level(function()
    for n = 1, 20 do
      for first = 1, n do
        local x = em.ge(em.linspace(1, n, n), first - 0.5)
        assert(x:argmax() == first and (-x):argmin() == first and em.where(x, INF, -INF):argmax() == first)
        assert(em.where(x, NAN, 1):argmax() == first)
      end
      local A = em.linspace(1, 3 * n, 3 * n):reshape(3, n)
      near(em.vstack { A[3], A[1] }, A:take { 3, 1 }, 0)
    end
  end))

  it("handle extreme entries", support.at_every_level(function()
    near({ 0, 0, 1000, INF }, em.softplus { -INF, -1000, 1000, INF }, 0)
    near({ 0, 0.5, 1 }, em.sigmoid { -1000, 0, INF }, 0)
    near({ 1e-20, math.log(1e308) }, em.log1p { 1e-20, 1e308 }, 1e-12)
    near({ 0, 0, 1 }, em.isfinite { NAN, INF, 1 }, 0)
    for _, result in ipairs { em.max(NAN, 1), em.max(1, NAN), em.min(NAN, 1), em.clip(NAN, 0, 1), em.sign(NAN) } do
      assert(is_nan(result))
    end
    for _, n in ipairs(SIZES) do
      local x, at = em.ones(n), math.random(n)
      x[at] = NAN
      assert(is_nan(x:max()) and is_nan(x:min()) and is_nan(x:sort()[n]) and x:argmax() == at)
      raises(function() x:median() end, ("entry %d is NaN"):format(at))
    end
    assert.equal(INF, em.array({ 1, INF, INF }):quantile(0.75))
  end))

  it("reduce and sort as plain loops do", support.at_every_level(function()
    for _, n in ipairs(SIZES) do
      local list, sum, squares = random_list(n), 0, 0
      local x = em.array(list)
      for _, entry in ipairs(list) do
        sum, squares = sum + entry, squares + entry ^ 2
      end
      near({ sum, sum, sum / n, squares, squares ^ 0.5 },
        { x:sum(), x:cumsum()[n], x:mean(), x:dot(x), x:norm() }, 1e-9)
      if n > 1 then
        near(((squares - sum ^ 2 / n) / (n - 1)) ^ 0.5, (x + 1e6):std(), 1e-9)
      end
      table.sort(list)
      near(list, x:sort(), 0)
      near(list, x:take(x:argsort()), 0)
      near({ list[1], list[1], list[n], list[n] }, { x:min(), x[x:argmin()], x:max(), x[x:argmax()] }, 0)
      near((list[(n + 1) // 2] + list[n // 2 + 1]) / 2, x:median(), 1e-15)
      near({ list[1], list[n] }, x:quantile { 0, 1 }, 0)
    end
  end))

  it("sort long and awkward vectors, and find their quantiles", support.at_every_level(function()
    local rng = em.rng(1)
    for _, n in ipairs { 33, 65, 129, 1001, 5003 } do
      local x, ramp = rng:normal(n), em.linspace(1, n, n)
      local shapes = {
        x, em.floor(2 * x), em.floor(2 * x) / 3, -ramp, em.abs(ramp - n / 2), em.gt(x, 2.5) / 2, em.lt(x, 2.5) / 2,
        em.where(em.gt(em.abs(x), 1), x * INF, 0 * x), x * 1e-320, em.where(em.gt(x, 2), x * 1e300, 1 + x * 1e-15),
      }
      for _, values in ipairs(shapes) do
        local list, order, sorted = values:totable(), values:argsort():totable(), values:sort():totable()
        for k = 1, n do
          local i, j = order[k - 1], order[k]
          assert(sorted[k] == list[j] and (k == 1 or list[i] < list[j] or list[i] == list[j] and i < j))
        end
        near({ sorted[1], sorted[(n + 1) // 2], sorted[n] }, values:quantile { 0, 0.5, 1 }, 0)
        assert(values:argmin() == order[1] and values[values:argmax()] == sorted[n])
        near(em.array(order):slice(n - em.gt(values, 0):sum() + 1):sort(), em.gt(values, 0):find(), 0)
      end
    end
  end))

  it("round, and stay accurate near 0, as the C library does", support.at_every_level(function()
    local x = { 0, 0.49999999999999994, 0.5, 1, 1.5, 2 ^ 52 - 0.5, 2 ^ 52 + 1, 2 ^ 53 + 2, 1e300, INF, 5e-324 }
    for _, v in ipairs(em.concat { x, -em.array(x) }) do
      assert(em.floor(v) == math.floor(v) and em.ceil(v) == math.ceil(v))
    end
    near({ -INF, INF, -1, INF, 1e-300, 1e-300 },
      { em.log1p(-1), em.log1p(INF), em.expm1(-INF), em.expm1(710), em.log1p(1e-300), em.expm1(1e-300) }, 0)
    assert(is_nan(em.log1p(-2)) and is_nan(em.expm1(NAN)) and is_nan(em.floor(NAN)))
    local sizes = em.geomspace(1e-20, 0.999, 999)
    local small = em.concat { sizes, -sizes }
    assert(em.abs(em.log1p(em.expm1(small)) / small - 1):max() < 1e-15)
  end))

  it("broadcast a row or a column over many rows, short and long", function()
    for _, m in ipairs { 1, 2, 7, 40 } do
      local rng = em.rng(m)
      local A, row, col = rng:normal(301, m), rng:normal(m), rng:normal(301)
      local result = em.max(col:reshape(301, 1) * A - row, em.array { { -1 } })
      near(em.max(col:outer(em.ones(m)) * A - em.ones(301):outer(row), -1), result, 0)
    end
  end)

  it("reduce along an axis as each row and column does alone", support.at_every_level(function()
    local A = em.array(random_list(7 * 11)):reshape(7, 11)
    for _, name in ipairs { "sum", "mean", "min", "max", "argmin", "argmax", "var", "std" } do
      near(A[name](A:col(10)), A[name](A, 1)[10], 1e-13, name)
      near(A[name](A[3]), A[name](A, 2)[3], 1e-13, name)
    end
    near({ A:col(4):norm(3), A[4]:norm(3) }, { A:norm(3, 1)[4], A:norm(3, 2)[4] }, 1e-13)
    near(A:col(5):cumsum(), A:cumsum():col(5), 1e-13)
    near(A[5]:cumsum(), A:cumsum(2)[5], 1e-13)
    local i, j = A:argmax()
    assert.equal(A:max(), A[i][j])
  end))

  it("multiply as matrices", function()
    local A = em.array { { 1, 2, 3 }, { 4, 5, 6 } }
    assert.same({ -2, -2 }, A:dot({ 1, 0, -1 }):totable())
    assert.same({ -3, -3, -3 }, em.array({ 1, -1 }):dot(A):totable())
    assert.same({ { 14, 32 }, { 32, 77 } }, A:dot(A:transpose()):totable())
    assert.same({ { 1, -1 }, { 2, -2 }, { 3, -3 } }, A[1]:outer({ 1, -1 }):totable())
    assert.same({ 0, 0 }, em.zeros(2, 0):dot({}):totable())
    assert.same({ { 0 } }, em.zeros(1, 0):dot(em.zeros(0, 1)):totable())
  end)

  it("let another class take over an operation", function()
    local other = setmetatable({}, { __array_operation = function(name, ...) return name .. select("#", ...) end })
    local x = em.ones(2)
    assert.same({ "mul2", "exp1", "where3", "dot2", "index2", "array1" },
      { x * other, em.exp(other), em.where(x, 1, other), x:dot(other), x[other], em.array { 1, other } })
  end)

  it("print briefly", function()
    assert.equal("[1, 0.333333, nan]", tostring(em.array { 1, 1 / 3, NAN }))
    assert.equal("[1, 2, 3, ..., 98, 99, 100] (100 entries)", tostring(em.linspace(1, 100, 100)))
    assert.equal("2 by 2 matrix\n   1  2.5\n  30    4", tostring(em.array { { 1, 2.5 }, { 30, 4 } }))
    assert.is_true(#tostring(em.zeros(300, 300)) < 400)
  end)

  it("name the cause of bad input", function()
    local x = em.ones(3)
    raises(function() return x + em.ones(4) end, "arrays_spec.lua", "a vector of 3 and a vector of 4")
    raises(function() return x + em.ones(3, 1) end, "shapes do not match")
    raises(function() return x < x end, "em.lt")
    raises(function() return x[0] end, "1..3")
    raises(function() x[4] = 1 end, "1..3")
    raises(function() em.exp "1" end, "em.exp", "got a string")
    raises(function() em.max(x) end, "x:max()")
    raises(function() em.array { { 1, 2 }, { 3 } } end, "em.array", "ragged")
    raises(function() em.array { a = 1 } end, "named keys")
    raises(function() em.zeros(-1) end, "em.zeros", "got -1")
    raises(function() em.zeros(1e6, 1e6) end, "limit")
    raises(function() x:norm(0.5) end, "array:norm", "at least 1")
    raises(function() x:slice(2, 4) end, "2..4")
    raises(function() x:take { 1.5 } end, "1.5")
    raises(function() x:reshape(2, 2) end, "cannot become")
    raises(function() x.sum() end, "colon")
    raises(function() em.eye(2):sum(0) end, "axis")
    raises(function() em.zeros(0):mean() end, "1 or more entries")
    raises(function() em.vstack { x, { 1 } } end, "part 2")
  end)
end)

describe("em.linalg", function()
  local function random_matrix(rows, cols) return em.array(random_list(rows * cols)):reshape(rows, cols) end
  before_each(function() math.randomseed(2) end)

  it("solves systems, whatever their units", function()
    local A, X = random_matrix(9, 9), random_matrix(9, 2)
    near(X, em.linalg.solve(A, A:dot(X)), 1e-11)
    near(em.eye(9), A:dot(em.linalg.inv(A)), 1e-11)
    local units = em.geomspace(1e-100, 1e100, 9)
    near(X:col(1), em.linalg.solve(A * units:reshape(9, 1), A:dot(X:col(1)) * units), 1e-11)
    near({ 1, 1e30 }, em.linalg.solve({ { 1, 1e-30 }, { 1, -1e-30 } }, { 2, 0 }), 1e15)
  end)

  it("finds the shortest least-squares solution", function()
    local A, b = random_matrix(12, 4), random_list(12)
    local x, rank = em.linalg.lstsq(A, b)
    near(em.zeros(4), (A:dot(x) - b):dot(A), 1e-12)
    assert.equal(4, rank)
    x, rank = em.linalg.lstsq({ { 1, 1, 1 }, { 2, 2, 2 } }, { 3, 6 })
    near({ 1, 1, 1, 1 }, em.concat { x, rank }, 1e-14)
  end)

  it("factors matrices", function()
    near({ { 2, 0 }, { 1, 3 } }, em.linalg.cholesky { { 4, 2 }, { 2, 10 } }, 1e-15)
    for _, A in ipairs { random_matrix(7, 4), random_matrix(4, 7) } do
      local U, s, Vt = em.linalg.svd(A)
      near(A, (U * s):dot(Vt), 1e-13)
      local G = A:dot(A:transpose())
      local w, V = em.linalg.eigh(G)
      near(V * w, G:dot(V), 1e-12)
      near(s[1] ^ 2, w[#w], 1e-12)
    end
  end)

  it("inverts in any units, but not a matrix of lower rank", function()
    local rng = em.rng(1)
    for n = 2, 30 do
      local A, cols, rows = rng:normal(n, n), 10 ^ rng:integer(-50, 50, n), 10 ^ rng:integer(-50, 50, n)
      local inverse = em.linalg.inv(A * cols * rows:reshape(n, 1)) * rows * cols:reshape(n, 1)
      near(em.eye(n), inverse:dot(A), 1e-9)
      raises(function() em.linalg.inv(rng:normal(n, n - 1):dot(rng:normal(n - 1, n))) end, "singular")
    end
  end)

  it("finds the shortest solution of a very wide system", function()
    local A = em.rng(1):normal(3, 20)
    local x, rank = em.linalg.lstsq(em.vstack { A, A[1] }, { 1, 2, 3, 1 })
    near(em.linalg.solve(A:dot(A:transpose()), { 1, 2, 3 }):dot(A), x, 1e-13)
    assert.equal(3, rank)
  end)

  it("refuses what has no answer", function()
    raises(function() em.linalg.solve(em.linspace(1, 9, 9):reshape(3, 3), { 1, 0, 0 }) end, "singular")
    raises(function() em.linalg.solve(em.eye(2), { 1 }) end, "as many rows")
    raises(function() em.linalg.cholesky { { 1, 2 }, { 2, 1 } } end, "not positive definite")
    raises(function() em.linalg.eigh { { 1, 2 }, { 3, 1 } } end, "symmetric", "[2][1]")
    raises(function() em.linalg.svd { { 1, NAN } } end, "em.linalg.svd", "NaN")
  end)
end)
