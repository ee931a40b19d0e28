/* Regularised empirical risk minimisation. Each function takes the checked options first. */
#include "bind/erm.h"

#include "bind/solver.h"
#include "bind/sparse.h"
#include "erm/forms.h"

#include <string.h>

/* NULL if the field is absent. */
static const double *sized_field(lua_State *L, int table, const char *key, size_t size,
                                 const char *what)
{
    const em_array *array = em_lua_array_field(L, table, key);
    if (array && em_array_size(array) != size)
        em_lua_fail(L, "%s has %zu entries, but X has %zu %s", key, em_array_size(array), size,
                    what);
    return array ? array->data : NULL;
}

static const double *row_field(lua_State *L, int table, const char *key, const em_matrix *X)
{
    return sized_field(L, table, key, X->rows, "rows");
}

static const double *column_field(lua_State *L, int table, const char *key, const em_matrix *X)
{
    return sized_field(L, table, key, X->cols, "columns");
}

static em_loss check_loss(lua_State *L, int table)
{
    return (em_loss){em_lua_choice_field(L, table, "loss", em_loss_names),
                     em_lua_number_field(L, table, "parameter", 0)};
}

em_erm_problem em_lua_check_erm(lua_State *L, int table, em_set *ball)
{
    em_matrix X = em_lua_matrix_field(L, table, "X");
    *ball = (em_set){.kind = EM_BALL,
                     .d = X.cols,
                     .p = em_lua_number_field(L, table, "p", 0),
                     .radius = em_lua_number_field(L, table, "radius", 0)};
    return (em_erm_problem){.X = X,
                            .y = row_field(L, table, "y", &X),
                            .weights = row_field(L, table, "weights", &X),
                            .loss = check_loss(L, table),
                            .l1 = em_lua_number_field(L, table, "l1", 0),
                            .l2 = em_lua_number_field(L, table, "l2", 0),
                            .center = column_field(L, table, "center", &X),
                            .intercept = em_lua_boolean_field(L, table, "intercept"),
                            .ball = ball->p > 0 ? ball : NULL};
}

/* erm_solve(options, {start, intercept, dual}) -> result */
static int solve(lua_State *L)
{
    em_set ball;
    em_erm_problem problem = em_lua_check_erm(L, 1, &ball);
    const em_matrix *X = &problem.X;
    const double *x = column_field(L, 2, "start", X), *dual = row_field(L, 2, "dual", X);
    em_erm_options options = {em_lua_choice_field(L, 1, "method", em_erm_method_names), x != NULL,
                              em_lua_boolean_field(L, 1, "halving"),
                              (uint64_t)em_lua_integer_field(L, 1, "seed", 0)};
    em_context *ctx = em_lua_context(L);
    em_erm_solution solution = {EM_NEW(ctx, double, X->cols),
                                em_lua_number_field(L, 2, "intercept", 0),
                                EM_NEW(ctx, double, X->rows), false};
    em_monitor monitor = em_lua_start_monitor(L, 1, ctx);
    em_lua_check(L, ctx, ctx->status);
    if (x)
        memcpy(solution.x, x, X->cols * sizeof *x);
    if (dual)
        memcpy(solution.dual, dual, X->rows * sizeof *dual);
    em_lua_check(L, ctx, em_erm_solve(&problem, &options, &monitor, &solution));
    em_lua_push_result(L, &monitor);
    em_lua_set_vector(L, "x", X->cols, solution.x);
    em_lua_set_vector(L, "dual", X->rows, solution.dual);
    em_lua_set_number(L, "intercept", solution.intercept);
    return 1;
}

/* erm_primal(options, {x, intercept, u}) -> {primal, saddle, penalty, slopes} */
static int primal(lua_State *L)
{
    em_set ball;
    em_erm_problem problem = em_lua_check_erm(L, 1, &ball);
    const double *x = column_field(L, 2, "x", &problem.X), *u = row_field(L, 2, "u", &problem.X);
    double b = em_lua_number_field(L, 2, "intercept", 0);
    em_context *ctx = em_lua_context(L);
    em_erm_values values = {0};
    lua_newtable(L);
    double *slopes = em_lua_set_vector(L, "slopes", problem.X.rows, NULL);
    em_lua_check(L, ctx, em_erm_primal(ctx, &problem, x, b, u, slopes, &values));
    em_lua_set_number(L, "primal", values.primal);
    em_lua_set_number(L, "saddle", values.saddle);
    em_lua_set_number(L, "penalty", values.penalty);
    return 1;
}

