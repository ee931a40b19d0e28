require "ermine.methods.offline"
require "ermine.methods.online"
