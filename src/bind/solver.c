#include "bind/solver.h"

em_monitor em_lua_start_monitor(lua_State *L, int options, em_context *ctx)
{
    em_stop_rule rule = {.tol = em_lua_number_field(L, options, "tol", 0),
                         .max_iterations = em_lua_integer_field(L, options, "max_iterations", 0),
                         .max_passes = em_lua_number_field(L, options, "max_passes", 0),
                         .max_seconds = em_lua_number_field(L, options, "max_seconds", 0),
                         .history = em_lua_boolean_field(L, options, "history")};
    em_monitor monitor;
    em_lua_check(L, ctx, em_monitor_start(ctx, &rule, &monitor));
    return monitor;
}

static double *set_column(lua_State *L, const char *name, size_t count)
{
    double *column = em_lua_push_vector(L, count)->data;
    lua_setfield(L, -2, name);
    return column;
}

static void push_history(lua_State *L, const em_history *history)
{
    size_t count = history->count;
    lua_newtable(L);
    double *iteration = set_column(L, "iteration", count), *passes = set_column(L, "passes", count),
           *seconds = set_column(L, "seconds", count), *value = set_column(L, "value", count),
           *gap = set_column(L, "gap", count);
    for (size_t k = 0; k < count; k++) {
        iteration[k] = history->rows[k].iteration;
        passes[k] = history->rows[k].passes;
        seconds[k] = history->rows[k].seconds;
        value[k] = history->rows[k].value;
        gap[k] = history->rows[k].gap;
    }
}

void em_lua_push_result(lua_State *L, const em_monitor *monitor)
{
    lua_createtable(L, 0, 16); /* with room for the solver's own fields */
    em_lua_set_number(L, "value", monitor->value);
    em_lua_set_number(L, "gap", em_monitor_gap(monitor));
    em_lua_set_boolean(L, "converged", em_monitor_converged(monitor));
    em_lua_set_integer(L, "iterations", monitor->iterations);
    em_lua_set_number(L, "passes", monitor->passes);
    em_lua_set_string(L, "method", monitor->method);
    if (monitor->history.rows) {
        push_history(L, &monitor->history);
        lua_setfield(L, -2, "history");
    }
}
