#ifndef EM_BIND_RNG_H
#define EM_BIND_RNG_H

#include "base/random.h"

#include <lua.h>

void em_lua_push_rng(lua_State *L, em_rng rng);
em_rng *em_lua_check_rng(lua_State *L, int index);

#endif
