/* Whole-column work for frames. A column is a vector or a list of strings. */
#include "base/reduce.h"
#include "base/sort.h"
#include "base/vector.h"
#include "bind/bind.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double *key_at(lua_State *L, int keys, lua_Integer k, size_t rows)
{
    lua_rawgeti(L, keys, k);
    const em_array *key = em_lua_check_array(L, -1);
    luaL_argcheck(L, em_array_size(key) == rows, keys, "keys differ in length");
    lua_pop(L, 1);
    return key->data;
}

/* run_starts(rows, keys) -> the positions at which any of the vectors changes, 1 included */
static int run_starts(lua_State *L)
{
    size_t rows = (size_t)luaL_checkinteger(L, 1), count = rows > 0;
    luaL_checktype(L, 2, LUA_TTABLE);
    em_context *ctx = em_lua_context(L);
    bool *changes = EM_NEW(ctx, bool, rows);
    em_lua_check(L, ctx, ctx->status);
    for (lua_Integer k = luaL_len(L, 2); k >= 1; k--) {
        const double *key = key_at(L, 2, k, rows);
        for (size_t i = 1; i < rows; i++)
            changes[i] |= key[i] != key[i - 1] && !(isnan(key[i]) && isnan(key[i - 1]));
    }
    for (size_t i = 1; i < rows; i++)
        count += changes[i];
    double *starts = em_lua_push_vector(L, count)->data;
    for (size_t i = 0; i < rows; i++)
        if (i == 0 || changes[i])
            *starts++ = (double)i + 1;
    return 1;
}

