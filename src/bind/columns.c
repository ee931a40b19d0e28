/* Whole-column work for frames. A column is a vector or a list of strings. */
#include "bind/bind.h"

#include <math.h>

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

/* present_entries(vector, first, last) -> a new vector of those entries that are not NaN */
static int present_entries(lua_State *L)
{
    const em_array *column = em_lua_check_array(L, 1);
    lua_Integer first = luaL_checkinteger(L, 2), last = luaL_checkinteger(L, 3);
    luaL_argcheck(L, first >= 1 && last >= first - 1 && (size_t)last <= em_array_size(column), 2,
                  "outside the column");
    em_array *present = em_lua_push_vector(L, (size_t)(last - first + 1));
    size_t count = 0;
    for (lua_Integer i = first - 1; i < last; i++) {
        present->data[count] = column->data[i];
        count += !isnan(column->data[i]);
    }
    present->rows = count;
    return 1;
}

/* look_up(list, numbers) -> the vector of numbers[list[i]], NaN where there is none */
static int look_up(lua_State *L)
{
    luaL_checktype(L, 1, LUA_TTABLE);
    luaL_checktype(L, 2, LUA_TTABLE);
    em_array *found = em_lua_push_vector(L, lua_rawlen(L, 1));
    for (size_t i = 0; i < found->rows; i++) {
        lua_rawgeti(L, 1, (lua_Integer)i + 1);
        found->data[i] = lua_rawget(L, 2) == LUA_TNUMBER ? lua_tonumber(L, -1) : NAN;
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
        {"present_entries", present_entries}, {"look_up", look_up},
        {"side_by_side", side_by_side},       {0}};
    luaL_setfuncs(L, functions, 0);
}
