/* The handle behind a Lua oracle. It owns a context, and keeps its problem as a user value. */
#include "stochastic/oracle.h"

#include "bind/problem.h"

#define HANDLE_TYPE "ermine.oracle"

typedef struct {
    em_context ctx;
    em_oracle oracle;
} handle;

static int free_handle(lua_State *L)
{
    handle *self = luaL_checkudata(L, 1, HANDLE_TYPE);
    em_release(&self->ctx, NULL);
    self->oracle.problem = NULL;
    return 0;
}

/* oracle(native, seed, trial) -> handle */
static int new_handle(lua_State *L)
{
    em_rng rng = em_rng_seed((uint64_t)luaL_checkinteger(L, 2), (uint64_t)luaL_checkinteger(L, 3));
    handle *self = lua_newuserdatauv(L, sizeof *self, 1);
    *self = (handle){0};
    luaL_setmetatable(L, HANDLE_TYPE);
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, -2, 1);
    const em_problem *problem = em_lua_check_problem(L, &self->ctx, 1);
    em_lua_check(L, &self->ctx, em_oracle_init(problem, rng, &self->oracle));
    return 1;
}

static em_oracle *check_oracle(lua_State *L)
{
    handle *self = luaL_checkudata(L, 1, HANDLE_TYPE);
    if (!self->oracle.problem)
        em_lua_fail(L, "this oracle's trial is over");
    self->ctx.status = EM_OK;
    self->oracle.problem->cursor->host = L; /* it may be another coroutine by now */
    return &self->oracle;
}

/* oracle_draw(handle) -> xi */
static int draw(lua_State *L)
{
    em_oracle *oracle = check_oracle(L);
    em_oracle_draw(oracle, em_lua_push_vector(L, oracle->problem->draw_size)->data);
    em_lua_check(L, oracle->problem->ctx, oracle->problem->ctx->status);
    return 1;
}

/* oracle_gradient(handle, x, batch) -> gradient */
static int gradient(lua_State *L)
{
    em_oracle *oracle = check_oracle(L);
    const double *x = em_lua_check_sized(L, 2, oracle->problem->d, "x");
    size_t batch = (size_t)luaL_checkinteger(L, 3);
    double *out = em_lua_push_vector(L, oracle->problem->d)->data;
    em_lua_check(L, oracle->problem->ctx, em_oracle_gradient(oracle, x, batch, out));
    return 1;
}

/* oracle_gradient_at(handle, x, xi) -> gradient */
static int gradient_at(lua_State *L)
{
    em_oracle *oracle = check_oracle(L);
    const double *x = em_lua_check_sized(L, 2, oracle->problem->d, "x");
    const double *xi = em_lua_check_sized(L, 3, oracle->problem->draw_size, "xi");
    double *out = em_lua_push_vector(L, oracle->problem->d)->data;
    em_lua_check(L, oracle->problem->ctx, em_oracle_gradient_at(oracle, x, xi, out));
    return 1;
}

/* oracle_loss_at(handle, x, xi) -> loss */
static int loss_at(lua_State *L)
{
    em_oracle *oracle = check_oracle(L);
    const double *x = em_lua_check_sized(L, 2, oracle->problem->d, "x");
    const double *xi = em_lua_check_sized(L, 3, oracle->problem->draw_size, "xi");
    double loss;
    em_lua_check(L, oracle->problem->ctx, em_oracle_loss_at(oracle, x, xi, &loss));
    lua_pushnumber(L, loss);
    return 1;
}

void em_bind_oracle(lua_State *L)
{
    static const luaL_Reg closers[] = {{"__close", free_handle}, {"__gc", free_handle}, {0}};
    luaL_newmetatable(L, HANDLE_TYPE);
    luaL_setfuncs(L, closers, 0);
    lua_pop(L, 1);
    static const luaL_Reg functions[] = {
        {"oracle", new_handle},        {"oracle_draw", draw},
        {"oracle_gradient", gradient}, {"oracle_gradient_at", gradient_at},
        {"oracle_loss_at", loss_at},   {0}};
    luaL_setfuncs(L, functions, 0);
}
