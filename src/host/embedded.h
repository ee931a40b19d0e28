/* The Lua library and the bundled scripts and data, carried inside the executable. */
#ifndef EM_EMBEDDED_H
#define EM_EMBEDDED_H

#include <lua.h>

/* Makes every file under lua/ available to `require`; each is loaded when first required.
 * Adds `embedded` and `embedded_paths` to the table on top of the stack. */
void em_add_embedded(lua_State *L);

#endif
