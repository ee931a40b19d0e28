local em = require "ermine"
local support = require "support"

local dataset, ERM = em.problems.dataset, em.offline.erm()
local X, y = em.data("breast_cancer"):split("diagnosis", { standardize = true })

describe("em.problems.dataset", function()
  it("has the objective of em.erm.solve as its risk, and as its rows' mean loss", support.at_every_level(function()
    for _, loss in ipairs { "squared", "huber", "quantile", "hinge", "squared_hinge", "logistic" } do
      local o = { X = X, y = y, loss = loss, l1 = 0.01, l2 = 0.1, intercept = true }
      local problem = dataset(o)
      support.near(em.erm.solve(o).value, problem.optimum, 1e-8, loss)
      local x, oracle = 0.1 * em.rng(1):normal(31), problem:oracle()
      local value, gradient = 0, em.zeros(31)
      for row = 1, X.rows do
        value, gradient = value + oracle:loss_at(x, { row }), gradient + oracle:gradient_at(x, { row })
      end
      support.near(problem:risk(x), value / X.rows, 1e-12, loss)
      support.near(problem:risk_gradient(x), gradient / X.rows, 1e-12, loss)
    end
  end))

  it("draws every row equally often", support.at_every_level(function()
    local oracle, counts = dataset { X = em.ones(3, 1), y = { 1, 2, 4 } }:oracle(em.rng(1)), { 0, 0, 0 }
    for _ = 1, 3000 do
      local row = oracle:draw()[1]
      counts[row] = counts[row] + 1
    end
    support.near({ 1000, 1000, 1000 }, counts, 110)
  end))

  it("fits the rows that were drawn, dense or sparse", function()
    local o = { X = X, y = y, loss = "logistic", l2 = 0.1, domain = em.ball { p = 1, radius = 2 }, intercept = true }
    local function by_weights(oracle, n)
      local weights = em.zeros(X.rows)
      for _ = 1, n do
        local row = oracle:draw()[1]
        weights[row] = weights[row] + 1
      end
      local fit = em.erm.solve {
        X = X, y = y, loss = o.loss, l2 = o.l2, domain = o.domain, intercept = true, weights = weights,
      }
      local point = fit.x:totable()
      point[31] = fit.intercept
      return point
    end
    local expected = em.run { problem = dataset(o), method = by_weights, n = 301, seed = 1 }.x
    for _, features in ipairs { X, em.sparse { dense = X } } do
      o.X = features
      support.near(expected, em.run { problem = dataset(o), method = ERM, n = 301, seed = 1 }.x, 1e-3)
    end
  end)

  it("needs the chi-square number of rows for a mean, and says they were replaced", function()
    local values = em.rng(1):normal(1000)
    local variance = values:std() ^ 2 * 999 / 1000
    local found = em.sample_size {
      problem = dataset { X = em.ones(1000, 1), y = values }, method = ERM, eps = 0.005, seed = 1, confidence = 0.999,
    }
    local exact = variance * 2.705543454095404 / (2 * 0.005)
    assert(found.low <= exact and exact <= found.high, tostring(found))
    assert.matches("with replacement", tostring(found))
  end)

  it("scores the share misclassified, and counts a one-class sample as a failure", function()
    local problem = dataset { X = X, y = y, loss = "logistic", l2 = 0.1, intercept = true, metric = "error" }
    local wrong = em.lt((X:dot(problem.solution:slice(1, 30)) + problem.solution[31]) * y, 0):mean()
    support.near(wrong, problem.optimum, 1e-15)
    assert.equal(math.huge, em.run { problem = problem, method = ERM, n = 1 }.excess)
  end)

  it("scores the squared loss on tall data as a pass over the rows would", function()
    local rng = em.rng(2)
    local A, b, x = rng:normal(200, 3) + 1, rng:normal(200) + 2, rng:normal(3)
    support.near(((A:dot(x) - b) ^ 2):mean() / 2, dataset { X = A, y = b }:risk(x), 1e-12)
    local shifted = dataset { X = A, y = b, intercept = true }
    support.near(((A:dot(x) + 3 - b) ^ 2):mean() / 2, shifted:risk(em.concat { x, 3 }), 1e-12)
  end)

  it("fits on a box or a simplex", function()
    -- With orthonormal columns the fit on a set is the projection of the free one.
    local free = em.array { 0.9, -0.5, 0.4 }
    for _, domain in ipairs { em.box { lower = 0, upper = math.huge }, em.simplex() } do
      local problem = dataset { X = em.eye(3), y = free, domain = domain }
      support.near(domain:project(free), problem.solution, 1e-5)
      local x = em.run { problem = problem, method = ERM, n = 30000, seed = 1 }.x
      assert.is_true(domain:contains(x))
      support.near(problem.solution, x, 0.02)
    end
  end)

  it("gives online methods their steps with no domain", function()
    for _, domain in ipairs { false, em.ball { p = 1 }, em.simplex() } do
      local problem = dataset { X = X, y = y, loss = "logistic", l2 = 0.01, intercept = true, domain = domain or nil }
      for _, method in ipairs { em.online.sgd(), em.online.mirror_descent() } do
        local function excess(n) return em.run { problem = problem, method = method, n = n, seed = 1 }.excess end
        assert.is_true(excess(40000) < excess(400) / 2)
      end
    end
  end)

  it("answers for an untidy file, and says what it left out", function()
    local scratch <close> = support.scratch_folder()
    local folder, rng, lines = scratch.path, em.rng(1), { "RowId;Name;Size;Notes;Price" }
    for i = 1, 60 do
      local size = rng:integer(1, 99)
      lines[i + 1] = ("%d;n%d;%s;;%d"):format(i, i, i == 7 and "" or size, 2 * size + rng:integer(1, 9))
    end
    assert(io.open(folder .. "/a.csv", "w")):write(table.concat(lines, "\r\n")):close()
    local said = support.run { "--jobs", "1", "--out", folder, "rows_needed", "file=" .. folder .. "/a.csv",
      "target=Price", "trials=40" }
    for _, words in ipairs { "'RowId': it is", "'Name'", "'Notes'", "lacks 1 of", "1 features of 60", "but 2%" } do
      assert.matches(words, said, 1, true)
    end
  end)

  it("names what is wrong", function()
    support.raises(function() dataset { X = X, y = y, loss = "logistic" } end, "separable", "l2")
    support.raises(function() dataset { X = X } end, "either X and y, or data and target")
    support.raises(function() dataset { X = X, y = { 1, 2 } } end, "y has 2 entries")
    support.raises(function() dataset { X = X, y = y, metric = "error" } end, "classifiers")
    support.raises(function() dataset { data = em.data "breast_cancer", target = "diagnosis" } end, "logistic")
    support.raises(function() dataset { X = X, y = y }:oracle():loss_at(em.zeros(30), { 570 }) end, "row from 1 to 569")
  end)
end)
