require "ermine.saddle.families"
require "ermine.saddle.game"
require "ermine.saddle.problem"
require "ermine.saddle.solve"