/* take_texts(list, positions) -> a new list */
static int take_texts(lua_State *L)
{
    luaL_checktype(L, 1, LUA_TTABLE);
    const em_array *positions = em_lua_check_array(L, 2);
    size_t rows = lua_rawlen(L, 1);
    lua_createtable(L, (int)positions->rows, 0);
    for (size_t i = 0; i < positions->rows; i++) {
        double position = positions->data[i];
        if (!(position >= 1 && position <= (double)rows) || position != floor(position))
            em_lua_fail(L, "row %g is not one of 1..%zu", position, rows);
        lua_rawgeti(L, 1, (lua_Integer)position);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

/* Copies the entries that are not NaN, and counts them. */
static size_t copy_present(size_t n, const double *x, double *out)
{
    size_t count = em_first_nonfinite(n, x, true);
    memcpy(out, x, count * sizeof *x);
    for (size_t i = count; i < n; i++) {
        out[count] = x[i];
        count += !isnan(x[i]);
    }
    return count;
}

/* present_entries(vector, first, last) -> a new vector of those entries that are not NaN */
static int present_entries(lua_State *L)
{
    const em_array *column = em_lua_check_array(L, 1);
    lua_Integer first = luaL_checkinteger(L, 2), last = luaL_checkinteger(L, 3);
    luaL_argcheck(L, first >= 1 && last >= first - 1 && (size_t)last <= em_array_size(column), 2,
                  "outside the column");
    em_array *present = em_lua_push_vector(L, (size_t)(last - first + 1));
    present->rows = copy_present(present->rows, column->data + first - 1, present->data);
    return 1;
}

/* summarise_runs(vector, starts, "count" | a reduction's name | a quantile's level) -> a vector
 * with the statistic of each run's entries that are not NaN; NaN where they are too few */
static int summarise_runs(lua_State *L)
{
    static const char *const names[] = {"count", "sum", "mean", "min", "max", "var", "std", NULL};
    static const em_reduction kinds[] = {EM_REDUCE_SUM, EM_REDUCE_SUM, EM_REDUCE_MEAN,
                                         EM_REDUCE_MIN, EM_REDUCE_MAX, EM_REDUCE_VAR,
                                         EM_REDUCE_STD};
    const em_array *column = em_lua_check_array(L, 1), *starts = em_lua_check_array(L, 2);
    double level = lua_tonumber(L, 3);
    int how = lua_type(L, 3) == LUA_TNUMBER ? -1 : luaL_checkoption(L, 3, NULL, names);
    em_context *ctx = em_lua_context(L);
    double *present = em_alloc_unset(ctx, column->rows, sizeof *present);
    double *out = em_lua_push_vector(L, starts->rows)->data;
    for (size_t k = 0; k < starts->rows && ctx->status == EM_OK; k++) {
        size_t first = (size_t)starts->data[k] - 1;
        size_t end = k + 1 < starts->rows ? (size_t)starts->data[k + 1] - 1 : column->rows;
        luaL_argcheck(L, first <= end && end <= column->rows, 2, "outside the column");
        size_t count = copy_present(end - first, column->data + first, present);
        out[k] = how == 0 ? (double)count : NAN;
        if (how > 0 && count >= em_reduction_needs(kinds[how]))
            out[k] = em_reduce(kinds[how], count, present);
        else if (how < 0 && count > 0)
            em_interpolated_quantiles(ctx, count, present, 1, &level, out + k);
    }
    em_lua_check(L, ctx, ctx->status);
    return 1;
}

typedef struct {
    const char *text;
    size_t size;
    lua_Integer number;
} level;

static int compare_levels(const void *first, const void *second)
{
    const level *a = first, *b = second;
    int order = memcmp(a->text, b->text, a->size < b->size ? a->size : b->size);
    return order ? order : (a->size > b->size) - (a->size < b->size);
}

/* The first six bytes, as a number that orders as they do. */
static double leading_bytes(const level *of)
{
    int64_t bytes = 0;
    for (size_t k = 0; k < 6; k++)
        bytes = bytes << 8 | (k < of->size ? (unsigned char)of->text[k] : 0);
    return (double)bytes;
}

/* Numbers sort far sooner than texts, so only texts that begin alike are compared. */
static const level *sorted_levels(lua_State *L, em_context *ctx, size_t count, const level *levels)
{
    level *sorted = em_alloc_unset(ctx, count, sizeof *sorted);
    double *leads = em_alloc_unset(ctx, count, sizeof *leads);
    double *order = em_alloc_unset(ctx, count, sizeof *order);
    em_lua_check(L, ctx, ctx->status);
    for (size_t k = 0; k < count; k++)
        leads[k] = leading_bytes(&levels[k]);
    em_lua_check(L, ctx, em_sorting_order(ctx, count, leads, order));
    for (size_t k = 0; k < count; k++)
        sorted[k] = levels[(int64_t)order[k] - 1];
    for (size_t k = 1, first = 0; k <= count; k++) {
        if (k < count && leads[sorted[k].number] == leads[sorted[first].number])
            continue;
        if (k - first > 1)
            qsort(sorted + first, k - first, sizeof *sorted, compare_levels);
        first = k;
    }
    return sorted;
}

/* text_codes(list) -> each text's place among the distinct ones, NaN for ""; those, in order */
static int text_codes(lua_State *L)
{
    luaL_checktype(L, 1, LUA_TTABLE);
    size_t rows = lua_rawlen(L, 1), count = 0;
    em_context *ctx = em_lua_context(L);
    level *levels = em_alloc_unset(ctx, rows, sizeof *levels);
    double *places = em_alloc_unset(ctx, rows, sizeof *places);
    em_lua_check(L, ctx, ctx->status);
    double *codes = em_lua_push_vector(L, rows)->data;
    lua_newtable(L); /* numbers the texts as they first appear */
    for (size_t i = 0; i < rows; i++) {
        if (lua_rawgeti(L, 1, (lua_Integer)i + 1) != LUA_TSTRING)
            em_lua_fail(L, "row %zu of a text column is not text", i + 1);
        if (lua_rawget(L, -2) == LUA_TNIL) {
            lua_rawgeti(L, 1, (lua_Integer)i + 1);
            levels[count].text = lua_tolstring(L, -1, &levels[count].size);
            lua_pushinteger(L, levels[count].number = (lua_Integer)count);
            lua_rawset(L, -4);
            codes[i] = (double)count++;
        } else {
            codes[i] = (double)lua_tointeger(L, -1);
        }
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
    const level *sorted = sorted_levels(L, ctx, count, levels);
    lua_createtable(L, (int)count, 0);
    for (size_t k = 0, place = 0; k < count; k++) {
        places[sorted[k].number] = sorted[k].size ? (double)++place : NAN;
        if (sorted[k].size) {
            lua_pushlstring(L, sorted[k].text, sorted[k].size);
            lua_rawseti(L, -2, (lua_Integer)place);
        }
    }
    for (size_t i = 0; i < rows; i++)
        codes[i] = places[(int64_t)codes[i]];
    return 2;
}

/* test_rows(rows, names, columns, metatable, test) -> a vector, 1 where test(row) holds, else 0 */
static int test_rows(lua_State *L)
{
    size_t rows = (size_t)luaL_checkinteger(L, 1);
    int width = (int)luaL_len(L, 2);
    double *passed = em_lua_push_vector(L, rows)->data;
    for (size_t i = 0; i < rows; i++) {
        lua_pushvalue(L, 5);
        lua_createtable(L, 0, width);
        for (int j = 1; j <= width; j++) {
            lua_rawgeti(L, 3, j);
            const em_array *numbers = em_lua_test_array(L, -1);
            lua_rawgeti(L, 2, j);
            if (numbers && i < numbers->rows)
                lua_pushnumber(L, numbers->data[i]);
            else
                lua_geti(L, -2, (lua_Integer)i + 1);
            lua_rawset(L, -4);
            lua_pop(L, 1);
        }
        lua_pushvalue(L, 4);
        lua_setmetatable(L, -2);
        lua_call(L, 1, 1);
        passed[i] = lua_toboolean(L, -1);
        lua_pop(L, 1);
    }
    return 1;
}

/* side_by_side(rows, vectors) -> the matrix with those columns */
static int side_by_side(lua_State *L)
{
    enum { BLOCK = 128 }; /* rows of the result that stay in the cache */
    luaL_checktype(L, 2, LUA_TTABLE);
    size_t rows = (size_t)luaL_checkinteger(L, 1), cols = lua_rawlen(L, 2);
    double *matrix = em_lua_push_matrix(L, rows, cols)->data;
    for (size_t start = 0; start < rows; start += BLOCK) {
        for (size_t j = 0; j < cols; j++) {
            const double *column = key_at(L, 2, (lua_Integer)j + 1, rows);
            for (size_t i = start; i < rows && i < start + BLOCK; i++)
                matrix[i * cols + j] = column[i];
        }
    }
    return 1;
}

void em_bind_columns(lua_State *L)
{
    static const luaL_Reg functions[] = {
        {"run_starts", run_starts},           {"take_texts", take_texts},
        {"present_entries", present_entries}, {"text_codes", text_codes},
        {"summarise_runs", summarise_runs},   {"test_rows", test_rows},
        {"side_by_side", side_by_side},       {0}};
    luaL_setfuncs(L, functions, 0);
}
