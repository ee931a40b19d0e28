require "ermine.saddle.game"
