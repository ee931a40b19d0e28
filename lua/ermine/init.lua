-- Each module registers its public functions through ermine.schema.
require "ermine.machine"
require "ermine.sparse"

return require("ermine.schema").em
