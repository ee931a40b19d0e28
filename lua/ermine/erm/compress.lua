-- The squared loss depends on tall data only through a small triangle, so many fits can share one pass.
local core = require "ermine.core"
local schema = require "ermine.schema"

local em = schema.em

---If it pays and rounding allows, returns options that state the same problem on d + 1 rows, and a function that turns
---a fit of those into a fit of the original.
---@param o table after `problem.read`
---@return table? small, (fun(fit: em.ErmSolution): em.ErmSolution)? lift
return function(o)
  local X, y, d = o.X, o.y, o.X.cols
  if o.loss ~= "squared" or o.method ~= "auto" or d > 1000 or (X.nnz or X.rows * d) < 4 * d * d then
    return nil
  end
  -- L L' is the weighted mean of r r' over the rows r of [1 X y], or of [X y] with no intercept.
  local L, pivot = core.erm_triangle { X = X, y = y, weights = o.weights, intercept = o.intercept }
  if o.tol * pivot ^ 2 < 1e-13 or pivot < 1e-3 then
    return nil
  end
  local first, root = o.intercept and 2 or 1, math.sqrt(d + 1)
  local features = L:slice(first, L.rows - 1):transpose()
  local small = {}
  for key, value in pairs(o) do
    small[key] = value
  end
  small.X, small.y = root * features:slice(first), root * L[L.rows]:slice(first)
  small.intercept, small.weights = false, nil
  local means, mean_y = features[1], L[L.rows][1]

  return small, function(fit)
    local lifted = setmetatable({}, getmetatable(fit))
    for key, value in pairs(fit) do
      lifted[key] = value
    end
    lifted.intercept, lifted.dual = o.intercept and mean_y - means:dot(fit.x) or 0.0, nil
    function lifted.make_dual()
      local shares = em.linalg.solve(L:transpose(), o.intercept and em.concat { { 0 }, fit.dual } or fit.dual) / root
      return X:dot(shares:slice(first, L.rows - 1)) + shares[L.rows] * y + (o.intercept and shares[1] or 0)
    end
    return lifted
  end
end
