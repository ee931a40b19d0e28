/* What the bindings of the transports share. */
#ifndef EM_BIND_JOB_H
#define EM_BIND_JOB_H

#include "bind/codec.h"
#include "run/job.h"

/* Tasks 1 to `count` of the em.Job at `index`, with its `finished` and its `journal`. */
em_job em_lua_job(lua_State *L, int index);

/* Pushes an empty ledger, which Lua owns. */
em_ledger *em_lua_push_ledger(lua_State *L);

/* The arguments (task, value [, failed]) from `index` on. */
em_record em_lua_record(lua_State *L, int index);

/* Registers a metatable whose functions are also the methods of its values. */
void em_lua_define_type(lua_State *L, const char *name, const luaL_Reg *methods);

/* NULL for nil. */
em_journal *em_lua_optional_journal(lua_State *L, int index);

#endif
