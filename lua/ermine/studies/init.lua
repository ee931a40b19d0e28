require "ermine.studies.learning_curve"
require "ermine.studies.sample_size"
require "ermine.studies.scaling"
require "ermine.studies.trials"
