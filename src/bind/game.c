#include "saddle/game.h"

#include "bind/set.h"
#include "bind/solver.h"
#include "bind/sparse.h"

static const double *linear_term(lua_State *L, const char *key, size_t size)
{
    const em_array *term = em_lua_array_field(L, 1, key);
    luaL_argcheck(L, !term || term->rows * term->cols == size, 1,
                  "a linear term has the wrong size");
    return term ? term->data : NULL;
}

/* core.game_solve(options, x_domain, y_domain) -> result */
static int game_solve(lua_State *L)
{
    lua_settop(L, 3);
    em_context *ctx = em_lua_context(L);
    em_matrix A = em_lua_matrix_field(L, 1, "A");
    em_game_input input = {
        A,
        {linear_term(L, "b", A.rows), linear_term(L, "c", A.cols)},
        {em_lua_check_set(L, ctx, 2, A.rows), em_lua_check_set(L, ctx, 3, A.cols)},
        em_lua_choice_field(L, 1, "method", em_game_methods),
        em_lua_boolean_field(L, 1, "adaptive"),
        (uint64_t)em_lua_integer_field(L, 1, "seed", 0)};
    em_monitor monitor = em_lua_start_monitor(L, 1, ctx);
    double *x = em_lua_push_vector(L, A.rows)->data, *y = em_lua_push_vector(L, A.cols)->data;
    em_lua_check(L, ctx, em_game_solve(&input, &monitor, x, y));
    em_lua_push_result(L, &monitor);
    lua_insert(L, -3);
    lua_setfield(L, -3, "y");
    lua_setfield(L, -2, "x");
    return 1;
}

void em_bind_game(lua_State *L)
{
    static const luaL_Reg functions[] = {{"game_solve", game_solve}, {0}};
    luaL_setfuncs(L, functions, 0);
}
