/* core.shape.NAME: making arrays, and copying their entries into other shapes. */
#include "base/linalg.h"
#include "base/select.h"
#include "base/vector.h"
#include "bind/operands.h"

#include <math.h>
#include <string.h>

static size_t check_size(lua_State *L, int index, const char *what)
{
    int whole = 0;
    lua_Integer size = lua_type(L, index) == LUA_TNUMBER ? lua_tointegerx(L, index, &whole) : 0;
    if (!whole || size < 0)
        em_lua_fail(L, "%s must be a whole number, at least 0; got %s", what,
                    em_lua_describe(L, index));
    return (size_t)size;
}

/* A vector or matrix with the sizes n[, m] that start at `index`. */
static em_array *push_sized(lua_State *L, int index)
{
    if (lua_gettop(L) > index + 1)
        em_lua_fail(L, "takes one size for a vector or two for a matrix");
    size_t n = check_size(L, index, "n");
    return lua_isnoneornil(L, index + 1) ? em_lua_push_vector(L, n)
                                         : em_lua_push_matrix(L, n, check_size(L, index + 1, "m"));
}

static em_array *push_rows_like(lua_State *L, size_t rows, const em_array *model)
{
    return em_lua_push_like(L, &(em_array){NULL, rows, model->cols, model->is_matrix});
}

static int fill_from(em_array *out, const double *from)
{
    memcpy(out->data, from, em_array_size(out) * sizeof *from);
    return 1;
}

static int zeros(lua_State *L)
{
    em_array *out = push_sized(L, 1);
    memset(out->data, 0, em_array_size(out) * sizeof *out->data);
    return 1;
}

static int ones(lua_State *L)
{
    em_array *out = push_sized(L, 1);
    em_fill(em_array_size(out), 1, out->data);
    return 1;
}

/* linspace(a, b, n) */
static int linspace(lua_State *L)
{
    double a = luaL_checknumber(L, 1), b = luaL_checknumber(L, 2);
    size_t n = check_size(L, 3, "n");
    double *out = em_lua_push_vector(L, n)->data;
    double start = a / 2, half_step = (b / 2 - a / 2) / ((double)n - 1); /* b - a may overflow */
    for (size_t i = 1; i + 1 < n; i++)
        out[i] = 2 * (start + (double)(int64_t)i * half_step);
    if (n > 0) {
        out[n - 1] = b;
        out[0] = a;
    }
    return 1;
}

static int array(lua_State *L)
{
    if (lua_gettop(L) > 1)
        em_lua_fail(L, "takes one table, as in em.array{1, 2, 3}");
    bool is_fresh = lua_istable(L, 1);
    const em_array *source = em_lua_operand(L, 1);
    if (!source)
        return em_lua_delegate(L, "array", 1);
    return is_fresh ? 1 : fill_from(em_lua_push_like(L, source), source->data);
}

static int copy(lua_State *L)
{
    const em_array *source = em_lua_self(L, 0);
    return fill_from(em_lua_push_like(L, source), source->data);
}

static int reshape(lua_State *L)
{
    const em_array *source = em_lua_self(L, 2);
    em_array *out =
        lua_gettop(L) == 1 ? em_lua_push_vector(L, em_array_size(source)) : push_sized(L, 2);
    if (em_array_size(out) != em_array_size(source))
        em_lua_fail(L, "%s cannot become %s", em_lua_describe_shape(L, source),
                    em_lua_describe_shape(L, out));
    return fill_from(out, source->data);
}

static int slice(lua_State *L)
{
    const em_array *source = em_lua_self(L, 2);
    size_t first = check_size(L, 2, "i");
    size_t last = lua_isnoneornil(L, 3) ? source->rows : check_size(L, 3, "j");
    if (first < 1 || last > source->rows || first > last + 1)
        em_lua_fail(L, "%zu..%zu is not a range within 1..%zu", first, last, source->rows);
    return fill_from(push_rows_like(L, last + 1 - first, source),
                     source->data + (first - 1) * source->cols);
}

static int take(lua_State *L)
{
    const em_array *source = em_lua_self(L, 1), *positions = em_lua_operand(L, 2);
    if (!positions)
        return em_lua_delegate(L, "take", 2);
    if (positions->is_matrix)
        em_lua_fail(L, "positions must be a vector; got %s", em_lua_describe(L, 2));
    double *out = push_rows_like(L, positions->rows, source)->data;
    size_t bad = em_select_kernels()->take(source, positions->rows, positions->data, out);
    if (bad < positions->rows)
        em_lua_fail(L, "position %g is not a whole number in 1..%zu", positions->data[bad],
                    source->rows);
    return 1;
}

