/* The options and result fields that every solver shares; lua/ermine/solver.lua is the Lua half. */
#ifndef EM_BIND_SOLVER_H
#define EM_BIND_SOLVER_H

#include "bind/bind.h"
#include "convex/monitor.h"

/* Reads tol, max_iterations, max_passes, max_seconds and history from the table at `options`. */
em_monitor em_lua_start_monitor(lua_State *L, int options, em_context *ctx);

/* Pushes a table of value, gap, converged, iterations, passes, method and any history. */
void em_lua_push_result(lua_State *L, const em_monitor *monitor);

#endif
