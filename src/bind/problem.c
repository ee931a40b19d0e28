#include "bind/problem.h"

#include "bind/erm.h"
#include "bind/model.h"
#include "bind/set.h"
#include "families/dataset.h"
#include "families/families.h"
#include "families/user.h"

const double *em_lua_check_sized(lua_State *L, int index, size_t size, const char *name)
{
    const em_array *array = em_lua_check_array(L, index);
    if (em_array_size(array) != size)
        em_lua_fail(L, "%s has %zu entries, but the problem needs %zu", name, em_array_size(array),
                    size);
    return array->data;
}

static em_parameters read_parameters(lua_State *L, int index)
{
    const em_array *vector = em_lua_array_field(L, index, "vector");
    return (em_parameters){.k = (size_t)em_lua_integer_field(L, index, "k", 0),
                           .a = em_lua_number_field(L, index, "a", 0),
                           .b = em_lua_number_field(L, index, "b", 0),
                           .s = em_lua_number_field(L, index, "s", 0),
                           .df = em_lua_number_field(L, index, "df", 0),
                           .eta = em_lua_number_field(L, index, "eta", 0),
                           .gamma = em_lua_number_field(L, index, "gamma", 0),
                           .gamma_y = em_lua_number_field(L, index, "gamma_y", 0),
                           .part = (int)em_lua_integer_field(L, index, "part", 0),
                           .mu = em_lua_number_field(L, index, "mu", 0),
                           .rho = em_lua_number_field(L, index, "rho", 0),
                           .vector = vector ? vector->data : NULL};
}

/* NULL unless the problem has a field `dataset`. */
static const em_population *read_dataset(lua_State *L, em_context *ctx, int index)
{
    static const char *const metrics[] = {"objective", "loss", "error", NULL};
    em_population *dataset = NULL;
    if (lua_getfield(L, index, "dataset") != LUA_TNIL) {
        int at = lua_gettop(L);
        dataset = EM_NEW(ctx, em_population, 1);
        em_lua_check(L, ctx, ctx->status);
        dataset->fit = em_lua_check_erm(L, at, &dataset->ball);
        dataset->metric = em_lua_choice_field(L, at, "metric", metrics);
        dataset->general_set = em_lua_boolean_field(L, at, "general_set");
        const em_array *triangle = em_lua_array_field(L, at, "triangle");
        dataset->triangle = triangle ? triangle->data : NULL;
        dataset->reference = em_lua_number_field(L, at, "reference", 0);
    }
    lua_pop(L, 1);
    return dataset;
}

/* False unless the problem has a field `sampler`. */
static bool read_user(lua_State *L, int index, em_problem *problem)
{
    int top = lua_gettop(L);
    if (lua_getfield(L, index, "sampler") != LUA_TNIL) {
        em_context *ctx = problem->ctx;
        em_user *user = EM_NEW(ctx, em_user, 1);
        em_lua_check(L, ctx, ctx->status);
        problem->sampler = em_lua_check_sampler(L, ctx, -1, problem->cursor);
        lua_getfield(L, index, "loss");
        user->loss = em_lua_check_model(L, ctx, -1, EM_LANES, problem->cursor);
        if (lua_getfield(L, index, "risk") != LUA_TNIL)
            user->risk = em_lua_check_model(L, ctx, -1, 1, problem->cursor);
        user->optimum = em_lua_number_field(L, index, "optimum", 0);
        problem->slack = em_lua_number_field(L, index, "slack", 0);
        problem->parameters.user = user;
    }
    lua_settop(L, top);
    return problem->sampler;
}

void em_lua_check_trial(lua_State *L, const em_problem *problem, uint64_t seed, em_status status)
{
    const em_cursor *at = problem->cursor;
    if (status == EM_CALLBACK && at->trial > 0 && lua_type(L, -1) == LUA_TSTRING &&
        !em_stop_signal) {
        lua_Integer trial = (lua_Integer)at->trial + (at->side_by_side ? (int)at->lane : 0);
        lua_pushfstring(L, " (in trial %I; em.run replays it with n = %I, seed = %I, trial = %I)",
                        trial, (lua_Integer)at->n, (lua_Integer)seed, trial);
        lua_concat(L, 2);
    }
    em_lua_check(L, problem->ctx, status);
}

em_problem *em_lua_check_problem(lua_State *L, em_context *ctx, int index)
{
    em_problem *problem = EM_NEW(ctx, em_problem, 1);
    em_cursor *cursor = EM_NEW(ctx, em_cursor, 1);
    em_lua_check(L, ctx, ctx->status);
    *cursor = (em_cursor){.host = L, .count = EM_LANES};
    problem->ctx = ctx;
    problem->cursor = cursor;
    problem->d = (size_t)em_lua_integer_field(L, index, "d", 0);
    problem->parameters = read_parameters(L, index);
    problem->parameters.dataset = read_dataset(L, ctx, index);
    const em_family *own =
        em_lua_boolean_field(L, index, "saddle") ? &em_user_saddle : &em_user_family;
    lua_getfield(L, index, "family");
    problem->family = read_user(L, index, problem) ? own : em_find_family(luaL_checkstring(L, -1));
    luaL_argcheck(L, problem->family, index, "unknown family");
    lua_getfield(L, index, "domain");
    problem->domain = em_lua_check_set(L, ctx, lua_gettop(L), problem->d);
    lua_pop(L, 2);
    em_lua_check(L, ctx, problem->family->init(problem));
    return problem;
}

/* excess(native, x, with_gradient) -> excess, the gradient of the risk */
static int excess(lua_State *L)
{
    bool with_gradient = lua_toboolean(L, 3);
    em_context *ctx = em_lua_context(L);
    const em_problem *problem = em_lua_check_problem(L, ctx, 1);
    const double *x = em_lua_check_sized(L, 2, problem->d, "x");
    double *gradient = with_gradient ? em_lua_push_vector(L, problem->d)->data : NULL;
    double value = problem->family->excess(problem, x, gradient);
    em_lua_check(L, ctx, ctx->status);
    lua_pushnumber(L, value);
    lua_rotate(L, -1 - with_gradient, 1);
    return 1 + with_gradient;
}

/* gradient_size(native, q) -> the root mean square of |grad f|_q on the boundary */
static int gradient_size(lua_State *L)
{
    double q = luaL_checknumber(L, 2), size = 0;
    em_context *ctx = em_lua_context(L);
    const em_problem *problem = em_lua_check_problem(L, ctx, 1);
    em_lua_check_trial(L, problem, 0, em_gradient_size(problem, q, &size));
    lua_pushnumber(L, size);
    return 1;
}

void em_bind_problem(lua_State *L)
{
    static const luaL_Reg functions[] = {{"excess", excess}, {"gradient_size", gradient_size}, {0}};
    luaL_setfuncs(L, functions, 0);
}
