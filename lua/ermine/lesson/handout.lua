-- A lesson as one HTML file, with no scripts and no links to other files.
local plot = require "ermine.plot"
local syntax = require "ermine.syntax"

local FRAME_SECONDS, PAUSE_FRAMES = 0.35, 5

local PAGE = [[
<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%s</title>
<style>
body { font: 17px/1.5 Georgia, serif; background: white; max-width: 52em; margin: 2em auto; padding: 0 1em }
h1, h2 { font-family: sans-serif; line-height: 1.2; break-after: avoid }
h2 { font-size: 1.25em; margin-top: 2em }
pre { font-size: 13px; padding: 0.8em; white-space: pre-wrap; background: #F5F5F2; break-inside: avoid }
pre.output { background: none; border-left: 3px solid #CCC }
.keyword { color: #0050A0 } .number { color: #A04000 } .string { color: #006B4F } .comment { color: #666 }
figure { display: grid; justify-items: center; margin: 1em 0; break-inside: avoid }
figure img { grid-area: 1 / 1; max-width: 100%%; max-height: 30em }
@media print, (prefers-reduced-motion) { figure img { animation: none !important } }
</style>
</head>
<body>
%s
</body>
</html>
]]

---@param text string
---@return string
local function escape(text)
  return (text:gsub("[&<>\"']", function(mark) return ("&#%d;"):format(mark:byte()) end))
end

---@param text string
---@param kind string?
---@return string
local function span(text, kind)
  local is_plain = not kind or kind == "name" or kind == "symbol"
  return is_plain and escape(text) or ('<span class="%s">%s</span>'):format(kind, escape(text))
end

---Frames lie on top of each other, and each is hidden until its turn.
---@param frames table[]
---@param index integer of the step
---@param title string
---@return string
local function figure(frames, index, title)
  local parts, beats = {}, #frames + PAUSE_FRAMES
  for i, frame in ipairs(frames) do
    local svg = plot.render(frame, "svg"):gsub("%s+", " ")
      :gsub("[^%w /=:;,.()'-]", function(byte) return ("%%%02X"):format(byte:byte()) end)
    local name = ("frame%d-%d"):format(index, i)
    local timing = i > 1 and ("<style>@keyframes %s { 0%% { opacity: 0 } %.1f%% { opacity: 1 } }</style>")
      :format(name, 100 * (i - 1) / beats) or ""
    local style = i > 1 and (' style="animation: %s %gs step-end infinite"'):format(name, beats * FRAME_SECONDS) or ""
    local alt = i == 1 and escape(title) or ""
    parts[i] = ('%s<img alt="%s"%s src="data:image/svg+xml,%s">'):format(timing, alt, style, svg)
  end
  return "<figure>" .. table.concat(parts, "\n") .. "</figure>"
end

---@param lesson em.Lesson
---@return string
return function(lesson)
  local body = {}
  for index, step in ipairs(lesson.steps) do
    local printed, figures = lesson:run(index)
    body[#body + 1] = index == 1 and ("<h1>%s</h1>"):format(escape(step.title))
      or ("<h2>%d. %s</h2>"):format(index - 1, escape(step.title))
    for _, paragraph in ipairs(step.paragraphs) do
      body[#body + 1] = "<p>" .. escape(paragraph):gsub("`(.-)`", "<code>%1</code>") .. "</p>"
    end
    body[#body + 1] = step.code ~= "" and "<pre>" .. syntax.markup(step.code, span) .. "</pre>" or nil
    body[#body + 1] = figures[1] and figure(figures, index, step.title)
    body[#body + 1] = printed ~= "" and '<pre class="output">' .. escape(printed) .. "</pre>" or nil
  end
  return PAGE:format(escape(lesson.steps[1].title), table.concat(body, "\n"))
end
