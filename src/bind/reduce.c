/* core.reduce.NAME: the array methods that summarise, accumulate or order entries. */
#include "base/reduce.h"
#include "base/linalg.h"
#include "base/sort.h"
#include "bind/operands.h"
#include "geometry/set.h"

#include <string.h>

typedef enum { ALL_ENTRIES, EACH_COLUMN, EACH_ROW } direction;

static direction check_axis(lua_State *L, int index, const em_array *array)
{
    if (lua_isnoneornil(L, index))
        return ALL_ENTRIES;
    size_t axis = em_lua_position(L, index, array->is_matrix ? 2 : 1, "axis");
    return !array->is_matrix ? ALL_ENTRIES : axis == 0 ? EACH_COLUMN : EACH_ROW;
}

static int push_whole_reduction(lua_State *L, em_reduction kind, const em_array *array)
{
    double result = em_reduce(kind, em_array_size(array), array->data);
    if (kind != EM_REDUCE_ARGMIN && kind != EM_REDUCE_ARGMAX) {
        lua_pushnumber(L, result);
        return 1;
    }
    size_t i = (size_t)result - 1;
    lua_pushinteger(L, (lua_Integer)(i / array->cols) + 1);
    if (array->is_matrix)
        lua_pushinteger(L, (lua_Integer)(i % array->cols) + 1);
    return array->is_matrix ? 2 : 1;
}

/* Upvalue 1 is the reduction. */
static int reduce(lua_State *L)
{
    em_reduction kind = (em_reduction)lua_tointeger(L, lua_upvalueindex(1));
    const em_array *A = em_lua_self(L, 1);
    direction along = check_axis(L, 2, A);
    size_t count = along == EACH_COLUMN ? A->rows : along == EACH_ROW ? A->cols : em_array_size(A);
    if (count < em_reduction_needs(kind))
        em_lua_fail(L, "needs %zu or more entries; got %zu", em_reduction_needs(kind), count);
    if (along == ALL_ENTRIES)
        return push_whole_reduction(L, kind, A);
    if (along == EACH_ROW) {
        double *out = em_lua_push_vector(L, A->rows)->data;
        for (size_t i = 0; i < A->rows; i++)
            out[i] = em_reduce(kind, A->cols, A->data + i * A->cols);
        return 1;
    }
    em_context *ctx = em_lua_context(L);
    double *out = em_lua_push_vector(L, A->cols)->data;
    em_lua_check(L, ctx, em_reduce_columns(ctx, kind, A->rows, A->cols, A->data, out));
    return 1;
}

static int norm(lua_State *L)
{
    const em_array *A = em_lua_self(L, 2);
    double p = lua_isnoneornil(L, 2) ? 2 : lua_type(L, 2) == LUA_TNUMBER ? lua_tonumber(L, 2) : 0;
    if (!(p >= 1))
        em_lua_fail(L, "p must be at least 1 (math.huge for the max norm); got %s",
                    em_lua_describe(L, 2));
    direction along = check_axis(L, 3, A);
    if (along == ALL_ENTRIES) {
        double result = 0;
        em_norm(em_array_size(A), 1, p, A->data, &result);
        lua_pushnumber(L, result);
        return 1;
    }
    if (along == EACH_COLUMN) {
        em_array *transposed = em_lua_push_matrix(L, A->cols, A->rows);
        em_transpose(A->rows, A->cols, A->data, transposed->data);
        A = transposed;
    }
    double *out = em_lua_push_vector(L, A->rows)->data;
    for (size_t i = 0; i < A->rows; i++)
        em_norm(A->cols, 1, p, A->data + i * A->cols, out + i);
    return 1;
}

static int cumsum(lua_State *L)
{
    const em_array *A = em_lua_self(L, 1);
    direction along = check_axis(L, 2, A);
    double *out = em_lua_push_like(L, A)->data;
    if (along != EACH_ROW)
        em_cumulative_sum(A->rows, A->cols, A->data, out);
    else
        for (size_t i = 0; i < A->rows; i++)
            em_cumulative_sum(A->cols, 1, A->data + i * A->cols, out + i * A->cols);
    return 1;
}

static const em_array *vector_self(lua_State *L)
{
    const em_array *x = em_lua_self(L, 0);
    if (x->is_matrix)
        em_lua_fail(L, "needs a vector; order a matrix's rows with A:take(A:col(j):argsort())");
    return x;
}

static int sort(lua_State *L)
{
    const em_array *x = vector_self(L);
    em_context *ctx = em_lua_context(L);
    double *out = em_lua_push_like(L, x)->data;
    memcpy(out, x->data, x->rows * sizeof *out);
    em_lua_check(L, ctx, em_sort_range(ctx, x->rows, out, 0, x->rows));
    return 1;
}

static int argsort(lua_State *L)
{
    const em_array *x = vector_self(L);
    em_context *ctx = em_lua_context(L);
    em_lua_check(L, ctx, em_sorting_order(ctx, x->rows, x->data, em_lua_push_like(L, x)->data));
    return 1;
}

/* quantiles(array, levels) -> vector */
static int quantiles(lua_State *L)
{
    const em_array *x = em_lua_check_array(L, 1), *levels = em_lua_check_array(L, 2);
    em_context *ctx = em_lua_context(L);
    double *out = em_lua_push_like(L, levels)->data;
    em_lua_check(
        L, ctx,
        em_interpolated_quantiles(ctx, em_array_size(x), x->data, levels->rows, levels->data, out));
    return 1;
}

void em_bind_reduce(lua_State *L)
{
    static const char *const reductions[] = {
        [EM_REDUCE_SUM] = "sum", [EM_REDUCE_MEAN] = "mean",     [EM_REDUCE_MIN] = "min",
        [EM_REDUCE_MAX] = "max", [EM_REDUCE_ARGMIN] = "argmin", [EM_REDUCE_ARGMAX] = "argmax",
        [EM_REDUCE_VAR] = "var", [EM_REDUCE_STD] = "std"};
    static const luaL_Reg others[] = {{"norm", norm},           {"cumsum", cumsum},
                                      {"sort", sort},           {"argsort", argsort},
                                      {"quantiles", quantiles}, {0}};
    lua_newtable(L);
    luaL_setfuncs(L, others, 0);
    for (em_reduction kind = 0; kind <= EM_REDUCE_STD; kind++) {
        lua_pushinteger(L, kind);
        lua_pushcclosure(L, reduce, 1);
        lua_setfield(L, -2, reductions[kind]);
    }
    lua_setfield(L, -2, "reduce");
}
