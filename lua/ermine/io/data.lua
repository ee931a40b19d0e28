-- The bundled data sets.
local bundled = require "ermine.bundled"
local parse_csv = require "ermine.io.csv"
local schema = require "ermine.schema"
local types = require "ermine.types"

local NAMES = bundled.names("data", "csv")

schema.define {
  name = "em.data",
  summary = "A small classic data set. docs/data.md gives each one's source and licence.",
  args = { { "name", types.one_of(table.unpack(NAMES)), ("the data set, such as '%s'"):format(NAMES[1]) } },
  returns = "a frame",
  example = 'print(em.data "iris")',
  run = function(name) return parse_csv(assert(bundled.read("data/" .. name .. ".csv")), {}) end,
}
