require "ermine.transport.barycenter"
require "ermine.transport.population"
require "ermine.transport.problem"
require "ermine.transport.solve"
