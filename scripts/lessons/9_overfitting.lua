-- # Overfitting
-- Take 200 objects and a set of classifiers. Split the objects in half at random, and
-- choose the classifier with the fewest errors on the training half. It overfits if its
-- error rate on the other half is higher by `eps` or more. How often does that happen?
--
-- Try `count = 10`, and `eps = 0.1`.
local count, eps = 100, 0.05

-- ## The winner was lucky
-- All these classifiers are equally good: each errs on 60 objects. On one split, the
-- winner is simply the one whose errors happened to fall in the test half.
local function unrelated(size)
  return em.overfit.random { objects = 200, classifiers = size, errors = 60 }
end
local losses, order = unrelated(count), em.rng(1):permutation(200)
local train = losses:take(order:slice(1, 100)):mean(1)
local test = losses:take(order:slice(101, 200)):mean(1)
local best = train:argmin()
em.plot { { x = train, y = test, style = "points", label = "classifiers" },
  { x = { train[best] }, y = { test[best] }, style = "points", width = 2, label = "chosen" },
  xlabel = "training error", ylabel = "test error" }
print(("The chosen one: %.2f in training, %.2f in the test."):format(train[best], test[best]))

-- ## More choice, more overfitting
-- Over many splits, estimate the probability of overfitting as the set grows. Even one
-- classifier can be unlucky; with many, some classifier nearly always looks too good.
local function curve(family, label)
  local series = { x = {}, y = {}, low = {}, high = {}, label = label }
  for i, size in ipairs { 1, 2, 4, 8, 16, 32, 64, 128 } do
    local found = em.overfit.analyze { losses = family(size), train = 100, eps = eps,
      splits = 4000, want = "probability" }
    series.x[i], series.y[i] = size, found.probability
    series.low[i], series.high[i] = found.low, found.high
  end
  return series
end
local function draw(...)
  em.plot { logx = true, ylim = { 0, 1 }, xlabel = "classifiers",
    ylabel = "probability of overfitting", ... }
end
draw(curve(unrelated, "unrelated"))

-- ## Real classes are kinder
-- In a chain, each classifier makes the errors of the one before, and one more. Neighbours
-- are similar, and most are too bad to be chosen. Their number then hardly matters.
-- Shuffling each one's errors keeps their quality and removes their similarity.
local function chain(size)
  return em.overfit.monotone_chain { objects = 200, errors = 60, length = size - 1 }
end
local function shuffled(size) return em.overfit.shuffle { losses = chain(size) } end
draw(curve(unrelated, "unrelated"), curve(shuffled, "shuffled chain"), curve(chain, "chain"))
