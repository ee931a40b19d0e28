#ifndef EM_RECYCLING_H
#define EM_RECYCLING_H

#include <lua.h>

/* Makes Lua reuse the small blocks that it frees. For the one state of the process. */
void em_recycle_small_blocks(lua_State *L);

#endif
