require "ermine.problems.curved"
require "ermine.problems.linear"
require "ermine.problems.regression"
require "ermine.problems.unseen"
