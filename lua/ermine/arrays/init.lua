-- Vectors and matrices.
local core = require "ermine.core"
local errors = require "ermine.errors"
local schema = require "ermine.schema"

---@class em.Array
---@field rows integer
---@field cols integer
---@field [integer] any
---@field [string] function
---@operator len: integer
---@operator unm: em.Array
---@operator add: em.Array
---@operator sub: em.Array
---@operator mul: em.Array
---@operator div: em.Array
---@operator pow: em.Array
local Array = schema.class(
  "array",
  "A vector or matrix of float64: #v, v[i], A[i][j], A.rows, A.cols, and elementwise + - * / ^.",
  core.Array
)

for _, name in ipairs { "add", "sub", "mul", "div", "pow" } do
  Array["__" .. name] = core.elementwise[name]
end
Array.__unm = core.elementwise.neg
Array.__tostring = require "ermine.arrays.text"

function Array.__lt()
  errors.fail "arrays have no order; compare entries with em.lt, em.le, em.gt or em.ge"
end
Array.__le = Array.__lt

require "ermine.arrays.create"
require "ermine.arrays.elementwise"
require "ermine.arrays.linalg"
require "ermine.arrays.methods"
