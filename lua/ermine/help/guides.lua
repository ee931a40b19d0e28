-- Help on what is not a function of `em`.
local guides = {}

local MANUAL = [[
The manual is in docs/ of the source, or share/doc/ermine/ once installed.
Start with tutorial.md; from-python.md translates numpy, scikit-learn and POT.]]

---@type table<string, string>
guides.pages = {
  manual = MANUAL,
  tutorial = MANUAL,
  lessons = [[
Lessons are given from the shell:

  ermine lessons                          lists them
  ermine lessons balls                    gives one: Enter, again, back, quit
  ermine lessons balls html=balls.html    writes its handout]],
  lua = [[
Lua in brief. Indices start at 1, and only nil and false are false.

  x ^ 2    x ~= y    #v    "a" .. "b"    -- power, not equal, length, joined text; a comment
  t = {10, 20, name = "text"}            -- a table is list and dict: t[1], t.name
  em.ball{p = 1}:project{3, -4}          -- f{...} passes one table; a colon calls a method
  for i = 1, 3 do print(i) end
  if x > 0 then y = 1 else y = -1 end
  function square(x) return x * x end]],
}

local LIBRARIES = { "_G", "coroutine", "debug", "io", "math", "os", "package", "string", "table", "utf8" }

---Where a function that is not ours comes from.
---@param subject function
---@return string?
function guides.of_function(subject)
  for _, library in ipairs(LIBRARIES) do
    for key, value in next, package.loaded[library] or {} do
      if value == subject and debug.getinfo(subject, "S").what == "C" then
        local name = library == "_G" and key or library .. "." .. key
        return ("%s is part of Lua: https://www.lua.org/manual/5.4/manual.html#pdf-%s"):format(name, name)
      end
    end
  end
  local defined = debug.getinfo(subject, "S")
  return defined.what == "Lua" and ("A function of %s:%d."):format(defined.short_src, defined.linedefined) or nil
end

return guides
