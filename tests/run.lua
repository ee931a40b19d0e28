-- Runs tests/spec/*_spec.lua, or the files given as arguments, each in a process of its own.
package.path = "tests/?.lua;" .. package.path

if arg[1] == "--busted" then
  table.remove(arg, 1)
  return require "busted.runner" { standalone = false, output = "plainTerminal" }
end

local em = require "ermine"
local runner = require "ermine.runner"
local support = require "support"

local specs = { table.unpack(arg) }
if #specs == 0 then
  for name in support.shell("ls tests/spec/*_spec.lua"):gmatch "[^\n]+" do
    specs[#specs + 1] = name
  end
end

local function run_spec(i)
  local start = em.clock()
  local output, status = support.shell(support.command { support.ermine, arg[0], "--busted", specs[i] } .. " 2>&1")
  local passed, failures, errors = output:match "(%d+) success%a* / (%d+) failures? / (%d+) errors?"
  -- A crash, or a leak found at exit, is a failure that busted did not count.
  local failed = math.max((failures or 1) + (errors or 0), status == 0 and 0 or 1)
  return { passed = tonumber(passed) or 0, failed = failed, output = output, seconds = em.clock() - start }
end

local passed, failed = 0, 0
local function report(i, result)
  passed, failed = passed + result.passed, failed + result.failed
  local verdict = result.failed > 0 and "FAIL" or "ok"
  print(("%-4s %-40s %4d in %.1f s"):format(verdict, specs[i], result.passed, result.seconds))
  if result.failed > 0 or #specs == 1 then
    print(result.output)
  end
end

require("ermine.settings").quiet = true
runner.map { count = #specs, task = run_spec, collect = report }
print(("%d passed, %d failed"):format(passed, failed))
os.exit(failed == 0 and passed > 0, true)
