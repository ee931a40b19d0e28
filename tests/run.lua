-- Runs tests/spec/*_spec.lua, or the files given as arguments.
package.path = "tests/?.lua;" .. package.path
if #arg == 0 then
  arg[1] = "tests/spec"
end
require "busted.runner" { standalone = false }
