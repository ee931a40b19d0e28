-- How far a Monte Carlo mean can be from the truth. Every limit here is proven, not asymptotic.
local bisect = require "ermine.bisect"
local core = require "ermine.core"
local schema = require "ermine.schema"

local margins = {
  SIMULATION_SHARE = 1 / 50, -- of a bound's failure probability, spent on the error of its simulation
}

---The size of an i.i.d. sample that concentrates as well, by El-Yaniv and Pechyony's inequality.
---@param objects integer
---@param o { train: integer, sampling: string? }
---@return number
function margins.effective_size(objects, o)
  local train, test = o.train, objects - o.train
  return o.sampling == "iid" and train or train * (objects - 0.5) / test * (1 - 0.5 / math.max(train, test))
end

---One side of the error in the mean of a supremum of functions with range 1.
---@param draws integer? nil for an exact mean
---@param size number the effective sample size
---@param risk number
---@return number
function margins.of_supremum(draws, size, risk)
  return draws and math.sqrt(-math.log(risk) / (2 * draws * size)) or 0.0
end

---The Clopper-Pearson interval of an event's probability.
---@param share number
---@param draws integer
---@param risk number
---@return number, number
function margins.of_event(share, draws, risk)
  local hits, upper = math.floor(share * draws + 0.5), core.overfit.binomial_upper
  return 1 - upper(draws - hits, draws, risk / 2), upper(hits, draws, risk / 2)
end

---Hoeffding's interval, in its relative-entropy form, for the mean of a variable in [0, 1].
---@param mean number
---@param draws integer
---@param risk number
---@return number, number
function margins.of_mean(mean, draws, risk)
  local function upper(p)
    return bisect(p, 1.0, function(q)
      local entropy = (p > 0 and p * math.log(p / q) or 0) + (1 - p) * math.log((1 - p) / (1 - q))
      return draws * entropy < math.log(2 / risk)
    end)
  end
  mean = math.min(mean, 1)
  return 1 - upper(1 - mean), upper(mean)
end

---The Dvoretzky-Kiefer-Wolfowitz distance of a distribution function from its estimate.
---@param draws integer? nil for an exact one
---@param risk number
---@return number
function margins.of_distribution(draws, risk)
  return margins.of_supremum(draws, 1, risk / 2)
end

---A quantile of the excess, with limits that hold for all quantiles at once.
---@param levels em.Array
---@param pmf em.Array
---@param p number
---@param margin number from `of_distribution`
---@return number value, number low, number high
function margins.quantile(levels, pmf, p, margin)
  local cdf = pmf:cumsum()
  local function at(share)
    return levels[math.min(#levels, schema.em.lt(cdf, share - 1e-12):sum() + 1)]
  end
  return at(p), at(p - margin), at(p + margin)
end

return margins
