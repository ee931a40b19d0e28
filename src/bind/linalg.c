/* core.linalg.NAME: products and factorisations. Right-hand sides are rows, as in base/linalg.h. */
#include "base/linalg.h"
#include "base/vector.h"
#include "bind/operands.h"

#include <string.h>

static int dot(lua_State *L)
{
    if (lua_gettop(L) != 2)
        em_lua_fail(L, "takes two arrays, as in a:dot(b)");
    const em_array *a = em_lua_operand(L, 1), *b = em_lua_operand(L, 2);
    if (!a || !b)
        return em_lua_delegate(L, "dot", a ? 2 : 1);
    if ((a->is_matrix ? a->cols : a->rows) != b->rows)
        em_lua_fail(L, "shapes do not match: %s and %s", em_lua_describe_shape(L, a),
                    em_lua_describe_shape(L, b));
    if (a->is_matrix && b->is_matrix)
        em_matmul(EM_AS_IS, EM_AS_IS, a->rows, b->cols, a->cols, 1, a->data, b->data, 0,
                  em_lua_push_matrix(L, a->rows, b->cols)->data);
    else if (a->is_matrix)
        em_matvec(EM_AS_IS, a->rows, a->cols, 1, a->data, b->data, 0,
                  em_lua_push_vector(L, a->rows)->data);
    else if (b->is_matrix)
        em_matvec(EM_TRANSPOSED, b->rows, b->cols, 1, b->data, a->data, 0,
                  em_lua_push_vector(L, b->cols)->data);
    else
        lua_pushnumber(L, em_dot(a->rows, a->data, b->data));
    return 1;
}

static int outer(lua_State *L)
{
    const em_array *x = em_lua_operand(L, 1), *y = em_lua_operand(L, 2);
    if (!x || !y)
        return em_lua_delegate(L, "outer", x ? 2 : 1);
    if (x->is_matrix || y->is_matrix || lua_gettop(L) != 2)
        em_lua_fail(L, "takes two vectors");
    double *out = em_lua_push_matrix(L, x->rows, y->rows)->data;
    for (size_t i = 0; i < x->rows; i++)
        em_scale(y->rows, x->data[i], y->data, out + i * y->rows);
    return 1;
}

static double *push_copy(lua_State *L, const em_array *source)
{
    return memcpy(em_lua_push_like(L, source)->data, source->data,
                  em_array_size(source) * sizeof(double));
}

static const em_array *check_square(lua_State *L)
{
    const em_array *A = em_lua_check_array(L, 1);
    luaL_argcheck(L, A->rows == A->cols, 1, "must be square");
    return A;
}

static const em_array *check_sides(lua_State *L, const em_array *A)
{
    const em_array *B = em_lua_check_array(L, 2);
    luaL_argcheck(L, B->cols == A->rows, 2, "does not match");
    return B;
}

/* solve(A, B) -> X */
static int solve(lua_State *L)
{
    const em_array *A = check_square(L), *B = check_sides(L, A);
    em_context *ctx = em_lua_context(L);
    double *factors = push_copy(L, A);
    em_lua_check(L, ctx, em_lu_solve(ctx, A->rows, factors, B->rows, push_copy(L, B)));
    return 1;
}

static int invert(lua_State *L)
{
    const em_array *A = check_square(L);
    em_context *ctx = em_lua_context(L);
    em_lua_check(L, ctx, em_invert(ctx, A->rows, push_copy(L, A)));
    return 1;
}

/* asymmetry(A) -> the largest entry of A - A^T */
static int asymmetry(lua_State *L)
{
    const em_array *A = check_square(L);
    lua_pushnumber(L, em_asymmetry(A->rows, A->data));
    return 1;
}

/* lstsq(A, B) -> X, rank */
static int lstsq(lua_State *L)
{
    const em_array *A = em_lua_check_array(L, 1), *B = check_sides(L, A);
    em_context *ctx = em_lua_context(L);
    double *X = em_lua_push_matrix(L, B->rows, A->cols)->data;
    size_t rank = 0;
    em_lua_check(L, ctx,
                 em_least_squares(ctx, A->rows, A->cols, A->data, B->rows, B->data, X, &rank));
    lua_pushinteger(L, (lua_Integer)rank);
    return 2;
}

/* cholesky(A) -> L, or nothing */
static int cholesky(lua_State *L)
{
    const em_array *A = check_square(L);
    size_t n = A->rows;
    double *factor = push_copy(L, A);
    for (size_t i = 0; i < n; i++)
        em_fill(n - i - 1, 0, factor + i * n + i + 1);
    return em_cholesky(n, factor) ? 1 : 0;
}

/* eigh(A) -> values, eigenvectors as rows */
static int eigh(lua_State *L)
{
    const em_array *A = check_square(L);
    em_context *ctx = em_lua_context(L);
    double *values = em_lua_push_vector(L, A->rows)->data;
    em_lua_check(L, ctx, em_eigh(ctx, A->rows, push_copy(L, A), values, true));
    return 2;
}

/* svd(A) -> U, s, Vt */
static int svd(lua_State *L)
{
    const em_array *A = em_lua_check_array(L, 1);
    size_t k = A->rows < A->cols ? A->rows : A->cols;
    em_context *ctx = em_lua_context(L);
    double *work = push_copy(L, A);
    double *U = em_lua_push_matrix(L, A->rows, k)->data;
    double *s = em_lua_push_vector(L, k)->data;
    double *Vt = em_lua_push_matrix(L, k, A->cols)->data;
    em_lua_check(L, ctx, em_svd(ctx, A->rows, A->cols, work, U, s, Vt));
    return 3;
}

void em_bind_linalg(lua_State *L)
{
    static const luaL_Reg functions[] = {{"dot", dot},
                                         {"outer", outer},
                                         {"solve", solve},
                                         {"lstsq", lstsq},
                                         {"eigh", eigh},
                                         {"svd", svd},
                                         {"cholesky", cholesky},
                                         {"invert", invert},
                                         {"asymmetry", asymmetry},
                                         {0}};
    lua_newtable(L);
    luaL_setfuncs(L, functions, 0);
    lua_setfield(L, -2, "linalg");
}
