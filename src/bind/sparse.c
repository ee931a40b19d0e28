#include "bind/sparse.h"

#include <string.h>

#define SPARSE_TYPE "ermine.sparse"

em_sparse *em_lua_push_sparse(lua_State *L, size_t rows, size_t cols, size_t entries)
{
    if (rows > INT32_MAX || cols > INT32_MAX)
        em_lua_fail(L, "a sparse matrix of %zu by %zu is over the limit of 2^31 - 1 a side", rows,
                    cols);
    size_t start_bytes = (rows + 1) * sizeof(size_t);
    size_t bytes = sizeof(em_sparse) + start_bytes + entries * (sizeof(double) + sizeof(uint32_t));
    em_sparse *a = em_lua_push_storage(L, bytes);
    em_prefer_huge_pages(a, bytes);
    *a = (em_sparse){.rows = rows, .cols = cols, .start = (size_t *)(a + 1)};
    a->value = (double *)(a->start + rows + 1);
    a->index = (uint32_t *)(a->value + entries);
    memset(a->start, 0, start_bytes);
    luaL_setmetatable(L, SPARSE_TYPE);
    return a;
}

static em_sparse *test_sparse(lua_State *L, int index)
{
    return luaL_testudata(L, index, SPARSE_TYPE);
}

static em_matrix check_matrix(lua_State *L, int index)
{
    const em_sparse *sparse = test_sparse(L, index);
    if (sparse)
        return em_sparse_view(sparse);
    const em_array *array = em_lua_check_array(L, index);
    return em_dense_view(array->rows, array->cols, array->data);
}

em_matrix em_lua_matrix_field(lua_State *L, int table, const char *key)
{
    lua_getfield(L, table, key);
    em_matrix a = check_matrix(L, -1);
    lua_pop(L, 1);
    return a;
}

static em_matrix check_sparse(lua_State *L)
{
    return em_sparse_view(luaL_checkudata(L, 1, SPARSE_TYPE));
}

/* sparse_assemble(rows, cols, i, j, v) -> sparse */
static int assemble(lua_State *L)
{
    size_t rows = (size_t)luaL_checkinteger(L, 1), cols = (size_t)luaL_checkinteger(L, 2);
    const em_array *i = em_lua_check_array(L, 3), *j = em_lua_check_array(L, 4),
                   *v = em_lua_check_array(L, 5);
    if (i->rows != v->rows || j->rows != v->rows)
        em_lua_fail(L, "i, j and v must have one length; they have %zu, %zu and %zu entries",
                    i->rows, j->rows, v->rows);
    em_context *ctx = em_lua_context(L);
    em_sparse *a = em_lua_push_sparse(L, rows, cols, v->rows);
    em_lua_check(L, ctx, em_sparse_assemble(ctx, v->rows, i->data, j->data, v->data, a));
    return 1;
}

/* sparse_from_dense(matrix) -> sparse */
static int from_dense(lua_State *L)
{
    const em_array *dense = em_lua_check_array(L, 1);
    size_t entries = 0;
    for (size_t k = 0; k < em_array_size(dense); k++)
        entries += dense->data[k] != 0;
    em_sparse *a = em_lua_push_sparse(L, dense->rows, dense->cols, entries);
    size_t kept = 0;
    for (size_t i = 0; i < a->rows; i++) {
        for (size_t j = 0; j < a->cols; j++) {
            if (dense->data[i * a->cols + j] != 0) {
                a->index[kept] = (uint32_t)j;
                a->value[kept++] = dense->data[i * a->cols + j];
            }
        }
        a->start[i + 1] = kept;
    }
    return 1;
}

/* sparse_shape(sparse) -> rows, cols, entries */
static int shape(lua_State *L)
{
    em_matrix a = check_sparse(L);
    lua_pushinteger(L, (lua_Integer)a.rows);
    lua_pushinteger(L, (lua_Integer)a.cols);
    lua_pushinteger(L, (lua_Integer)em_matrix_entries(&a));
    return 3;
}

static int to_dense(lua_State *L)
{
    em_matrix a = check_sparse(L);
    em_matrix_to_dense(&a, em_lua_push_matrix(L, a.rows, a.cols)->data);
    return 1;
}

static int transpose(lua_State *L)
{
    em_matrix a = check_sparse(L);
    em_sparse_transpose(&a, em_lua_push_sparse(L, a.cols, a.rows, em_matrix_entries(&a)));
    return 1;
}

/* sparse_entries(sparse) -> i, j, v */
static int entries(lua_State *L)
{
    em_matrix a = check_sparse(L);
    size_t count = em_matrix_entries(&a);
    double *row = em_lua_push_vector(L, count)->data, *column = em_lua_push_vector(L, count)->data;
    memcpy(em_lua_push_vector(L, count)->data, a.value, count * sizeof *a.value);
    for (size_t i = 0; i < a.rows; i++) {
        for (size_t k = a.start[i]; k < a.start[i + 1]; k++) {
            row[k] = (double)(int64_t)(i + 1);
            column[k] = (double)a.index[k] + 1;
        }
    }
    return 3;
}

/* sparse_slice(sparse, first, last) -> those rows */
static int slice(lua_State *L)
{
    em_matrix a = check_sparse(L);
    lua_Integer first = luaL_checkinteger(L, 2), last = luaL_checkinteger(L, 3);
    if (first < 1 || last < first || (size_t)last > a.rows)
        em_lua_fail(L, "rows %lld..%lld are not a range within 1..%zu", first, last, a.rows);
    const size_t *start = a.start + first - 1;
    size_t rows = (size_t)(last - first) + 1, count = start[rows] - start[0];
    em_sparse *part = em_lua_push_sparse(L, rows, a.cols, count);
    for (size_t i = 0; i <= rows; i++)
        part->start[i] = start[i] - start[0];
    memcpy(part->index, a.index + start[0], count * sizeof *a.index);
    memcpy(part->value, a.value + start[0], count * sizeof *a.value);
    return 1;
}

/* matrix_apply(dense or sparse, x) -> A x */
static int apply(lua_State *L)
{
    em_matrix a = check_matrix(L, 1);
    const em_array *x = em_lua_check_array(L, 2);
    if (em_array_size(x) != a.cols)
        em_lua_fail(L, "the matrix has %zu columns, but x has %zu entries", a.cols,
                    em_array_size(x));
    em_matrix_apply(&a, x->data, em_lua_push_vector(L, a.rows)->data);
    return 1;
}

void em_bind_sparse(lua_State *L)
{
    luaL_newmetatable(L, SPARSE_TYPE);
    lua_setfield(L, -2, "Sparse");
    static const luaL_Reg functions[] = {{"sparse_assemble", assemble},
                                         {"sparse_from_dense", from_dense},
                                         {"sparse_shape", shape},
                                         {"sparse_to_dense", to_dense},
                                         {"sparse_transpose", transpose},
                                         {"sparse_entries", entries},
                                         {"sparse_slice", slice},
                                         {"matrix_apply", apply},
                                         {0}};
    luaL_setfuncs(L, functions, 0);
}
