local core = require "ermine.core"
local em = require "ermine"
local support = require "support"
local trace = require "ermine.trace"
local sampler_of = require "ermine.trace.sampler"

local D = 4
local SAMPLER = sampler_of(function(rng) return rng:normal(D), rng:normal(), rng:integer(1, 3) end)
local POINTS, DRAWS = em.rng(5):normal(11, D) * 0.7, SAMPLER.draws:slice(1, 11)

local function model_of(loss)
  return trace.model {
    name = "loss", run = loss, sizes = { D }, domain = em.ball(), start = em.zeros(D), sampler = SAMPLER,
  }
end

local function arguments(draw)
  return draw:slice(1, D), draw[D + 1], draw[D + 2]
end

-- Against the plain function and its central differences, in bundles and one point at a time.
local function check(model, loss, label)
  for _, lanes in ipairs { 1, 8 } do
    local values, gradients = core.evaluate_model(model, POINTS, DRAWS, true, lanes)
    for row = 1, #POINTS do
      local function at(x) return loss(x, arguments(DRAWS[row])) end
      local value, slope = at(POINTS[row]:copy()), em.zeros(D)
      for i = 1, D do
        local step = 1e-6 * em.eye(D)[i]
        slope[i] = (at(POINTS[row] + step) - at(POINTS[row] - step)) / 2e-6
      end
      local size = 1 + math.abs(value) + slope:norm()
      support.near(value, values[row], 1e-12 * size, label)
      support.near(slope, gradients[row], 1e-7 * size, label .. " gradient")
    end
  end
end

local function compile(body, captured)
  local source = "local A, w, W = ...; return function(x, a, b, k) " .. body .. " end"
  return assert(load(source, "=user", "t", setmetatable({ em = em }, { __index = captured or _G })))(
    em.rng(2):normal(3, D), em.array { 0.5, -1, 2, 0.25 }, { 1, 50, 2 })
end

