/* The `native` table of a Lua problem (lua/ermine/problems/problem.lua) as an em_problem. */
#ifndef EM_BIND_PROBLEM_H
#define EM_BIND_PROBLEM_H

#include "bind/bind.h"
#include "stochastic/problem.h"

/* The problem is stored in ctx, and points into the table at `index`. */
em_problem *em_lua_check_problem(lua_State *L, em_context *ctx, int index);

/* As em_lua_check, but an error in the user's code also says which trial met it. */
void em_lua_check_trial(lua_State *L, const em_problem *problem, uint64_t seed, em_status status);

/* The entries of the vector at `index`; raises, calling it `name`, unless there are `size`. */
const double *em_lua_check_sized(lua_State *L, int index, size_t size, const char *name);

#endif
