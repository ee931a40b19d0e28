-- Any bytes are refused, or give an array that is no larger than the file and can be read through.
local fuzzing = require "fuzzing"

return function(bytes)
  local array = fuzzing.read("npy", bytes)
  if array then
    assert(array.rows * array.cols < #bytes)
    array:copy()
  end
end
