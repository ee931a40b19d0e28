require "ermine.overfit.analyze"
require "ermine.overfit.classifiers"
require "ermine.overfit.closed_form"
require "ermine.overfit.families"
