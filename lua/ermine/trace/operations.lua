-- What traced values can do, made from the primitives. Shapes and positions are worked out by running
-- the plain operation on an array of positions, so both take the same arguments and raise the same errors.
local core = require "ermine.core"
local errors = require "ermine.errors"

local traced, primitives, shape = core.traced, core.primitives, core.shape
local op, lift, dot, part = primitives.elementwise, traced.lift, primitives.dot, primitives.part
local Traced, methods = traced.class, traced.methods

---@alias em.Traced any a number or an array, while a function is recorded

-- Arrays hand over their elementwise functions and their methods alike.
Traced.__array_operation = traced.dispatcher(setmetatable({}, {
  __index = function(known, name)
    known[name] = op[name] or methods[name]
    return rawget(known, name)
  end,
}))
for _, name in ipairs { "add", "sub", "mul", "div", "pow" } do
  Traced["__" .. name] = op[name]
end
Traced.__name, Traced.__unm = "traced value", op.neg
function Traced.__idiv(a, b) return op.floor(a / b) end
function Traced.__mod(a, b) return a - op.floor(a / b) * b end
function Traced.__tostring(a) return tostring(traced.value(a, "turns a value into text")) end

---@param value em.Traced
---@return integer? rows nil for a number
---@return integer? cols nil for a vector too
local function sizes(value)
  local rank, rows, cols = traced.shape(value)
  return rank > 0 and rows or nil, rank > 1 and cols or nil
end

---@param value em.Traced
---@return integer
local function count(value)
  local _, rows, cols = traced.shape(value)
  return rows * cols
end

---1, 2, .. in the shape of a value.
---@param value em.Traced
---@return em.Array|number
local function positions(value)
  local rows, cols = sizes(value)
  return rows and shape.linspace(1, count(value), count(value)):reshape(rows, cols) or 1
end

---@param value em.Traced
---@param places em.Array positions, in the shape of the result
---@return em.Traced
local function pick(value, places)
  places = core.elementwise.floor(places + 0.5)
  local cols = core.array_kind(places) == "matrix" and places.cols or nil
  return primitives.gather(value, places, 1, places.rows, cols)
end

---@param list any[] numbers, or else rows of one length
---@return em.Traced
function Traced.__stack(list)
  local parts = {}
  for i = 1, #list do
    parts[i] = lift(list[i])
    if sizes(parts[i]) ~= sizes(parts[1]) or traced.shape(parts[i]) > 1 then
      errors.fail "makes an array from a ragged list"
    end
  end
  local joined = primitives.join(parts)
  return part(joined, 0, #joined, #parts, (sizes(parts[1])))
end

function methods.broadcast(...)
  local operands = { ... }
  local zero = 0 ---@type number|em.Array
  local name = table.remove(operands)
  for k, operand in ipairs(operands) do
    operands[k] = lift(operand)
    zero = zero + 0 * positions(operands[k])
  end
  for k, operand in ipairs(operands) do
    operands[k] = sizes(operand) and pick(operand, zero + positions(operand)) or operand
  end
  return op[name](table.unpack(operands))
end

methods.dot, methods.array, methods.copy = dot, lift, lift

function methods.outer(x, y)
  x, y = lift(x), lift(y)
  return dot(part(x, 0, #x, #x, 1), part(y, 0, #y, 1, #y))
end

function methods.index(array, i)
  array = lift(array)
  if sizes(i) then
    errors.fail "indexes with an array"
  end
  return primitives.gather(array, i, array.cols, (select(2, sizes(array))))
end

function methods.take(array, places)
  array, places = lift(array), lift(places)
  return primitives.gather(array, places, array.cols, #places, (select(2, sizes(array))))
end

function methods:slice(i, j)
  local rows, cols = (j or #self) - i + 1, select(2, sizes(self))
  return part(self, (i - 1) * self.cols, rows * self.cols, rows, cols)
end

function methods:reshape(rows, cols)
  return part(self, 0, count(self), rows or count(self), cols)
end

function methods:transpose() return pick(self, positions(self):transpose()) end
function methods:col(j) return pick(self, positions(self):col(j)) end

function methods:totable()
  local list = {}
  for i = 1, #self do
    list[i] = traced.shape(self) == 2 and self[i]:totable() or self[i]
  end
  return list
end

---Lets a reduction of all entries work along an axis too.
---@param whole fun(value: em.Traced, ...): em.Traced
---@return fun(value: em.Traced, axis: integer?, ...): em.Traced
local function along(whole)
  return function(value, axis, ...)
    if axis then
      positions(value):sum(axis)
    end
    if not axis or traced.shape(value) == 1 then
      return whole(value, ...)
    end
    local rows, results = axis == 1 and value:transpose() or value, {}
    for i = 1, #rows do
      results[i] = whole(rows[i], ...)
    end
    return primitives.join(results)
  end
end

local function mean(value) return primitives.sum(value) / count(value) end
local function variance(value) return primitives.sum((value - mean(value)) ^ 2) / (count(value) - 1) end
local largest = along(primitives.largest)

methods.sum, methods.mean, methods.var = along(primitives.sum), along(mean), along(variance)
methods.std = along(function(value) return op.sqrt(variance(value)) end)
methods.max = largest
function methods:min(axis) return -largest(-self, axis) end

local norm = along(function(value, p)
  if p == 2 then
    return op.sqrt(primitives.sum(value * value))
  elseif p == 1 then
    return primitives.sum(op.abs(value))
  end
  return p == math.huge and largest(op.abs(value)) or primitives.sum(op.abs(value) ^ p) ^ (1 / p)
end)

function methods:norm(p, axis)
  shape.zeros(1):norm(p)
  return norm(self, axis, p or 2)
end

function methods:cumsum(axis)
  if traced.shape(self) == 2 or axis then
    errors.fail "takes running sums of a matrix, which a tape does not cover"
  end
  local sums = { self[1] }
  for i = 2, #self do
    sums[i] = sums[i - 1] + self[i]
  end
  return primitives.join(sums)
end

local ORDERS = "orders entries, which a tape does not cover; use :max and :min"
for _, name in ipairs { "argmin", "argmax", "argsort", "find" } do
  methods[name] = function(self, ...) return core.Array[name](traced.value(self, ORDERS), ...) end
end

function methods:sort() return self:take(self:argsort()) end
