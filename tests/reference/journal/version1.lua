-- version1.journal holds this script, stopped at x = 4. Never change either file.
local squares = em.sweep{grid = {x = {1, 2, 3, 4, 5}}, run = function(point)
  assert(point.x < 4 or not os.getenv "STOP")
  return {square = point.x * point.x}
end}
print(squares.square:sum())
