require "ermine.checks.gradients"
require "ermine.checks.growth"
require "ermine.checks.noise"
require "ermine.checks.profile"
