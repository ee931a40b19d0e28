/* The Lua library and the bundled scripts and data, carried inside the executable. */
#ifndef EM_EMBEDDED_H
#define EM_EMBEDDED_H

#include <lua.h>

/* Makes every file under lua/ available to `require`; each is loaded when first required. */
void em_preload_modules(lua_State *L);

/* The module {read = function(path), paths = list}. Stock Lua loads it as a shared object. */
__attribute__((visibility("default"))) int luaopen_ermine_embedded(lua_State *L);

#endif
