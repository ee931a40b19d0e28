/* core.shape.NAME: making arrays, and copying their entries into other shapes. */
#include "base/linalg.h"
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

static int filled(lua_State *L, double value)
{
    em_array *out = push_sized(L, 1);
    em_fill(em_array_size(out), value, out->data);
    return 1;
}

static int zeros(lua_State *L)
{
    return filled(L, 0);
}

static int ones(lua_State *L)
{
    return filled(L, 1);
}

/* linspace(a, b, n) */
static int linspace(lua_State *L)
{
    double a = luaL_checknumber(L, 1), b = luaL_checknumber(L, 2);
    size_t n = check_size(L, 3, "n");
    double *out = em_lua_push_vector(L, n)->data, steps = (double)n - 1;
    double half_step = (b / 2 - a / 2) / steps; /* b - a may overflow */
    for (size_t i = 0; i < n; i++)
        out[i] = i == 0 ? a : i == n - 1 ? b : 2 * (a / 2 + (double)(int64_t)i * half_step);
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
    size_t cols = source->cols;
    for (size_t k = 0; k < positions->rows; k++) {
        double i = positions->data[k];
        if (!(i >= 1 && i <= (double)source->rows && i == (double)(int64_t)i))
            em_lua_fail(L, "position %g is not a whole number in 1..%zu", i, source->rows);
        if (cols == 1)
            out[k] = source->data[(int64_t)i - 1];
        else
            memcpy(out + k * cols, source->data + ((size_t)i - 1) * cols, cols * sizeof *out);
    }
    return 1;
}

static int find(lua_State *L)
{
    const em_array *source = em_lua_self(L, 0);
    if (source->is_matrix)
        em_lua_fail(L, "needs a vector; got %s", em_lua_describe(L, 1));
    size_t count = 0;
    for (size_t i = 0; i < source->rows; i++)
        count += source->data[i] != 0;
    double *out = em_lua_push_vector(L, count)->data;
    for (size_t i = 0, k = 0; k < count; i++) {
        out[k] = (double)(int64_t)(i + 1);
        k += source->data[i] != 0;
    }
    return 1;
}

static int column(lua_State *L)
{
    const em_array *A = em_lua_self(L, 1);
    size_t j = em_lua_position(L, 2, A->cols, "j");
    double *out = em_lua_push_vector(L, A->rows)->data;
    for (size_t i = 0; i < A->rows; i++)
        out[i] = A->data[i * A->cols + j];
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
        em_fill(n * n, 0, out);
    for (size_t i = 0; i < n; i++) {
        if (A->is_matrix)
            out[i] = A->data[i * A->cols + i];
        else
            out[i * n + i] = A->data[i];
    }
    return 1;
}

/* paste(target, row, column, block, height, width): writes the block's entries, read as a matrix of
 * that size, with its corner after that many rows and columns */
static int paste(lua_State *L)
{
    em_array *target = em_lua_check_array(L, 1);
    const em_array *block = em_lua_check_array(L, 4);
    size_t top = check_size(L, 2, "row"), left = check_size(L, 3, "column");
    size_t height = check_size(L, 5, "height"), width = check_size(L, 6, "width");
    luaL_argcheck(L,
                  top + height <= target->rows && left + width <= target->cols &&
                      height * width == em_array_size(block),
                  4, "does not fit");
    if (width == target->cols) {
        memcpy(target->data + top * width, block->data, height * width * sizeof(double));
        return 0;
    }
    for (size_t i = 0; i < height; i++)
        memcpy(target->data + (top + i) * target->cols + left, block->data + i * width,
               width * sizeof(double));
    return 0;
}

void em_bind_shape(lua_State *L)
{
    static const luaL_Reg functions[] = {{"zeros", zeros},         {"ones", ones},
                                         {"linspace", linspace},   {"array", array},
                                         {"copy", copy},           {"reshape", reshape},
                                         {"slice", slice},         {"take", take},
                                         {"find", find},           {"col", column},
                                         {"transpose", transpose}, {"diagonal", diagonal},
                                         {"paste", paste},         {0}};
    lua_newtable(L);
    luaL_setfuncs(L, functions, 0);
    lua_setfield(L, -2, "shape");
}
