-- An error value that ends the program with a chosen status.
local Exit = { __tostring = function(self) return self.message end }

local exit = {}

---@param status integer
---@param message string goes to stdout if the status is 0, else to stderr
function exit.with(status, message)
  error(setmetatable({ status = status, message = message }, Exit))
end

---@param failure any
---@return boolean
function exit.is_exit(failure)
  return getmetatable(failure) == Exit
end

return exit