/* erm_measure(options, name, {u, v}) -> number */
static int measure(lua_State *L)
{
    enum { DUAL, PENALTY_CONJUGATE, L1_MAX };
    static const char *const names[] = {"dual", "penalty_conjugate", "l1_max", "longest_row", NULL};
    em_set ball;
    em_erm_problem problem = em_lua_check_erm(L, 1, &ball);
    int which = luaL_checkoption(L, 2, NULL, names);
    const double *u = row_field(L, 3, "u", &problem.X), *v = column_field(L, 3, "v", &problem.X);
    em_context *ctx = em_lua_context(L);
    double value = 0;
    em_lua_check(L, ctx,
                 which == DUAL                ? em_erm_dual(ctx, &problem, u, &value)
                 : which == PENALTY_CONJUGATE ? em_erm_penalty_conjugate(ctx, &problem, v, &value)
                 : which == L1_MAX            ? em_erm_l1_max(ctx, &problem, &value)
                                              : em_erm_longest_row(ctx, &problem, &value));
    lua_pushnumber(L, value);
    return 1;
}

/* erm_triangle(options) -> L, pivot */
static int triangle(lua_State *L)
{
    em_set ball;
    em_erm_problem problem = em_lua_check_erm(L, 1, &ball);
    size_t side = problem.X.cols + problem.intercept + 1;
    em_context *ctx = em_lua_context(L);
    double *factor = em_lua_push_matrix(L, side, side)->data, pivot = 0;
    memset(factor, 0, side * side * sizeof *factor);
    em_lua_check(L, ctx, em_erm_triangle(ctx, &problem, factor, &pivot));
    lua_pushnumber(L, pivot);
    return 2;
}

/* erm_term(options) -> the bound on f'', and the least and the largest slope */
static int term(lua_State *L)
{
    em_term f = em_loss_term(check_loss(L, 1), em_lua_number_field(L, 1, "y", 1));
    lua_pushnumber(L, 1 / f.c);
    lua_pushnumber(L, f.lo);
    lua_pushnumber(L, f.hi);
    return 3;
}

/* erm_tabulate(options, name, points, step) -> vector */
static int tabulate(lua_State *L)
{
    static const char *const names[] = {"value", "slope", "conjugate", "prox", NULL};
    em_loss loss = check_loss(L, 1);
    double y = em_lua_number_field(L, 1, "y", 1), step = luaL_checknumber(L, 4);
    em_loss_aspect aspect = luaL_checkoption(L, 2, NULL, names);
    const em_array *points = em_lua_check_array(L, 3);
    em_context *ctx = em_lua_context(L);
    double *out = em_lua_push_vector(L, points->rows)->data;
    em_lua_check(L, ctx,
                 em_loss_tabulate(ctx, loss, y, aspect, step, points->rows, points->data, out));
    return 1;
}

/* erm_signs(y) -> the signs, the smaller and the larger value; or nil and a third value's row */
static int signs(lua_State *L)
{
    const em_array *y = em_lua_check_array(L, 1);
    double low = y->data[0], high = low;
    for (size_t i = 0; i < y->rows; i++) {
        double label = y->data[i];
        if (low != high && label != low && label != high) {
            lua_pushnil(L);
            lua_pushinteger(L, (lua_Integer)i + 1);
            return 2;
        }
        low = label < low ? label : low;
        high = label > high ? label : high;
    }
    double *sign = em_lua_push_vector(L, y->rows)->data;
    for (size_t i = 0; i < y->rows; i++)
        sign[i] = y->data[i] > (low < high ? low : 0) ? 1 : -1;
    lua_pushnumber(L, low);
    lua_pushnumber(L, high);
    return 3;
}

void em_bind_erm(lua_State *L)
{
    static const luaL_Reg functions[] = {{"erm_solve", solve},       {"erm_primal", primal},
                                         {"erm_measure", measure},   {"erm_term", term},
                                         {"erm_signs", signs},       {"erm_triangle", triangle},
                                         {"erm_tabulate", tabulate}, {0}};
    luaL_setfuncs(L, functions, 0);
}
