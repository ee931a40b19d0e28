-- Runs of whole scripts in a scratch folder: alone, under mpirun, or ended by a signal.
local support = require "support"

local runs = {}

-- Ranks stay on this machine, and talk through shared memory. Open MPI frees little at its end.
local MPIRUN = {
  "env", "ASAN_OPTIONS=detect_leaks=0", "HWLOC_HIDE_ERRORS=2", -- it warns in a chroot that has no /sys
  "mpirun", "--host", "localhost", "--oversubscribe", "--bind-to", "none",
  "--mca", "plm", "isolated", "--mca", "pml", "ob1", "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo",
  "--mca", "odls_base_sigkill_timeout", "0",
  support.shell "id -u" == "0\n" and "--allow-run-as-root" or nil,
}

runs.SANITIZED = support.shell("cat /proc/$PPID/maps"):find "libasan" ~= nil

-- Shell text after which a command cannot have more memory. The sanitizer needs all addresses, and has its own cap.
function runs.memory_cap(megabytes)
  return (runs.SANITIZED and "ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=%d"
    or "ulimit -v %d000;"):format(megabytes // (runs.SANITIZED and 8 or 1))
end

local Folder = {}
Folder.__index = Folder

function Folder:__close()
  local _ <close> = self.scratch
end

function Folder:write(name, text)
  assert(io.open(self.path .. "/" .. name, "wb")):write(text):close()
end

function Folder:read(name)
  local file <close> = io.open(self.path .. "/" .. name, "rb")
  return file and file:read "a"
end

-- The shell command for ermine with these arguments, on `words.ranks` ranks if that is given.
function runs.command(words)
  local launcher = words.ranks and ("%s -n %d "):format(support.command(MPIRUN), words.ranks) or ""
  return launcher .. support.command { words.ermine or support.ermine, "--quiet", table.unpack(words) }
end

-- Returns stdout, stderr and the status. `words.before` is shell text to put before the command.
function Folder:run(words)
  local line = "cd %s && exec 2>stderr </dev/null && %s %s"
  local output, status = support.shell(line:format(self.path, words.before or "timeout 60", runs.command(words)))
  return output, self:read "stderr", status
end

-- A folder with these files in it, removed when the value is closed.
function runs.folder(files)
  local scratch = support.scratch_folder()
  local folder = setmetatable({ scratch = scratch, path = scratch.path }, Folder)
  for name, text in pairs(files) do
    folder:write(name, text)
  end
  return folder
end

-- Lua for the head of a script: `spin(seconds)`, `kill(signal, pid)`, `host` (the script's process), and
-- `await(rows)`, which returns once another process finds so many in the journal j.
runs.PRELUDE = [[
local function pid() local file <close> = io.open "/proc/self/stat" return file:read "n" end
local function spin(seconds) local stop = em.clock() + seconds repeat until em.clock() > stop end
local function kill(signal, victim) io.popen(("kill -%s %d"):format(signal, victim)) spin(10) end
local function await(rows)
  local code = "repeat os.execute 'sleep 0.02' until #em.read.journal 'j' >= " .. rows
  return rows == 0 or assert(os.execute(("timeout 30 %q -e %q"):format(arg[-1], code)))
end
local host = pid()
]]

-- Every kind of parallel work, with unseeded calls, nesting and odd values. Logs each row it computes.
runs.STUDY = runs.PRELUDE .. [[
local o = em.params{rows = 30, pause = 0.0}
local problem = em.problems.growth{d = 3}
print(em.sample_size{problem = problem, method = em.online.sgd(), eps = 0.05, trials = 40, max_n = 2048})
local swept = em.sweep{grid = {kind = {"a", "b"}}, trials = o.rows // 2, run = function(point, rng, trial)
  io.open("log", "a"):write(point.kind, trial, "\n"):close()
  spin(o.pause)
  local inner = em.trials{problem = problem, method = em.online.sgd(), n = 8, trials = 9}
  return {x = rng:normal(), y = math.random(), inner = inner:sum(), odd = trial % 2 == 0 and 0 / 0 or -0.0}
end}
em.write.csv("swept.csv", swept)
print(("%a %a"):format(em.read.csv(em.write.csv("again.csv", swept)).x:sum(), math.random()))
for name, n in pairs{a = 4, b = 8, c = 16, d = 32} do
  local excess = em.trials{problem = problem, method = em.online.sgd(), n = n, trials = 20, seed = 5}
  io.open(name .. ".txt", "a"):close()
  swept[name] = em.zeros(#swept) + excess:sum()
end
print(("%a"):format(swept.a[1] + 2 * swept.b[1] + 3 * swept.c[1] + 4 * swept.d[1]))
]]

return runs
