-- A lesson is a Lua script in which comments that start with "-- #" head the steps.

---@class em.Step
---@field title string
---@field paragraphs string[] from the comment lines under the heading
---@field code string
---@field line integer where the code starts in the file

---@param source string
---@return em.Step[] steps the first has the lesson's title and sets its parameters; none if code precedes it
return function(source)
  local steps, number = {}, 0
  for line in (source:gsub("^\239\187\191", ""):gsub("\r\n?", "\n") .. "\n"):gmatch "(.-)[ \t]*\n" do
    number = number + 1
    local step, title, comment = steps[#steps], line:match "^%-%- ?#+ +(.+)", line:match "^%-%- *(.*)"
    if title then
      steps[#steps + 1] = { title = title, text = "", line = number + 1 }
    elseif step and comment and step.line == number and not line:find "^%-%-%[=*%[" then
      step.text, step.line = step.text .. comment .. "\n", number + 1
    elseif step then
      table.insert(step, line)
    elseif not comment and line ~= "" and not line:find "^#!" then
      return {}
    end
  end
  for i, step in ipairs(steps) do
    local blank, code = table.concat(step, "\n"):match "^(\n*)(.-)%s*$"
    local paragraphs = {}
    for paragraph in (step.text .. "\n\n"):gmatch "(%S.-)\n\n" do
      paragraphs[#paragraphs + 1] = paragraph:gsub("\n", " ")
    end
    steps[i] = { title = step.title, paragraphs = paragraphs, code = code, line = step.line + #blank }
  end
  return steps
end
