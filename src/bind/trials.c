/* Runs the trial loop on learners that Lua has planned (em.Learner in lua/ermine/methods/). */
#include "bind/problem.h"
#include "bind/set.h"
#include "stochastic/offline.h"
#include "stochastic/online.h"

#include <math.h>
#include <string.h>

/* A Lua function, kept on the stack. After a failure its error stays on top. */
typedef struct {
    lua_State *L;
    const em_problem *problem;
    int index;
} callback;

typedef struct {
    em_learner learner;
    callback method;
} lua_learner;

static bool call(const callback *function, size_t first, size_t second, uint64_t third)
{
    lua_State *L = function->L;
    if (function->problem->ctx->status != EM_OK)
        return false;
    lua_pushvalue(L, function->index);
    lua_pushinteger(L, (lua_Integer)first);
    lua_pushinteger(L, (lua_Integer)second);
    lua_pushinteger(L, (lua_Integer)third);
    if (lua_pcall(L, 3, 1, 0) == LUA_OK)
        return true;
    em_fail(function->problem->ctx, EM_CALLBACK, "the callback raised an error");
    return false;
}

/* step_at(k) -> h */
static double call_step(void *user, size_t k)
{
    const callback *function = user;
    if (!call(function, k, 0, 0))
        return 0;
    double step = lua_tonumber(function->L, -1);
    lua_pop(function->L, 1);
    return step;
}

/* answer(n, trial, seed) -> a vector of d entries */
static em_status call_method(em_learner *self, const em_trials *trials, size_t lane, size_t n,
                             double *x)
{
    const callback *method = &((lua_learner *)self)->method;
    if (call(method, n, trials->first + lane, trials->seed)) {
        size_t d = method->problem->d;
        memcpy(x, em_lua_check_sized(method->L, -1, d, "the method's answer"), d * sizeof *x);
        lua_pop(method->L, 1);
    }
    return method->problem->ctx->status;
}

static const double *point_field(lua_State *L, int plan, const char *key, size_t d)
{
    lua_getfield(L, plan, key);
    const double *point = lua_isnil(L, -1) ? NULL : em_lua_check_sized(L, -1, d, key);
    lua_pop(L, 1);
    return point;
}

static em_status start_online(lua_State *L, int at, const em_problem *problem, em_learner **learner)
{
    static const char *const averages[] = {"mean", "weighted", "second_half", "last", NULL};
    const em_array *stages = em_lua_array_field(L, at, "stages");
    const em_array *path = em_lua_array_field(L, at, "path");
    em_online_plan plan = {.start = point_field(L, at, "start", problem->d),
                           .prox = em_lua_choice_field(L, at, "prox", em_prox_names),
                           .lazy = em_lua_boolean_field(L, at, "lazy"),
                           .stages = stages->data,
                           .stage_count = stages->rows,
                           .k0 = em_lua_number_field(L, at, "k0", NAN),
                           .average = em_lua_choice_field(L, at, "average", averages),
                           .batch = (size_t)em_lua_integer_field(L, at, "batch", 1),
                           .clip = em_lua_number_field(L, at, "clip", INFINITY),
                           .clip_norm = em_lua_number_field(L, at, "clip_norm", 2),
                           .momentum = em_lua_number_field(L, at, "momentum", 0),
                           .path = path ? path->data : NULL};
    if (lua_getfield(L, at, "step_at") != LUA_TNIL) {
        callback *function = EM_NEW(problem->ctx, callback, 1);
        EM_TRY(problem->ctx->status);
        *function = (callback){L, problem, lua_gettop(L)};
        plan.step_at = call_step;
        plan.user = function;
    }
    return em_online()->start(problem, &plan, learner);
}

