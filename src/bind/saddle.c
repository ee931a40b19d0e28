/* A user's convex-concave function, and the parts of a stochastic saddle. */
#include "stochastic/saddle.h"

#include "bind/model.h"
#include "bind/problem.h"
#include "bind/set.h"
#include "bind/solver.h"

#include <string.h>

typedef struct {
    em_model *model;
    size_t x_size;
} function;

static double evaluate(void *data, const double *z, double *field)
{
    const function *f = data;
    return em_model_field(f->model, f->x_size, z, field);
}

/* saddle_solve(options, model, the product of the two sets, whether it is linear in y) -> result */
static int solve(lua_State *L)
{
    static const char *const methods[] = {"auto", "mirror_descent", "mirror_prox", NULL};
    lua_settop(L, 4);
    em_context *ctx = em_lua_context(L);
    em_model *model = em_lua_check_model(L, ctx, 2, 1, NULL);
    const em_set *domain = em_lua_check_set(L, ctx, 3, model->d), *sets = domain->parts;
    luaL_argcheck(L, domain->kind == EM_PRODUCT && domain->part_count == 2, 3, "two sets expected");
    em_saddle_method method = em_lua_choice_field(L, 1, "method", methods);
    em_monitor monitor = em_lua_start_monitor(L, 1, ctx);
    em_bracket bracket;
    em_lua_check(L, ctx, em_bracket_start(&monitor, &sets[EM_X], &sets[EM_Y], &bracket));
    em_saddle saddle = {&bracket, &(function){model, sets[EM_X].d}, evaluate, .passes = 1};
    saddle.is_linear[EM_Y] = lua_toboolean(L, 4);
    em_lua_check(L, ctx, em_saddle_solve(&saddle, method));
    em_lua_check(L, ctx, em_monitor_finish(&monitor));
    em_lua_push_result(L, &monitor);
    EM_EACH_SIDE (side) {
        size_t d = sets[side].d;
        memcpy(em_lua_push_vector(L, d)->data, bracket.best + bracket.at[side], d * sizeof(double));
        lua_setfield(L, -2, side == EM_X ? "x" : "y");
    }
    return 1;
}

static const em_problem *check_saddle(lua_State *L, em_context *ctx, const double **z)
{
    const em_problem *problem = em_lua_check_problem(L, ctx, 1);
    luaL_argcheck(L, problem->family->payoff, 1, "not a saddle");
    if (z)
        *z = em_lua_check_sized(L, 2, problem->d, "the point (x, then y)");
    return problem;
}

/* saddle_payoff(native, z) -> F(z), its field */
static int payoff(lua_State *L)
{
    em_context *ctx = em_lua_context(L);
    const double *z;
    const em_problem *problem = check_saddle(L, ctx, &z);
    double value = problem->family->payoff(problem, z, em_lua_push_vector(L, problem->d)->data);
    em_lua_check(L, ctx, ctx->status);
    lua_pushnumber(L, value);
    lua_insert(L, -2);
    return 2;
}

/* saddle_reply(native, z, "x" or "y") -> z with that side's best reply */
static int reply(lua_State *L)
{
    em_side side = luaL_checkoption(L, 3, NULL, (const char *const[]){"x", "y", NULL});
    em_context *ctx = em_lua_context(L);
    const double *z;
    const em_problem *problem = check_saddle(L, ctx, &z);
    double *pair = memcpy(em_lua_push_vector(L, problem->d)->data, z, problem->d * sizeof *z);
    em_lua_check(L, ctx, em_problem_reply(problem, side, pair));
    return 1;
}

/* saddle_check(native) raises if the risk is seen not to be convex-concave */
static int check(lua_State *L)
{
    em_context *ctx = em_lua_context(L);
    em_lua_check(L, ctx, em_problem_check_payoff(check_saddle(L, ctx, NULL)));
    return 0;
}

void em_bind_saddle(lua_State *L)
{
    static const luaL_Reg functions[] = {{"saddle_solve", solve},
                                         {"saddle_payoff", payoff},
                                         {"saddle_reply", reply},
                                         {"saddle_check", check},
                                         {0}};
    luaL_setfuncs(L, functions, 0);
}