local function random_expression(rng, depth, is_vector)
  local function pick(list) return list[rng:integer(1, #list)] end
  local leaves = is_vector and { "x", "x", "a", "w" } or { "x[1]", "x[3]", "x[k]", "b", "1.5", "w[k]" }
  local form = depth == 0 and pick(leaves)
    or pick(is_vector and {
      "(V + V)", "(V - S)", "(S * V)", "(V * V)", "(V / (1 + V ^ 2))", "(-(V))", "em.tanh(V)", "em.sigmoid(V)",
      "em.max(V, S + 0.1)", "em.abs(V + 0.3)", "A:dot(V):dot(A)", "em.concat{(V):slice(2, 4), S}", "(V):cumsum()",
      "(V):take{4, 4, 1, 2}", "em.where(em.gt(V, 0.2), V, S)", "(V):outer(V):mean(2)", "em.array{S, 1, S, S}",
    } or {
      "(S + S)", "(S - S)", "(S * S)", "(S / 2)", "(S) ^ 2", "em.softplus(S)", "em.sin(S)", "math.cos(S)", "(V):dot(V)",
      "em.log(1 + (S) ^ 2)", "em.exp(em.tanh(S))", "(V):sum()", "(V):norm()", "(V + 0.1):norm(1)", "(V):max()",
      "(V)[2]", "(S < S + 0.1 and S or S)",
      "(V + 0.1):norm(3)", "(V):var()", "em.min(S, S + 0.1)", "(1 + (S) ^ 2) ^ em.sin(S)", "em.clip(S, -0.4, 0.6)",
    })
  return (form:gsub("[SV]", function(kind) return random_expression(rng, depth - 1, kind == "V") end))
end

describe("a tape", function()
  it("has the values and gradients of random expressions", support.at_every_level(function()
    local rng = em.rng(1)
    for _ = 1, 25 do
      local body = "return " .. random_expression(rng, 3, false)
      local loss = compile(body)
      local model = model_of(loss)
      assert(not model.note or model.note:find "after a comparison", body)
      check(model, loss, body)
      check(setmetatable({ tape = false }, { __index = model }), loss, "untraced " .. body)
    end
  end))

  it("covers what people write", function()
    for _, body in ipairs {
      "return 0.5 * (a:dot(x) - b) ^ 2 + 0.1 * x:norm() ^ 2",
      "return 3",
      "return b",
      "local s = 0; for i = 1, #x do s = s + W[i % 3 + 1] * (x[i] - a[i]) ^ 2 end; return s",
      "local s = 0; for _, v in ipairs(x) do s = s + math.exp(v) end; return math.log(s, 2)",
      "local abs = math.abs; return math.max(0, 1 - b * x[1], abs(x[2])) + math.sqrt(2) + math.tan(x[3] / 4)",
      "local v = em.zeros(3); v[1] = x[1] * b; v[3] = x[2]; v[1] = v[1] + 1; return v:dot(v) + (A:dot(x) * v):sum()",
      "local v = em.ones(4); for i = 1, 4 do v[i] = x[i] * a[i] end; v[2] = b; v[4] = x[1]; return v:norm()",
      "local old = x[2]; x[1] = b; x[2] = x[3] ^ 2; x[3] = 1; return old * x:dot(a)",
      "local v = em.ones(4); v[1] = x[1]; local old, s = v[3], v:dot(x); v[3] = x[2]; return old * s * v:sum()",
      "local t = {}; for i = 1, 4 do t[i] = x[i] ^ 3; table.insert(t, b) end; return em.array(t):sum()",
      "local M = x:reshape(2, 2); return (M:dot(M:transpose()) + a:slice(1, 2)):norm() + M:col(2):sum() + M[2][1]",
      "return (A * x):sum(2):min() + (A - x):norm(1, 1):std() + A[k]:dot(x) + x:norm(math.huge)",
      "return em.where(em.gt(x[1], 0), em.sqrt(x[1]) * em.log(x[1]), x[2]) + em.expm1(x[3]) + em.log1p(x[4] ^ 2)",
      "return em.max({x[1], b}, 0.1):sum() + w:dot{x[1], 1, 2, x[2]} + x[1] % 0.3 + (x[2] // 1) * x[3]",
      "local r = a:dot(x) - b; if math.abs(r) < 1 then return r ^ 2 / 2 end; return math.abs(r) - 0.5",
      "if x[1] > 0 then return math.sqrt(x[1]) elseif b >= x[2] or k <= 1 then return 2 end; return math.log(-x[1])",
      "if b > 0 then x[1] = b end; local t = {}; for i = 1, 4 do t[i] = x[i] > 0 and x[i] or 0 end; return t[1] + t[4]",
      "assert(type(b) == 'number' and type(x) ~= 'number'); return x:totable()[2] * em.floor(b) * em.sign(x[1])",
    } do
      local loss = compile(body)
      local model = model_of(loss)
      assert.is_nil(model.note, body)
      check(model, loss, body)
    end
  end)

  it("is refused where it could be wrong, however rare the case, and the gradient stays right", function()
    for body, advice in pairs {
      ["return (k == 1 and 50 or 1) * (a:dot(x) - b) ^ 2"] = "em.eq",
      ["return (b == 123.5 and 50 or 1) * x[1]"] = "em.eq",
      ["return (b ~= x[1] and 2 or 1) * x[2]"] = "em.eq",
      ["return em.sign(x[1]) == 1 and x[2] or x[3] ^ 2"] = "em.eq",
      ["return em.max(x[1], 0) == 0 and x[2] or x[3] ^ 2"] = "em.eq",
      ["local s = 0; for i = 1, 8 do s = s + (x[i % 4 + 1] > i / 9 and x[1] or b) end; return s"] = "over 32 ways",
      ["local r = x:norm(); while r > 0.3 do r = r / 2 end; return r"] = "over 32 ways",
      ["return b > 9 and w[k + 2] or x:sum()"] = "index that varies",
      ["return b > -9 and (em.sqrt(b + 9) * A):dot(x):sum() or x:sum()"] = "matrix that varies",
      ["if b < 0 then return x[1] elseif b >= 0 then return x[2] end"] = "end with `else`",
      ["if b > 9 then error 'too large' end; return x:sum()"] = "too large",
      ["if b > 9 then return k == 1 and 0 or 1 end; return x:sum()"] = "em.eq",
      ["return (W[k] or 1) * x[1] ^ 2"] = "em.array",
      ["local t = {[7] = 2}; return (rawget(t, k) or 1) * x[1]"] = "raw access",
      ["local function rare(v) return v == 99 end; return rare(k) and 0 or x[1]"] = "em.eq",
      ["local _, big = pcall(function() return b > 0 end); return big == true and x[1] or x[2]"] = "pcall",
      ["calls = (calls or 0) + 1; return x:dot(a) ^ 2"] = "outside itself",
      ["local t = W; t.last = x[1]; return x:dot(a) ^ 2"] = "did not make",
      ["return x:sort()[2] + x[x:argmax()] ^ 2"] = "orders entries",
      ["return math.atan(x[1] * b) + x:median()"] = "does not cover",
      ["return math.type(k) and x[1] or x[2]"] = "integer",
    } do
      local loss = compile(body)
      local model = model_of(loss)
      assert.is_nil(model.tape, body)
      assert.matches("user:1", model.note, 1, true)
      assert.matches(advice, model.note, 1, true)
      check(model, loss, body)
    end
  end)

  it("gives a subgradient at a kink, and NaN where the loss is", function()
    for body, expected in pairs {
      ["return x:norm()"] = { 0, 0, 0, 0 },
      ["return x:norm(3) + x:norm(1)"] = { 0, 0, 0, 0 },
      ["return x:max()"] = { 0.25, 0.25, 0.25, 0.25 },
      ["return em.max(x[1], 0) - em.max(-x[1], 0)"] = { 1, 0, 0, 0 },
    } do
      local _, gradient = core.evaluate_model(model_of(compile(body)), em.zeros(1, D), DRAWS:slice(1, 1), true)
      support.near(expected, gradient[1], 0, body)
    end
    for _, body in ipairs {
      "return em.log(x[1] - 1)", "return em.max(0, x[1] * em.sqrt(-1 - b ^ 2))", "return x[1] + em.log(b - 99)",
      "return em.where(em.lt(b, 99), 0 / 0, x[1])", "return b < 99 and 0 / 0 or x[1]",
    } do
      local _, gradient = core.evaluate_model(model_of(compile(body)), em.zeros(1, D), DRAWS:slice(1, 1), true)
      assert.equal(1, em.isnan(gradient[1][1]), body)
    end
  end)

  it("holds a branch that no trial draw took", function()
    local model = model_of(compile "return b > 9 and 50 * x[1] or x[2]")
    local _, gradient = core.evaluate_model(model, em.zeros(1, D), em.array { { 0, 0, 0, 0, 10, 1 } }, true)
    assert.is_nil(model.note)
    support.near({ 50, 0, 0, 0 }, gradient[1], 0)
  end)

  it("is not made in a Lua whose instructions cannot be read", function()
    local loss = compile "return (a:dot(x) - b) ^ 2"
    finally(function() core.trust_watch(true) end)
    core.trust_watch(false)
    local model = model_of(loss)
    assert.matches("release of Lua", model.note)
    check(model, loss, "by differences")
  end)

  it("takes several vectors", function()
    local model = trace.model {
      name = "f", run = function(x, y) return x:dot(x) * y[1] - y[2] end, sizes = { 2, 2 }, domain = em.box(),
      start = em.zeros(4),
    }
    local values, gradients = core.evaluate_model(model, em.array { { 1, 2, 3, 4 } }, nil, true, 1)
    assert.equal(11, values[1])
    support.near({ 6, 12, 5, -1 }, gradients[1], 0)
  end)
end)

describe("a traced sample", function()
  it("gives the plain function's draws, for every distribution", support.at_every_level(function()
    local X = em.rng(3):normal(7, 2)
    local function sample(rng)
      local a = rng:normal(3)
      a[1] = 1
      return a, rng:uniform(2, 2), rng:rademacher(), rng:exponential(2), rng:laplace(), rng:student(3, 2),
        rng:bernoulli(0.3), rng:bernoulli(em.sigmoid(a[2])), X[rng:integer(1, 7)], rng:sphere(3),
        rng:poisson(40, 2), rng:poisson(em.exp(a[2])), rng:poisson(a ^ 2), rng:choice { 1, 0, a[3] ^ 2 },
        { rng:normal(), 2 }
    end
    local sampler = sampler_of(sample)
    assert.is_nil(sampler.note)
    local draws = core.run_sampler(sampler, 9, 20)
    for trial = 1, 8 do
      local rng = core.rng(9, trial)
      for step = 0, 19 do
        support.near(em.concat { sample(rng) }, draws[8 * step + trial], 1e-14)
      end
    end
  end))

  it("is refused when chance comes from elsewhere, or a branch depends on it", function()
    for _, sample in ipairs {
      function() return math.random() end,
      function(rng) return rng:uniform() < 1e-9 and 1 or 0 end,
      function(rng) return ({ 5, 6 })[rng:integer(1, 2)] end,
      function(rng) return rng:permutation(3) end,
    } do
      assert.is_nil(sampler_of(sample).tape)
    end
  end)
end)