static em_status start_offline(lua_State *L, int at, const em_problem *problem,
                               em_learner **learner)
{
    em_offline_plan plan = {.mu = em_lua_number_field(L, at, "mu", 0),
                            .prox = em_lua_choice_field(L, at, "prox", em_prox_names),
                            .center = point_field(L, at, "center", problem->d),
                            .delta = em_lua_number_field(L, at, "delta", 0),
                            .worst = em_lua_boolean_field(L, at, "worst")};
    return em_offline_start(problem, &plan, learner);
}

static em_status start_lua(lua_State *L, int at, const em_problem *problem, em_learner **learner)
{
    lua_learner *self = EM_NEW(problem->ctx, lua_learner, 1);
    EM_TRY(problem->ctx->status);
    lua_getfield(L, at, "answer");
    *self = (lua_learner){{.answer = call_method}, {L, problem, lua_gettop(L)}};
    *learner = &self->learner;
    return EM_OK;
}

static em_learner *start_learner(lua_State *L, const em_problem *problem)
{
    static const char *const kinds[] = {"online", "offline", "lua", NULL};
    static em_status (*const starts[])(lua_State *, int, const em_problem *,
                                       em_learner **) = {start_online, start_offline, start_lua};
    int at = lua_gettop(L);
    em_learner *learner = NULL;
    em_status status = starts[em_lua_choice_field(L, at, "kind", kinds)](L, at, problem, &learner);
    em_lua_check(L, problem->ctx, status);
    const em_array *sizes = em_lua_array_field(L, at, "sizes");
    learner->sizes = sizes->data;
    learner->size_count = sizes->rows;
    return learner;
}

/* trials(native, learners, seed, first, count) -> a matrix with a row of excesses for each size of
 * each learner. Without `count`: the last answer of trial `first`, not scored. */
static int trials(lua_State *L)
{
    bool scored = !lua_isnoneornil(L, 5);
    em_trials range = {(uint64_t)luaL_checkinteger(L, 3), (uint64_t)luaL_checkinteger(L, 4),
                       (size_t)luaL_optinteger(L, 5, 1),
                       em_lua_boolean_field(L, 1, "keep_answers")};
    luaL_argcheck(L, range.count <= EM_LANES, 5, "more trials than lanes");
    size_t count = lua_rawlen(L, 2), rows = 0;
    em_context *ctx = em_lua_context(L);
    const em_problem *problem = em_lua_check_problem(L, ctx, 1);
    em_learner **learners = EM_NEW(ctx, em_learner *, count);
    em_lua_check(L, ctx, ctx->status);
    for (size_t i = 0; i < count; i++) {
        luaL_checkstack(L, LUA_MINSTACK, "too many learners");
        lua_rawgeti(L, 2, (lua_Integer)i + 1);
        learners[i] = start_learner(L, problem);
        rows += learners[i]->size_count;
    }
    double *x = em_lua_push_vector(L, problem->d)->data;
    size_t width = range.count * (range.keep_answers ? problem->d : 1);
    double *excess = scored ? em_lua_push_matrix(L, rows, width)->data : NULL;
    em_lua_check_trial(L, problem, range.seed,
                       em_run_trials(problem, &range, learners, count, excess, x));
    return 1;
}

/* scatter(matrix, vectors, first): copies row i into vectors[i], from position `first` on */
static int scatter(lua_State *L)
{
    const em_array *block = em_lua_check_array(L, 1);
    size_t offset = (size_t)luaL_checkinteger(L, 3) - 1;
    for (size_t row = 0; row < block->rows; row++) {
        lua_geti(L, 2, (lua_Integer)row + 1);
        em_array *column = em_lua_check_array(L, -1);
        luaL_argcheck(L, offset + block->cols <= column->rows, 3, "past the end");
        memcpy(column->data + offset, block->data + row * block->cols,
               block->cols * sizeof(double));
        lua_pop(L, 1);
    }
    return 0;
}

void em_bind_trials(lua_State *L)
{
    static const luaL_Reg functions[] = {{"trials", trials}, {"scatter", scatter}, {0}};
    luaL_setfuncs(L, functions, 0);
    em_lua_set_integer(L, "LANES", EM_LANES);
}
