-- The claim scripts, at small sizes that are not their defaults.
local support = require "support"

describe("the script", function()
  for _, case in ipairs {
    { "lp_rate", "p=2.5", "d=128", "trials=8", says = "paper's 2.50" },
    { "l1_factor", "d=2,16,128", "n=128", "trials=48", "tolerance=0.3", says = "and follows ln d" },
    { "erm_dimension", "bits=3,9", "hidden_d=4,256", "rho=0.6", says = "on hidden, ERM pays" },
    { "strong_convexity", "p=2", "d=4", "hidden_d=512", "trials=200", says = "delta must be is 1.9" },
    { "quadratic_growth", "d=3", "k=2", "trials=200", says = "N = 2" },
    { "pl", "d=2", "trials=200", says = "not convex" },
    { "gamma_growth", "gamma=1,2.5", "d=2", "trials=200", says = "offline N does not depend on eps" },
    { "heavy_tails", "sigma=0.1,0.02", "eps=0.2", says = "no faster than ln(1/sigma)" },
    { "pl", "d=1", "trials=40", "tolerance=1e-6", says = "NOT within", fails = true },
  } do
    it(table.concat(case, " ") .. " draws its figure and gives its verdict", function()
      local folder <close> = support.scratch_folder()
      local name = "claim_" .. case[1]
      local output, errors, status = support.run { "--out", folder.path, "--jobs", 1, name, table.unpack(case, 2) }
      assert.equal(0, status, errors)
      assert.matches(case.says, output, 1, true)
      assert.is_true(case.fails or case[1] == "heavy_tails" or not output:find "NOT", output)
      assert(io.open(("%s/%s.png"):format(folder.path, name))):close()
    end)
  end
end)
