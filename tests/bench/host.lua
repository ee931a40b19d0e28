-- Start-up: from a new process to a first printed answer.
local support = require "support"

return {
  {
    name = "start_up",
    target = 5,
    inputs = { launches = 10, x = 6.25 },
    run = function(inputs)
      local answers = {}
      for i = 1, inputs.launches do
        local code = ("print(#em.array{1, 2} * math.sqrt(%s))"):format(inputs.x)
        answers[i] = tonumber((support.shell(support.command { support.ermine, "-e", code })))
      end
      return answers
    end,
    tolerance = 0,
  },
}
