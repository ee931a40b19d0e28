-- Numbers and users' text, written so that gnuplot reads them as data.
local text = {}

---@param value number
---@return string
function text.number(value)
  return math.abs(value) < math.huge and ("%.16g"):format(value) or "NaN"
end

---@param value string
---@return string
local function valid_utf8(value)
  local _, bad = utf8.len(value)
  while bad do
    value = value:sub(1, bad - 1) .. "\u{FFFD}" .. value:sub(bad + 1)
    _, bad = utf8.len(value, bad)
  end
  return value
end

local function octal(byte)
  return ("\\%03o"):format(byte:byte())
end

---A gnuplot string in which nothing is a command or a macro. Digits after an escape are escaped
---too, or gnuplot would read them as part of it.
---@param value string
---@return string
function text.quote(value)
  local printable = valid_utf8(value):gsub("[\0-\9\11-\31\127]", " ")
  return '"' .. printable:gsub("[^A-Za-z0-9 .,:=()/+-][0-9]*", function(run) return (run:gsub(".", octal)) end) .. '"'
end

local TEX = {
  ["\\"] = "\\textbackslash{}",
  ["^"] = "\\textasciicircum{}",
  ["~"] = "\\textasciitilde{}",
  ["`"] = "\\textasciigrave{}",
  ["<"] = "\\textless{}",
  [">"] = "\\textgreater{}",
  ["|"] = "\\textbar{}",
}

---@param value string
---@return string
function text.escape_tex(value)
  return (value:gsub("[\\^~`<>|#$%%&_{}]", function(sign) return TEX[sign] or ("\\" .. sign) end))
end

return text
