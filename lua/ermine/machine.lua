local core = require "ermine.core"
local schema = require "ermine.schema"

schema.define {
  name = "em.clock",
  summary = "Monotonic wall seconds, for timing.",
  args = {},
  returns = "number",
  example = "local start = em.clock(); print(em.clock() - start)",
  run = core.clock,
}
