/* The Lua library and the bundled scripts, carried inside the executable. */
#ifndef EM_EMBEDDED_H
#define EM_EMBEDDED_H

#include <lua.h>

/* Makes every file under lua/ available to `require`; each is compiled when first required. */
void em_preload_embedded(lua_State *L);

#endif
