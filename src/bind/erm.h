#ifndef EM_BIND_ERM_H
#define EM_BIND_ERM_H

#include "bind/bind.h"
#include "erm/erm.h"

/* From options that lua/ermine/erm/problem.lua has read. `ball` is room for the domain. */
em_erm_problem em_lua_check_erm(lua_State *L, int table, em_set *ball);

#endif
