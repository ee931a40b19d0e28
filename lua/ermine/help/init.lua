-- em.help and em.search. What they need is loaded when they are called.
local schema = require "ermine.schema"
local types = require "ermine.types"

schema.define {
  name = "em.help",
  summary = "Prints what a function, a namespace or an object is for. Also the global `help`, and ?name in the REPL.",
  args = { { "topic", types.any, "the thing itself, its name, or words to search for", optional = true } },
  example = "em.help(em.clock)",
  run = function(topic) print(require("ermine.help.text").about(topic)) end,
}

schema.define {
  name = "em.search",
  summary = "Lists the functions whose help holds all the given words, best first. Also ??words in the REPL.",
  args = { { "words", types.string, "in any order and any case" } },
  example = 'em.search "least squares"',
  run = function(words) print(require("ermine.help.text").search(words)) end,
}
