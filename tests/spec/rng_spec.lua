local em = require "ermine"
local support = require "support"

-- The Kolmogorov distance of a sample from a law, in units of its 1-in-10,000 critical value.
local function misfit(sample, cdf)
  local sorted, worst = sample:totable(), 0
  table.sort(sorted)
  for i, x in ipairs(sorted) do
    worst = math.max(worst, math.abs(cdf(x) - (i - 0.5) / #sorted))
  end
  return worst * math.sqrt(#sorted) / 2.23
end

local function normal_cdf(x)
  local term, sum = x, x
  for k = 1, 60 do
    term = term * x * x / (2 * k + 1)
    sum = sum + term
  end
  return 0.5 + sum * math.exp(-x * x / 2) / math.sqrt(2 * math.pi)
end

describe("em.rng", function()
  it("draws Poisson counts and weighted choices", function()
    local rng, n = em.rng(1), 20000
    for _, mean in ipairs { 0, 0.3, 15.9, 16, 1234.5 } do
      local draws, log_chance, below = rng:poisson(mean, n), -mean, 0
      for k = 0, 2 * mean + 5 do
        log_chance = log_chance + (k > 0 and math.log(mean / k) or 0)
        below = below + math.exp(log_chance)
        support.near(below, em.le(draws, k):mean(), 2.23 / math.sqrt(n))
      end
    end
    local counts = { 0, 0, 0 }
    for _ = 1, 4000 do
      local k = rng:choice { 3, 0, 1 }
      counts[k] = counts[k] + 1
    end
    support.near({ 3000, 0, 1000 }, counts, 110)
    assert.equal(0, counts[2])
    support.raises(function() rng:poisson(-1) end, "mean must be")
    support.raises(function() rng:choice { 1, -1 } end, "negative")
  end)

  it("follows each continuous law", support.at_every_level(function()
    local rng, n = em.rng(1), 10001
    assert.is_true(misfit(rng:normal(n), normal_cdf) < 1)
    assert.is_true(misfit(rng:uniform(n), function(x) return x end) < 1)
    assert.is_true(misfit(rng:exponential(n), function(x) return 1 - math.exp(-x) end) < 1)
    assert.is_true(misfit(rng:laplace(n), function(x) return x < 0 and math.exp(x) / 2 or 1 - math.exp(-x) / 2 end) < 1)
    assert.is_true(misfit(rng:student(1, n), function(x) return 0.5 + math.atan(x) / math.pi end) < 1)
    assert.is_true(misfit(rng:student(2, n), function(x) return 0.5 + x / (2 * math.sqrt(2 + x * x)) end) < 1)
  end))

  it("gets the normal's cap and tails right", function()
    local size = em.abs(em.rng(2):normal(4e6))
    for _, x in ipairs { 0.05, 0.15, 1, 3, 3.6, 4.2 } do
      local p = 2 * (1 - normal_cdf(x))
      support.near(p, em.gt(size, x):mean(), 4.5 * math.sqrt(p * (1 - p) / #size), "P(|z| > " .. x .. ")")
    end
  end)

  it("follows each discrete law", function()
    local rng, n = em.rng(3), 40000
    support.near(0, rng:rademacher(n):mean(), 4.5 / 200)
    support.near(0.3, rng:bernoulli(0.3, n):mean(), 4.5 * 0.46 / 200)
    local dice = rng:integer(1, 6, n)
    assert.same({ 1, 6 }, { (dice:min()), (dice:max()) })
    support.near(3.5, dice:mean(), 4.5 * 1.71 / 200)
    support.near(1, rng:sphere(7):norm(2), 1e-15)
    local orders = {}
    for _ = 1, 3000 do
      local order = table.concat(rng:permutation(3):totable(), " ")
      orders[order] = (orders[order] or 0) + 1
    end
    for order, count in pairs(orders) do
      support.near(500, count, 4.5 * 20.4, order)
    end
  end)

  it("gives one stream, however it is cut", support.at_every_level(function()
    local whole, rng = em.rng(4):normal(3001), em.rng(4)
    for i = 1, #whole do
      assert.equal(whole[i], rng:normal())
    end
    assert.are_not.equal(em.rng():uniform(), em.rng():uniform())
  end))

  it("refuses bad arguments", function()
    local rng = em.rng(1)
    support.raises(function() rng:normal(-1) end, "rng:normal", "n must be a whole number")
    support.raises(function() rng.normal(3) end, "colon")
    support.raises(function() rng:student(0 / 0) end, "df must be")
    support.raises(function() rng:integer(3, 2) end, "hi must be")
  end)
end)
