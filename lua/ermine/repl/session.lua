-- Compiles pieces of code so that each sees the top-level locals of those before it.
local syntax = require "ermine.syntax"

---@class em.Session
---@field locals table<string, function> for each name, a closure whose one upvalue is the variable
---@field globals table
---@field sources table<string, string> the code of each piece, by the name that errors give it
local Session = {}
Session.__index = Session

local session = {}

-- The library needs these, so `table = study.table` hides one from the user alone.
local STANDARD = {}
for name in pairs(_G) do
  STANDARD[name] = true
end

---@return em.Session
function session.new()
  local globals = setmetatable({}, {
    __index = _G,
    __newindex = function(own, name, value) rawset(STANDARD[name] and own or _G, name, value) end,
  })
  return setmetatable({ locals = {}, globals = globals, sources = {} }, Session)
end

---@param name string
---@return any
function Session:get(name)
  return (self.locals[name] or function() return self.globals[name] end)()
end

---Declares a new local.
---@param name string
---@param value any
function Session:set(name, value)
  self.locals[name] = function() return value end
end

---@param statement em.Token[]
---@return string[]
local function declared_names(statement)
  local names = {}
  for i = 2, statement[1].text == "local" and #statement or 0 do
    local text = statement[i].text
    if text == "=" or text == "(" then
      break
    elseif statement[i].kind == "name" and statement[i - 1].text ~= "<" and text ~= "_ENV" then
      names[#names + 1] = text
    end
  end
  return names
end

---Replaces each top-level statement with `edit(text, statement, the next statement)`. Lines keep their numbers.
---@param code string
---@param edit fun(text: string, statement: table, following: table?): string?
---@return string
local function rewrite(code, edit)
  local pieces, done, statements = {}, 0, syntax.statements(code)
  for i, statement in ipairs(statements) do
    local from, to = statement[1].from, statement[#statement].to
    local text = code:sub(from, to)
    pieces[i], done = code:sub(done + 1, from - 1) .. (edit(text, statement, statements[i + 1]) or text), to
  end
  return table.concat(pieces) .. code:sub(done + 1)
end

---Shows a bare expression, and a call if it comes last with no semicolon after it.
local function show_values(text, statement, following)
  local as_expression, why = load("return " .. text .. "\n")
  local shown = as_expression and ("__show(%s);"):format((text:gsub(";$", ""))) or nil
  if load(text) then
    return not following and not text:find ";$" and shown or nil
  elseif statement.crowded and #statement == 1 or following and following.crowded then
    return nil
  end
  return shown or not following and tostring(why):find "near <eof>$" and "return " .. text or nil
end

---A local is kept as soon as it is declared, so that a later error does not lose it.
local function keep_locals(text, statement)
  for _, name in ipairs(declared_names(statement)) do
    text = ("%s;__keep(%q, function() return %s end);"):format(text, name, name)
  end
  return text
end

---@param code string
---@param chunk_name string as for `load`
---@param show fun(...: any)? takes the values of bare expressions, and of a call that comes last
---@return function? chunk
---@return string? why it ends in "<eof>" if more lines could complete the code
function Session:compile(code, chunk_name, show)
  self.sources[chunk_name:sub(2)] = code
  code = show and rewrite(code, show_values) or code
  local valid, why = load(code, chunk_name, "t")
  if not valid then
    -- More lines cannot close a quoted string.
    return nil, why and why:gsub("unfinished string near <eof>$", "unfinished string")
  end
  local header, seen = { "__keep", "__show" }, {}
  for name in code:gmatch "[%a_][%w_]*" do
    header[#header + 1], seen[name] = self.locals[name] and not seen[name] and name or nil, true
  end
  local source = ("local %s = ...; return function(...) %s\nend")
    :format(table.concat(header, ", "), rewrite(code, keep_locals))
  local make, too_many = load(source, chunk_name, "t", self.globals)
  if not make then
    return nil, too_many
  end
  local chunk = make(function(name, closure)
    self.locals[name] = closure
    if not debug.getupvalue(closure, 1) then -- a constant, which the compiler has folded
      self:set(name, closure())
    end
  end, show)
  for i = 1, debug.getinfo(chunk, "u").nups do
    local earlier = self.locals[debug.getupvalue(chunk, i)]
    if earlier then
      debug.upvaluejoin(chunk, i, earlier, 1)
    end
  end
  return chunk
end

return session
