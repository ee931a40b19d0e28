require "ermine.transport.barycenter"
require "ermine.transport.solve"
