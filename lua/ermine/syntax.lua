-- As much Lua syntax as the REPL, help and lessons need. Unfinished or wrong code is no error here.
local terminal = require "ermine.terminal"

local syntax = {}

---@class em.Token
---@field kind "name"|"keyword"|"number"|"string"|"comment"|"symbol"
---@field text string
---@field from integer
---@field to integer
---@field unfinished boolean? a string or comment with no end

local function set_of(words)
  local set = {}
  for word in words:gmatch "%S+" do
    set[word] = true
  end
  return set
end

syntax.keywords = set_of [[and break do else elseif end false for function goto if in local nil not or repeat return
  then true until while]]
local OPENERS = set_of "( [ { do for function if repeat while"
local CLOSERS = set_of ") ] } end until"
local ENDERS = set_of ") ] } ; ... end nil true false"
local STATEMENTS = set_of "do for goto if local repeat return while"
local OPERANDS = set_of "# not nil true false"
local COLORS = { keyword = "blue", number = "cyan", string = "green", comment = "faint" }

---@return integer? to
local function quote_end(code, from)
  local quote, at = code:sub(from, from), from + 1 ---@type string, integer?
  while true do
    at = code:find("[\\" .. quote .. "]", at)
    if not at or code:sub(at, at) == quote then
      return at
    end
    at = at + 2
  end
end

---@return string kind, integer? to nil if the token has no end
local function scan(code, from)
  local dashes, level = code:match("^(%-?%-?)%[(=*)%[", from)
  if level and dashes ~= "-" then
    return dashes == "" and "string" or "comment", select(2, code:find("]" .. level .. "]", from, true))
  elseif code:find("^[\"']", from) then
    return "string", quote_end(code, from)
  end
  for _, rule in ipairs {
    { "comment", "^%-%-[^\n]*" }, { "name", "^[%a_][%w_]*" }, { "number", "^%.?%d[%d.]*[eE][+-]%d+" },
    { "number", "^%.?%d[%w.]*" }, { "symbol", "^%.+" }, { "symbol", "^[=~<>]=" },
  } do
    local _, to = code:find(rule[2], from)
    if to then
      return rule[1], to
    end
  end
  return "symbol", from
end

---@param code string
---@return em.Token[]
function syntax.tokens(code)
  local tokens, from = {}, code:find "%S"
  while from do
    local kind, to = scan(code, from)
    local text = code:sub(from, to)
    kind = syntax.keywords[text] and "keyword" or kind
    tokens[#tokens + 1] = { kind = kind, text = text, from = from, to = to or #code, unfinished = not to }
    from = to and code:find("%S", to + 1)
  end
  return tokens
end

---Two operands cannot follow each other, so the second starts a statement. A bare expression counts
---as one only on a new line, which keeps `print x` an error.
---@param previous em.Token
---@param token em.Token
---@param code string
---@return boolean|"same line"
local function starts_statement(previous, token, code)
  local ends = ENDERS[previous.text] or previous.kind ~= "symbol" and previous.kind ~= "keyword"
  local starts = token.kind == "name" or token.kind == "number" or token.text == "function" or OPERANDS[token.text]
  local apart = previous.text == ";" or code:sub(previous.to, token.from):find "\n"
  return STATEMENTS[token.text] or ends and starts and (apart and true or "same line")
end

---The statements outside any block, each as its tokens. `crowded` marks one that shares a line with the last.
---@param code string
---@return (em.Token[]|{ crowded: boolean })[]
function syntax.statements(code)
  local statements, open, previous = {}, {}, nil
  for _, token in ipairs(syntax.tokens(code)) do
    if token.kind ~= "comment" then
      local starts = #open == 0 and (not previous or starts_statement(previous, token, code))
      if starts then
        statements[#statements + 1] = { crowded = starts == "same line" }
      end
      table.insert(statements[#statements], token)
      if token.text == "do" and (open[#open] == "for" or open[#open] == "while") then
        open[#open] = "do"
      elseif OPENERS[token.text] then
        open[#open + 1] = token.text
      elseif CLOSERS[token.text] then
        open[#open] = nil
      end
      previous = token
    end
  end
  return statements
end

---Passes each token, and each gap between tokens with no kind, through `mark`.
---@param code string
---@param mark fun(text: string, kind: string?): string
---@return string
function syntax.markup(code, mark)
  local pieces, done = {}, 0
  for i, token in ipairs(syntax.tokens(code)) do
    pieces[i], done = mark(code:sub(done + 1, token.from - 1)) .. mark(token.text, token.kind), token.to
  end
  return table.concat(pieces)
end

---Breaks long lines after a comma or a semicolon.
---@param code string
---@param limit integer
---@return string
function syntax.fold(code, limit)
  local marked = syntax.markup(code, function(text, kind)
    return kind == "symbol" and text:find "[,;]" and text .. "\0" or text
  end)
  return (marked:gsub("[^\n]+", function(line)
    local lines = { "" }
    for piece in line:gmatch "[^\0]+" do
      if lines[1] == "" or terminal.width(lines[#lines] .. piece) <= limit then
        lines[#lines] = lines[#lines] .. piece
      else
        lines[#lines + 1] = line:match "^ *" .. (lines[#lines]:find ";$" and "" or "  ") .. piece:match "^ *(.*)"
      end
    end
    return table.concat(lines, "\n")
  end))
end

---Code for the terminal: indented, and coloured if that is allowed.
---@param code string
---@return string
function syntax.listing(code)
  code = syntax.fold(code, (terminal.columns() or 120) - 4)
  local colored = syntax.markup(code, function(text, kind) return terminal.paint(COLORS[kind], text) end)
  return "    " .. colored:gsub("\n", "\n    ")
end

return syntax
