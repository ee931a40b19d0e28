-- What Tab offers. Finding it out calls none of the user's functions.
local bundled = require "ermine.bundled"
local core = require "ermine.core"
local keys = require "ermine.keys"
local schema = require "ermine.schema"
local syntax = require "ermine.syntax"

---@param value any
---@return table
local function class_of(value)
  return debug.getmetatable(value) or {}
end

---@param value any
---@param key any
---@return any
local function member(value, key)
  local class = class_of(value)
  if schema.specs[class] then
    local found, field = pcall(function() return value[key] end)
    return found and field or nil
  end
  local own = type(value) == "table" and rawget(value, key)
  return own or type(class.__index) == "table" and class.__index ~= value and member(class.__index, key) or nil
end

---The value of the chain, such as `a.b[1]:c`, that ends at `tokens[last]`.
---@param session em.Session
---@param tokens em.Token[]
---@param last integer
---@return any
local function value_at(session, tokens, last)
  local token, before = tokens[last], tokens[last - 1]
  if token and token.text == "]" and last > 3 and tokens[last - 2].text == "[" then
    local key = tonumber(before.text) or before.kind == "string" and before.text:sub(2, -2) or session:get(before.text)
    return member(value_at(session, tokens, last - 3), key)
  elseif not token or token.kind ~= "name" then
    return nil
  elseif before and before.text:find "^[.:]$" then
    return member(value_at(session, tokens, last - 2), token.text)
  end
  return session:get(token.text)
end

---@param names table<string, any>
---@param source any
---@param only string? the type of the values to take
local function add_keys(names, source, only)
  for key, value in next, type(source) == "table" and source or {} do
    names[key] = (not only or type(value) == only) and true or names[key]
  end
end

---@param value any
---@param methods boolean
---@return table<string, any>
local function members(value, methods)
  local names, class = {}, class_of(value)
  local only = methods and "function" or nil
  add_keys(names, value, only)
  if not schema.specs[class] then
    add_keys(names, class.__index, only)
  elseif methods then
    add_keys(names, class, only)
  elseif core.array_kind(value) or class.__name == "sparse matrix" then
    names.rows, names.cols = true, true
  else
    -- Fields that are computed on demand are named in the class's help.
    for name in schema.specs[class].summary:gmatch "`([%w_]+)`" do
      names[name] = true
    end
    for _, name in ipairs(class.__name == "frame" and value:names() or {}) do
      names[name] = true
    end
  end
  return names
end

---The position of the innermost bracket that is still open at `tokens[last]`.
---@return integer?
local function open_bracket(tokens, last)
  local depth = 0
  for i = last, 1, -1 do
    depth = depth + (tokens[i].text:find "^[)%]}]$" and 1 or tokens[i].text:find "^[(%[{]$" and -1 or 0)
    if depth < 0 then
      return i
    end
  end
end

---The options of the public function whose table is open at `tokens[last]`, by name.
---@return table<string, em.Field>
local function options_at(session, tokens, last)
  local options, brace = {}, open_bracket(tokens, last)
  if brace and tokens[brace].text == "{" then
    local spec = schema.specs[value_at(session, tokens, brace - 1)]
      or schema.specs[value_at(session, tokens, (open_bracket(tokens, brace - 1) or 0) - 1)]
    for _, field in ipairs(spec and spec.options or {}) do
      options[field[1]] = field
    end
  end
  return options
end

---The names that the string after `tokens[last]` must be one of, if it is no file name.
---@return table<string, any>?
local function choices_at(session, tokens, last)
  local spec = schema.specs[value_at(session, tokens, last > 0 and tokens[last].text == "(" and last - 1 or last)]
  local field = spec and spec.args and spec.args[1]
    or last > 2 and tokens[last].text == "=" and options_at(session, tokens, last)[tokens[last - 1].text]
  local names = {}
  for name in (field and field[2].annotation or ""):gmatch '"(.-)"' do
    names[name] = true
  end
  for _, name in ipairs(spec and spec.name == "em.data" and bundled.names("data", "csv") or {}) do
    names[name] = true
  end
  return next(names) and names or nil
end

---@return table<string, any> names that may follow `tokens[last]`
---@return string? suffix
local function names_at(session, tokens, last, word)
  local before = last > 0 and tokens[last].text
  if before == "." or before == ":" then
    return members(value_at(session, tokens, last - 1) or tokens[1].text == "?" and last == 3
      and schema.em[tokens[2].text], before == ":")
  end
  local options = (before == "{" or before == ",") and options_at(session, tokens, last) or {}
  for name in pairs(options) do
    if name:sub(1, #word) == word then
      return options, " = "
    end
  end
  local names = {}
  for _, source in ipairs { session.locals, session.globals, _G, before == "?" and schema.em or syntax.keywords } do
    add_keys(names, source)
  end
  return names
end

---@param session em.Session
---@param text string all input before the cursor
---@param hurried boolean more keys wait, as when a terminal pastes without saying so
---@return string[]|string|nil words or text to insert, or nil for a file name
return function(session, text, hurried)
  if ("\n" .. text):find "\n[ \t]*$" then
    return hurried and "\t" or "  "
  end
  local tokens = syntax.tokens(text)
  local last, word = tokens[#tokens], text:match "[%w_]*$"
  local names, suffix
  if hurried and not (text:find "%f[%w_]em%.[%w_.]+$" and last.kind == "name") or last.kind == "comment" then
    return "\t"
  elseif last.unfinished then
    word, names = last.text:sub(2), choices_at(session, tokens, #tokens - 1)
    if not names then
      return nil
    end
  else
    names, suffix = names_at(session, tokens, word == "" and #tokens or #tokens - 1, word)
  end
  local words = {}
  for _, name in ipairs(keys(names)) do
    local is_word = type(name) == "string" and (last.unfinished or name:find "^[%a_][%w_]*$")
    if is_word and name:sub(1, #word) == word and (word ~= "" or not name:find "^_") then
      words[#words + 1] = name
    end
  end
  words[1] = #words == 1 and words[1] .. (suffix or "") or words[1]
  return words
end
