-- The named stochastic methods, and the rule that chooses among them.
local em = require "ermine"
local erm = require "erm_support"
local support = require "support"

local near, with, solve = support.near, erm.with, em.erm.solve

-- Ten times the worst relative error of independent prototypes, by case, in the order of erm.METHODS.
local ALLOWED = {
  { 3e-2, 9e-8, 8e-8, 7e-8, 5e-8, 3e-8, 5e-8 },
  { 6e-1, 1e-3, 5e-5, 1e-7, 9e-8, 1e-7, 1e-7 },
  { 7e-1, 3e-3, 1e-3, 4e-3, 2e-3, 2e-3, 2e-3 },
  { 8e-2, 3e-3, 3e-3, 3e-3, 8e-4, 6e-4, 9e-4 },
}
local KINKED = { hinge = true, absolute = true, quantile = true }

local function check(case, k, sparse, changes)
  local method = erm.METHODS[k]
  local o = erm.options(case, sparse, { method = method, seed = 1, max_passes = method == "sgd" and 1000 or 6000 })
  local fit, label = solve(with(o, changes)), case.name .. " by " .. method
  local allowed = ALLOWED[(KINKED[case.loss] and 2 or 1) + (case.l2 > 0 and 0 or 2)][k]
  near(case.value, fit.value, (changes and math.max(allowed, 1e-2) or allowed) * case.value, label)
  near(erm.objective(o, fit.x, fit.intercept), fit.value, 1e-12, label)
  assert.is_true(fit.value - fit.gap <= case.value + 1e-14, label)
  assert.equal(method, fit.method)
  return fit
end

describe("a named method", function()
  for k, method in ipairs(erm.METHODS) do
    it("solves every reference case: " .. method, function()
      for i, case in ipairs(erm.cases("smooth", "nonsmooth", "sparse_wide", "weights", "ball")) do
        check(case, k, (i + k) % 2 == 0)
      end
    end)
  end

  it("converges on awkward data, dense and sparse", support.at_every_level(function()
    local cases = erm.cases "awkward"
    for _, name in ipairs { "tiny_feature", "ridge_gap", "heavy_weights", "lazy_elastic_net", "one_feature" } do
      for k, method in ipairs(erm.METHODS) do
        for _, sparse in ipairs { false, true } do
          if method ~= "sgd" then
            assert.is_true(check(cases[name], k, sparse).converged, name .. " by " .. method)
          elseif name ~= "heavy_weights" then
            check(cases[name], k, sparse)
          end
        end
      end
    end
  end))

  it("takes the same steps on sparse rows, which it updates lazily", function()
    local o = with(erm.data(1, 60, 30, "logistic", 0.1), { l1 = 3e-3, l2 = 0.01, intercept = true })
    o.max_passes, o.seed = 6, 2
    for k = 2, #erm.METHODS do
      o.method = erm.METHODS[k]
      near(solve(with(o, { X = o.X:dense() })).x, solve(o).x, 1e-10, o.method)
    end
  end)

  it("can halve its smoothing and curvature instead", function()
    for k = 2, #erm.METHODS do
      check(erm.cases("nonsmooth").hinge_l1, k, false, { reduction = "halve" })
    end
  end)

  it("follows its seed", function()
    local o = with(erm.data(2, 50, 4, "squared"), { method = "saga", max_passes = 3 })
    near(solve(with(o, { seed = 5 })).x, solve(with(o, { seed = 5 })).x, 0)
    assert.not_equal(solve(o).value, solve(o).value)
  end)
end)

describe("em.erm.select", function()
  -- The longest row has squared length 25, and n = 3.
  local data = { X = { { 3, 4 }, { 1, 0 }, { 0, 1 } }, y = { 1, -1, 1 } }
  for _, case in ipairs {
    { { loss = "logistic", l2 = 5 }, 1, "svrg", 25 / 4 / 5 },
    { { loss = "logistic", l2 = 1 }, 1, "katyusha", 25 / 4 },
    { { loss = "hinge", l2 = 100, eps = 0.1 }, 2, "sdca", 2.5 },
    { { loss = "quantile", tau = 0.2, l2 = 1, eps = 0.1 }, 2, "apcg", 25 * 0.64 / 0.1 },
    { { loss = "squared", eps = 10, intercept = true }, 3, "svrg", 2.6 },
    { { loss = "squared_hinge", l1 = 1, eps = 1 }, 3, "katyusha", 50 },
    { { loss = "absolute", eps = 0.1 }, 4, "spdc", 2500 },
  } do
    it(("picks %s in case %d"):format(case[3], case[2]), function()
      local choice = em.erm.select(with(data, case[1]))
      assert.same({ case[2], case[3] }, { choice.case, choice.method })
      near(case[4], choice.hardness, 1e-9)
      assert.matches("Case " .. case[2], tostring(choice))
    end)
  end
end)
