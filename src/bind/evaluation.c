/* What lua/ermine/problems/evaluation.lua needs: mean losses and minimisers of a user's problem. */
#include "stochastic/evaluation.h"

#include "bind/problem.h"

#include <string.h>

/* From the arguments (native, seed, first block, blocks, length). */
static em_evaluation check_sample(lua_State *L, em_context *ctx)
{
    luaL_argcheck(L, luaL_checkinteger(L, 5) > 0, 5, "must be positive");
    return (em_evaluation){em_lua_check_problem(L, ctx, 1), (uint64_t)luaL_checkinteger(L, 2),
                           (size_t)luaL_checkinteger(L, 3) - 1, (size_t)luaL_checkinteger(L, 4),
                           (size_t)luaL_checkinteger(L, 5)};
}

/* mean_losses(sample..., points) -> a vector, with an entry for each row */
static int mean_losses(lua_State *L)
{
    const em_array *points = em_lua_check_array(L, 6);
    em_context *ctx = em_lua_context(L);
    em_evaluation sample = check_sample(L, ctx);
    luaL_argcheck(L, points->cols == sample.problem->d, 6, "has the wrong width");
    double *means = em_lua_push_vector(L, points->rows)->data;
    em_lua_check_trial(L, sample.problem, sample.seed,
                       em_evaluation_means(&sample, points->rows, points->data, means));
    return 1;
}

/* mean_replies(sample..., points) -> a matrix with two rows for each point */
static int mean_replies(lua_State *L)
{
    const em_array *points = em_lua_check_array(L, 6);
    em_context *ctx = em_lua_context(L);
    em_evaluation sample = check_sample(L, ctx);
    luaL_argcheck(L, sample.problem->family->payoff, 1, "not a saddle");
    luaL_argcheck(L, points->cols == sample.problem->d, 6, "has the wrong width");
    double *pairs = em_lua_push_matrix(L, 2 * points->rows, points->cols)->data;
    em_lua_check_trial(L, sample.problem, sample.seed,
                       em_evaluation_replies(&sample, points->rows, points->data, pairs));
    return 1;
}

static double *push_start(lua_State *L, int index, size_t d)
{
    const double *start = em_lua_check_sized(L, index, d, "the start");
    return memcpy(em_lua_push_vector(L, d)->data, start, d * sizeof *start);
}

static int push_bounds(lua_State *L, const em_monitor *monitor)
{
    lua_pushnumber(L, monitor->value);
    lua_pushnumber(L, em_monitor_gap(monitor));
    return 3;
}

/* minimise_mean_loss(sample..., start, gap, most passes or 0) -> x, value, gap */
static int minimise_mean_loss(lua_State *L)
{
    em_stop_rule rule = {
        .tol = 1e-13, .absolute = luaL_checknumber(L, 7), .max_passes = luaL_checknumber(L, 8)};
    em_context *ctx = em_lua_context(L);
    em_evaluation sample = check_sample(L, ctx);
    em_monitor monitor;
    em_lua_check(L, ctx, em_monitor_start(ctx, &rule, &monitor));
    double *x = push_start(L, 6, sample.problem->d);
    em_lua_check_trial(L, sample.problem, sample.seed,
                       em_evaluation_minimise(&sample, &monitor, x));
    return push_bounds(L, &monitor);
}

/* minimise_risk(native, start) -> x, value, gap */
static int minimise_risk(lua_State *L)
{
    em_context *ctx = em_lua_context(L);
    const em_problem *problem = em_lua_check_problem(L, ctx, 1);
    em_monitor monitor;
    em_lua_check(L, ctx, em_monitor_start(ctx, &(em_stop_rule){.tol = 1e-13}, &monitor));
    em_lua_check(L, ctx, em_minimise_excess(problem, &monitor, push_start(L, 2, problem->d)));
    return push_bounds(L, &monitor);
}

void em_bind_evaluation(lua_State *L)
{
    static const luaL_Reg functions[] = {{"mean_losses", mean_losses},
                                         {"mean_replies", mean_replies},
                                         {"minimise_mean_loss", minimise_mean_loss},
                                         {"minimise_risk", minimise_risk},
                                         {0}};
    luaL_setfuncs(L, functions, 0);
}
