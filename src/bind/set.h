/* Lua set objects (lua/ermine/sets.lua) as em_set. */
#ifndef EM_BIND_SET_H
#define EM_BIND_SET_H

#include "bind/bind.h"
#include "geometry/mirror.h"

/* In the order of em_prox, then NULL. */
extern const char *const em_prox_names[];

/* The set at `index` in dimension d, stored in ctx. Raises if it has another dimension. */
const em_set *em_lua_check_set(lua_State *L, em_context *ctx, int index, size_t d);

#endif
