-- Any bytes are refused, or give a label for each row and entries that lie inside the matrix.
local em = require "ermine"
local fuzzing = require "fuzzing"

return function(bytes)
  local X, y = fuzzing.read("libsvm", bytes)
  if X then
    assert(X.rows == #y)
    assert(X.cols == 0 or X.cols > 100000 or #X:dot(em.ones(X.cols)) == #y)
  end
end
