-- Each module registers its public functions through ermine.schema.
require "ermine.arrays"
require "ermine.frame.design"
require "ermine.frame.select"
require "ermine.frame.summary"
require "ermine.io.data"
require "ermine.io.read"
require "ermine.io.write"
require "ermine.machine"
require "ermine.plot"
require "ermine.help"
require "ermine.machine"
require "ermine.params"
require "ermine.sets_methods"
require "ermine.sparse"
require "ermine.rng"

return require("ermine.schema").em