static int find(lua_State *L)
{
    const em_array *source = em_lua_self(L, 0);
    if (source->is_matrix)
        em_lua_fail(L, "needs a vector; got %s", em_lua_describe(L, 1));
    em_array *found = em_lua_push_vector(L, source->rows);
    found->rows = em_select_kernels()->nonzero_positions(source->rows, source->data, found->data);
    if (found->rows < source->rows / 4) /* so that a small result does not hold much memory */
        fill_from(em_lua_push_like(L, found), found->data);
    return 1;
}

static int column(lua_State *L)
{
    const em_array *A = em_lua_self(L, 1);
    size_t j = em_lua_position(L, 2, A->cols, "j");
    em_select_kernels()->copy_rows(&(em_array){A->data + j, A->rows, 1, false}, A->cols, 1,
                                   em_lua_push_vector(L, A->rows)->data);
    return 1;
}

static int transpose(lua_State *L)
{
    const em_array *A = em_lua_self(L, 0);
    em_transpose(A->rows, A->cols, A->data, em_lua_push_matrix(L, A->cols, A->rows)->data);
    return 1;
}

/* diagonal(array): a matrix's diagonal, or the matrix with a vector on its diagonal */
static int diagonal(lua_State *L)
{
    const em_array *A = em_lua_check_array(L, 1);
    size_t n = A->is_matrix && A->cols < A->rows ? A->cols : A->rows;
    double *out = (A->is_matrix ? em_lua_push_vector(L, n) : em_lua_push_matrix(L, n, n))->data;
    if (!A->is_matrix)
        memset(out, 0, n * n * sizeof *out);
    for (size_t i = 0; i < n; i++) {
        if (A->is_matrix)
            out[i] = A->data[i * A->cols + i];
        else
            out[i * n + i] = A->data[i];
    }
    return 1;
}

typedef enum { END_TO_END, DOWN, ACROSS } joining;

/* Entry k of the list, as the block that it adds. */
static em_array block_at(lua_State *L, lua_Integer k, joining how)
{
    lua_rawgeti(L, 1, k);
    const em_array *part = em_lua_check_array(L, -1);
    lua_pop(L, 1);
    size_t size = em_array_size(part);
    return how == END_TO_END                 ? (em_array){part->data, size, 1, false}
           : how == DOWN && !part->is_matrix ? (em_array){part->data, 1, size, true}
                                             : (em_array){part->data, part->rows, part->cols, true};
}

static bool is_list_of_arrays(lua_State *L, int index)
{
    if (!lua_istable(L, index) || lua_getmetatable(L, index))
        return false;
    lua_Integer left = (lua_Integer)lua_rawlen(L, index);
    bool arrays = left > 0;
    for (; arrays && left > 0; left--) {
        lua_rawgeti(L, index, left);
        arrays = em_lua_test_array(L, -1);
        lua_pop(L, 1);
    }
    return arrays;
}

/* join(arrays, "concat" | "vstack" | "hstack") -> array; or nil and the first that does not fit; or
 * nothing for anything but a list of arrays */
static int join(lua_State *L)
{
    static const char *const names[] = {"concat", "vstack", "hstack", NULL};
    if (!is_list_of_arrays(L, 1))
        return 0;
    joining how = (joining)luaL_checkoption(L, 2, NULL, names);
    lua_Integer count = luaL_len(L, 1);
    em_array whole = block_at(L, 1, how);
    for (lua_Integer k = 2; k <= count; k++) {
        em_array block = block_at(L, k, how);
        if (how == ACROSS ? block.rows != whole.rows : block.cols != whole.cols) {
            lua_pushnil(L);
            lua_pushinteger(L, k);
            return 2;
        }
        *(how == ACROSS ? &whole.cols : &whole.rows) += how == ACROSS ? block.cols : block.rows;
    }
    double *corner = em_lua_push_like(L, &whole)->data;
    for (lua_Integer k = 1; k <= count; k++) {
        em_array block = block_at(L, k, how);
        if (how == ACROSS)
            em_select_kernels()->copy_rows(&block, block.cols, whole.cols, corner);
        else
            memcpy(corner, block.data, em_array_size(&block) * sizeof *corner);
        corner += how == ACROSS ? block.cols : em_array_size(&block);
    }
    return 1;
}

void em_bind_shape(lua_State *L)
{
    static const luaL_Reg functions[] = {{"zeros", zeros},         {"ones", ones},
                                         {"linspace", linspace},   {"array", array},
                                         {"copy", copy},           {"reshape", reshape},
                                         {"slice", slice},         {"take", take},
                                         {"find", find},           {"col", column},
                                         {"transpose", transpose}, {"diagonal", diagonal},
                                         {"join", join},           {0}};
    lua_newtable(L);
    luaL_setfuncs(L, functions, 0);
    lua_setfield(L, -2, "shape");
}
