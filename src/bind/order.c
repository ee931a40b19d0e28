#include "stats/order.h"

#include "bind/bind.h"

/* binomial_quantile(n, p, level) */
static int binomial_quantile(lua_State *L)
{
    size_t n = (size_t)luaL_checkinteger(L, 1);
    lua_pushinteger(
        L, (lua_Integer)em_binomial_quantile(n, luaL_checknumber(L, 2), luaL_checknumber(L, 3)));
    return 1;
}

/* bootstrap_ranks(vectors, rank, resamples, seed) -> a matrix, a row for each resample */
static int bootstrap_ranks(lua_State *L)
{
    size_t rows = lua_rawlen(L, 1), trials = 0;
    size_t rank = (size_t)luaL_checkinteger(L, 2), resamples = (size_t)luaL_checkinteger(L, 3);
    uint64_t seed = (uint64_t)luaL_checkinteger(L, 4);
    em_context *ctx = em_lua_context(L);
    const double **values = EM_NEW(ctx, const double *, rows);
    em_lua_check(L, ctx, ctx->status);
    for (size_t row = 0; row < rows; row++) {
        lua_rawgeti(L, 1, (lua_Integer)row + 1);
        const em_array *vector = em_lua_check_array(L, -1);
        luaL_argcheck(L, row == 0 || vector->rows == trials, 1, "lengths differ");
        values[row] = vector->data;
        trials = vector->rows;
        lua_pop(L, 1);
    }
    luaL_argcheck(L, rank >= 1 && rank <= trials, 2, "no such rank");
    double *out = em_lua_push_matrix(L, resamples, rows)->data;
    em_lua_check(L, ctx, em_bootstrap_ranks(ctx, values, rows, trials, rank, resamples, seed, out));
    return 1;
}

void em_bind_order(lua_State *L)
{
    static const luaL_Reg functions[] = {
        {"binomial_quantile", binomial_quantile}, {"bootstrap_ranks", bootstrap_ranks}, {0}};
    luaL_setfuncs(L, functions, 0);
}
