-- A portfolio of least CVaR: how many days of heavy-tailed returns does it take to choose one?
local o = em.params { assets = 5, level = 0.9, df = 4.0, most_days = 2048 }
assert(o.assets >= 2 and o.level > 0 and o.level < 1 and o.df > 2, "give assets >= 2, 0 < level < 1 and df > 2")

-- Daily returns in percent: a common market move, and one of each asset's own.
local d = o.assets
local gain, beta, own = em.linspace(0.02, 0.1, d), em.linspace(0.3, 0.9, d), em.linspace(0.8, 1.6, d)

-- CVaR is the least of t + E max(loss - t, 0) / (1 - level), so x is the weights and then t.
-- The risk has no formula, so answers are scored on a large sample.
local portfolio = em.problem {
  name = "a CVaR portfolio",
  domain = em.product { em.simplex(), em.box { lower = 0, upper = 4 }, sizes = { d, 1 } },
  sample = function(rng) return gain + beta * rng:student(o.df) + own * rng:student(o.df, d) end,
  loss = function(x, returns)
    local weights, t = x:slice(1, d), x[d + 1]
    return t + em.max(-returns:dot(weights) - t, 0) / (1 - o.level)
  end,
}

local curve = em.learning_curve {
  problem = portfolio,
  methods = { ERM = em.offline.erm { delta = 1e-4 }, ["mirror descent"] = em.online.mirror_descent() },
  n = em.geomspace(64, o.most_days, 6),
}
print(curve)

local function fitted(days)
  return em.run { problem = portfolio, method = em.offline.erm { delta = 1e-5 }, n = days }.x
end
local year, long = fitted(250), fitted(100000)
print(("\nThe least CVaR at level %g is about %.3f%%. One year of 250 days chose a point %.3f above that.")
  :format(o.level, portfolio:risk(long), portfolio:excess(year)))

local assets = em.linspace(1, d, d)
em.plot {
  panels = {
    curve:panel { title = "Excess CVaR, in percent", xlabel = "days N" },
    {
      { x = assets, y = long:slice(1, d), style = "bars", color = "gray", label = "100000 days" },
      { x = assets, y = year:slice(1, d), style = "points", color = "black", label = "250 days" },
      title = "The weights that ERM chooses", xlabel = "asset, by rising volatility", ylabel = "weight",
    },
  },
  file = "cvar_portfolio.png",
}
