-- What the command-line flags set.

---@class em.Settings
---@field seed integer from which unseeded calls derive theirs
---@field jobs integer? worker processes; nil for all usable cores
---@field out string? the folder under which relative paths are written
---@field journal string? the file that records finished work
---@field quiet boolean hide progress
---@field script { name: string, summary: string?, words: string[] }? what `em.params` reads
local settings = { seed = 1, quiet = false }

return settings
