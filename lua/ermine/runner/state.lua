-- What the parts of the runner know about this process.

---@class em.RunState
---@field running boolean a map is in progress
---@field is_fork boolean? this is a forked worker
---@field journal em.Journal? under --journal, on rank 0
---@field ranks em.Ranks? under mpirun
---@field outlet any while tasks run away from the journal, the transport that takes notes to it
---@field written table<string, true> the files that this run made, which are therefore no inputs
local state = { running = false, written = {} }

return state
