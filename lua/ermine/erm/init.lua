-- em.erm: regularised linear models.
require "ermine.erm.forms"
require "ermine.erm.path"
require "ermine.erm.select"
require "ermine.erm.solve"
