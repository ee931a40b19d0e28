require "ermine.transport.solve"
