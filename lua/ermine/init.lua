-- Each module registers its public functions through ermine.schema.
require "ermine.machine"

return require("ermine.schema").em
