-- The duality gap of five methods against their work, on a dense and a sparse game, beside their bounds.
local o = em.params { size = 60, sparse_size = 150, per_row = 12, passes = 3000 }
local rng = em.rng(1)

-- Some strategies are better than others, so the uniform start is a poor one.
local ones = em.ones(o.size)
local dense = rng:uniform(o.size, o.size) - 1 + (rng:uniform(o.size):outer(ones) + ones:outer(rng:uniform(o.size))) / 2
local count = o.sparse_size * o.per_row
local sparse = em.sparse {
  rows = o.sparse_size, cols = o.sparse_size, v = rng:uniform(count) * 2 - 1,
  i = rng:integer(1, o.sparse_size, count), j = rng:integer(1, o.sparse_size, count),
}

-- Each method's bound on the gap after k steps; for those that draw, on its order in the mean.
local function bounds(A)
  local n, entries = A.rows, A.nnz or A.rows * A.cols
  local squares = (A.nnz and A:dense() or A) ^ 2
  local largest, range = math.sqrt(squares:max()), 2 * math.log(n)
  local moment = squares:sum(1):max() + squares:sum(2):max()
  return {
    mirror_descent = function(k) return 2 * largest * math.sqrt(range / k) end,
    sampling = function(k) return 2 * largest * math.sqrt(range / k) end,
    coordinate = function(k) return 2 * math.sqrt(range * moment / k) end,
    mirror_prox = function(k) return largest * range / k end,
    variance_reduced = function(k) return largest * math.sqrt(2 * n / entries) * range / k end,
  }
end

local RUNS = {
  { "mirror_descent" }, { "sampling" }, { "coordinate" }, { "variance_reduced" }, { "mirror_prox" },
  { "mirror_prox", adaptive = true },
}

local function compare(title, A)
  local bound_of = bounds(A)
  local panel = { title = title, xlabel = "passes over the matrix", ylabel = "duality gap", logx = true, logy = true }
  local summary = { method = {}, gap = {}, bound = {}, ratio = {} }
  for color, run in ipairs(RUNS) do
    local label, passes, gaps, limits = run[1] .. (run.adaptive and ", adaptive" or ""), {}, {}, {}
    for k, budget in ipairs(em.geomspace(o.passes / 64, o.passes, 4)) do
      local result = em.game.solve { A = A, method = run[1], adaptive = run.adaptive, max_passes = budget }
      passes[k], gaps[k], limits[k] = result.passes, result.gap, bound_of[run[1]](result.iterations)
    end
    panel[#panel + 1] = { x = passes, y = gaps, style = "linespoints", color = color, label = label }
    panel[#panel + 1] = not run.adaptive and { x = passes, y = limits, style = "dashed", color = color } or nil
    summary.method[color], summary.gap[color], summary.bound[color] = label, gaps[#gaps], limits[#gaps]
    summary.ratio[color] = (em.array(gaps) / em.array(limits)):max()
  end
  local rows, exact = em.frame(summary, { "method", "gap", "bound", "ratio" }), em.game.solve { A = A }
  print(("\n== %s: after %d passes ==\n%s"):format(title, o.passes, rows:markdown { digits = 2 }))
  print(("The least gap is that of %s. %s The default method reaches %.1e."):format(rows:sort("gap").method[1],
    rows.ratio:max() <= 1 and "Every gap is within its bound." or "Some gaps exceed their bounds.", exact.gap))
  return panel
end

print "A pass reads the matrix once for each player. `ratio` is the largest gap over its bound, at four budgets."
em.plot {
  panels = {
    compare(("dense, %d by %d"):format(o.size, o.size), dense),
    compare(("sparse, %d by %d, %d entries a row"):format(o.sparse_size, o.sparse_size, o.per_row), sparse),
  },
  columns = 2, size = { 1500, 760 }, title = "Measured gaps, and their bounds (dashed)", file = "game_methods.png",
}
print "\nWrote game_methods.png."
