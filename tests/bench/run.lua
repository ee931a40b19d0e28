-- Times ermine beside its Python peers on one core and prints a Markdown table.
--
-- Each tests/bench/TOPIC.lua returns a list of cases:
--   name       `only=` is a Lua pattern that is looked for in "TOPIC/name"
--   task       the name under which peers/TOPIC.py lists its engines; by default `name`
--   peers      the name of that file, if it is not TOPIC
--   brief      `run` is too short to time once, so each side repeats its call for BRIEF_SECONDS
--   target     the least ratio of the peer's time to ours
--   inputs     a table, or an untimed function that makes one, of numbers, text, lists and arrays;
--              the peer gets the same values, with arrays as numpy arrays
--   run        function(inputs), which is timed and returns our result
--   score      function(result, inputs), untimed, makes our result comparable with the peer's
--   tolerance  the two scores (numbers or lists) must agree to this share of their largest entry; or
--   agree      function(ours, theirs, inputs) says whether they do
--   limit      in place of a peer: `run` returns the seconds that it measured, which should not exceed this
--   figure     in place of `run` and a peer: measures a number in `unit`, with an optional `most` or `least`
-- The peer's time is that of its fastest engine that agrees. Without `tolerance` or `agree`, all count.
package.path = "tests/?.lua;" .. package.path
local core = require "ermine.core"
local json = require "dkjson"
local settings = require "ermine.settings"
local support = require "support"

local FOLDER, RUNS, SLOW_SECONDS, BRIEF_SECONDS = "tests/bench/", 3, 5, 0.015

local options = { python = "python3", only = "" }
for _, word in ipairs(arg) do
  local name, value = word:match "^(%a+)=(.*)"
  options[name] = value
end

local function time_ours(case, inputs)
  local best, result = math.huge, nil
  for _ = 1, RUNS do
    collectgarbage()
    local start, calls = core.cpu_seconds(), 0
    repeat
      for _ = 0, calls do
        result = case.run(inputs)
      end
      calls = 2 * calls + 1
    until not case.brief or core.cpu_seconds() - start > BRIEF_SECONDS
    best = math.min(best, (core.cpu_seconds() - start) / calls)
    if best > SLOW_SECONDS then
      break
    end
  end
  return best, result
end

-- Most laptops have no AVX-512.
local function time_with_avx2(case, inputs)
  if core.cpu_level() == "avx512" then
    core.cpu_level "avx2"
    local seconds = time_ours(case, inputs)
    core.cpu_level "avx512"
    return seconds
  end
end

-- Arrays travel as raw files, and floats in hexadecimal, so that both sides see the same bits.
local function export(value, stem)
  local kind = core.array_kind(value)
  if kind then
    core.write_file(stem, value)
    return { _file = stem, _shape = { value.rows, kind == "matrix" and value.cols or nil } }
  elseif math.type(value) == "float" then
    return { _float = ("%a"):format(value) }
  elseif type(value) ~= "table" then
    return value
  end
  local copy = {}
  for key, entry in pairs(value) do
    copy[key] = export(entry, stem .. "." .. key)
  end
  return copy
end

-- One Python process serves the cases of a peer file in turn. It answers through a named pipe.
local server = {}

local function stop_server()
  if server.name then
    server.requests:close()
    server.answers:close()
    os.remove(server.pipe)
  end
end

local function ask(name, request)
  if server.name ~= name then
    stop_server()
    server = { name = name, pipe = os.tmpname() }
    os.remove(server.pipe)
    os.execute(support.command { "mkfifo", server.pipe })
    local command = support.command { options.python, FOLDER .. "peers/harness.py", name }
    server.requests = assert(io.popen(("%s 3>%s >/dev/null"):format(command, support.command { server.pipe }), "w"))
    server.answers = assert(io.open(server.pipe))
  end
  server.requests:write(request, "\n"):flush()
  return server.answers:read() or error "the peer failed"
end

-- Returns a list of { engine, seconds, score }.
local function time_peer(topic, case, inputs)
  local folder <close> = support.scratch_folder()
  return json.decode(ask(case.peers or topic, json.encode {
    task = case.task or case.name,
    inputs = export(inputs, folder.path .. "/input"),
    timing = { runs = RUNS, slow_seconds = SLOW_SECONDS, least_seconds = case.brief and BRIEF_SECONDS or 0 },
  }))
end

local function largest(score)
  if type(score) == "number" then
    return math.abs(score)
  end
  local size = 0
  for i = 1, #score do
    size = math.max(size, largest(score[i]))
  end
  return size
end

local function agrees(case, ours, theirs, inputs)
  if case.agree then
    return case.agree(ours, theirs, inputs)
  end
  return not case.tolerance or pcall(support.near, ours, theirs, case.tolerance * largest(ours))
end

-- Prints the case's row, and returns whether the sides agreed.
local function compare(topic, case)
  if case.figure then
    local figure = case.figure()
    local target = case.most and "under " .. case.most or case.least and "over " .. case.least or ""
    local met = figure <= (case.most or math.huge) and figure >= (case.least or -math.huge)
    print(("| %s/%s | %.3g %s | | | | | %s%s |"):format(
      topic, case.name, figure, case.unit, target, met and "" or " (missed)"))
    return true
  end
  local inputs = type(case.inputs) == "function" and case.inputs() or case.inputs or {}
  local seconds, result = time_ours(case, inputs)
  local narrow = not case.limit and time_with_avx2(case, inputs)
  local score = case.score and case.score(result, inputs) or result
  if case.limit then
    print(("| %s/%s | %.3g | | | | | under %g s%s |"):format(
      topic, case.name, score, case.limit, score <= case.limit and "" or " (missed)"))
    return true
  end
  local fastest
  for _, peer in ipairs(time_peer(topic, case, inputs)) do
    local agreed, why = agrees(case, score, peer.score, inputs)
    if not agreed then
      io.stderr:write(("%s/%s: %s (%.3g s) disagrees: %s\n"):format(
        topic, case.name, peer.engine, peer.seconds, why or ""))
    elseif not fastest or peer.seconds < fastest.seconds then
      fastest = peer
    end
  end
  local peer = fastest or { seconds = 0 / 0, engine = "none agrees" }
  local ratio, target = peer.seconds / seconds, case.target or 2
  print(("| %s/%s | %.3g | %.3g | %s | %.1f | %s | %g%s |"):format(topic, case.name, seconds, peer.seconds,
    peer.engine, ratio, narrow and ("%.1f"):format(peer.seconds / narrow) or "", target,
    ratio >= target and "" or " (missed)"))
  return fastest ~= nil
end

settings.jobs, settings.quiet = 1, true
print(("One core, CPU seconds, best of %d; vector level %s, BLAS kernel %s.\n"):format(
  RUNS, core.cpu_level(), core.blas_kernel()))
print "| Case | Ours | Peer | Fastest peer | Ratio | AVX2 | Target |\n|---|--:|--:|---|--:|--:|--:|"
local ran, all_agree = 0, true
for topic in support.shell("ls " .. FOLDER):gmatch "([%w_]+)%.lua\n" do
  for _, case in ipairs(topic ~= "run" and dofile(FOLDER .. topic .. ".lua") or {}) do
    if (topic .. "/" .. case.name):find(options.only) then
      ran, all_agree = ran + 1, compare(topic, case) and all_agree
    end
  end
end
stop_server()
assert(ran > 0, "no case matches " .. options.only)
os.exit(all_agree, true)
