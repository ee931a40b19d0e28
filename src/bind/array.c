/* The array userdata: storage, indexing, and conversion from and to tables. */
#include "base/vector.h"
#include "bind/bind.h"

#include <math.h>
#include <string.h>

enum { ALIGNMENT = 64 };
static const double MAX_ENTRIES = 0x1p31;

/* The entries sit inside the userdata, so that Lua's collector counts them. */
em_array *em_lua_push_matrix(lua_State *L, size_t rows, size_t cols)
{
    if (fmax((double)rows, 1) * fmax((double)cols, 1) >= MAX_ENTRIES)
        em_lua_fail(L, "an array of %zu by %zu is over the limit of 2^31 entries", rows, cols);
    em_array *array =
        lua_newuserdatauv(L, sizeof *array + ALIGNMENT + rows * cols * sizeof(double), 0);
    char *start = (char *)(array + 1);
    *array =
        (em_array){(double *)(start + (-(uintptr_t)start & (ALIGNMENT - 1))), rows, cols, true};
    luaL_setmetatable(L, EM_ARRAY_TYPE);
    return array;
}

em_array *em_lua_push_vector(lua_State *L, size_t size)
{
    em_array *array = em_lua_push_matrix(L, size, 1);
    array->is_matrix = false;
    return array;
}

em_array *em_lua_check_array(lua_State *L, int index)
{
    return luaL_checkudata(L, index, EM_ARRAY_TYPE);
}

static size_t check_position(lua_State *L, const em_array *array)
{
    int whole = 0;
    lua_Integer position = lua_tointegerx(L, 2, &whole);
    if (!whole || position < 1 || (size_t)position > array->rows)
        em_lua_fail(L, "index %s is outside 1..%zu", luaL_tolstring(L, 2, NULL), array->rows);
    return (size_t)position - 1;
}

/* Upvalue 1 is the table of methods. A matrix's row is a view that keeps its owner alive. */
static int index_array(lua_State *L)
{
    const em_array *array = em_lua_check_array(L, 1);
    if (lua_type(L, 2) != LUA_TNUMBER) {
        const char *key = luaL_optstring(L, 2, "");
        if (strcmp(key, "rows") == 0)
            lua_pushinteger(L, (lua_Integer)array->rows);
        else if (strcmp(key, "cols") == 0)
            lua_pushinteger(L, (lua_Integer)array->cols);
        else
            lua_gettable(L, lua_upvalueindex(1));
    } else if (lua_tonumber(L, 2) == (double)array->rows + 1) {
        lua_pushnil(L); /* ends ipairs */
    } else if (array->is_matrix) {
        double *data = array->data + check_position(L, array) * array->cols;
        em_array *row = lua_newuserdatauv(L, sizeof *row, 1);
        *row = (em_array){data, array->cols, 1, false};
        luaL_setmetatable(L, EM_ARRAY_TYPE);
        lua_pushvalue(L, 1);
        lua_setiuservalue(L, -2, 1);
    } else {
        lua_pushnumber(L, array->data[check_position(L, array)]);
    }
    return 1;
}

static int assign_entry(lua_State *L)
{
    em_array *array = em_lua_check_array(L, 1);
    size_t position = check_position(L, array);
    if (array->is_matrix || lua_type(L, 3) != LUA_TNUMBER)
        em_lua_fail(L, "assign a number to v[i] or A[i][j]");
    array->data[position] = lua_tonumber(L, 3);
    return 0;
}

static int length(lua_State *L)
{
    lua_pushinteger(L, (lua_Integer)em_lua_check_array(L, 1)->rows);
    return 1;
}

/* The length of the table or vector on top of the stack, or -1 for anything else. */
static lua_Integer list_length(lua_State *L)
{
    const em_array *array = luaL_testudata(L, -1, EM_ARRAY_TYPE);
    if (array)
        return array->is_matrix ? -1 : (lua_Integer)array->rows;
    return lua_istable(L, -1) ? (lua_Integer)lua_rawlen(L, -1) : -1;
}

/* Copies the list on top of the stack. Returns 0, or the position of an entry that is no number,
 * which is then left on the stack. */
static lua_Integer copy_list(lua_State *L, lua_Integer count, double *to)
{
    for (lua_Integer i = 1; i <= count; i++) {
        if (lua_geti(L, -1, i) != LUA_TNUMBER)
            return i;
        to[i - 1] = lua_tonumber(L, -1);
        lua_pop(L, 1);
    }
    return 0;
}

#define REFUSE(L, ...) (lua_pushfstring(L, __VA_ARGS__), lua_pushnil(L), lua_insert(L, -2), 2)

/* to_array(table) -> array, or nil and the reason */
static int to_array(lua_State *L)
{
    luaL_checktype(L, 1, LUA_TTABLE);
    lua_Integer rows = (lua_Integer)lua_rawlen(L, 1);
    lua_rawgeti(L, 1, 1);
    lua_Integer cols = list_length(L);
    if (cols < 0) {
        double *data = em_lua_push_vector(L, (size_t)rows)->data;
        lua_pushvalue(L, 1);
        lua_Integer bad = copy_list(L, rows, data);
        if (bad)
            return REFUSE(L, "entry %I is a %s, not a number", bad, luaL_typename(L, -1));
        lua_pop(L, 1);
        return 1;
    }
    double *data = em_lua_push_matrix(L, (size_t)rows, (size_t)cols)->data;
    for (lua_Integer i = 1; i <= rows; i++) {
        lua_rawgeti(L, 1, i);
        lua_Integer count = list_length(L);
        if (count < 0)
            return REFUSE(L, "row %I is a %s, not a list of numbers", i, luaL_typename(L, -1));
        if (count != cols)
            return REFUSE(L, "the rows are ragged: row %I has %I entries and row 1 has %I", i,
                          count, cols);
        lua_Integer bad = copy_list(L, cols, data + (i - 1) * cols);
        if (bad)
            return REFUSE(L, "entry [%I][%I] is a %s, not a number", i, bad, luaL_typename(L, -1));
        lua_pop(L, 1);
    }
    return 1;
}

/* array_kind(value) -> "vector", "matrix" or nil */
static int array_kind(lua_State *L)
{
    const em_array *array = luaL_testudata(L, 1, EM_ARRAY_TYPE);
    lua_pushstring(L, !array ? NULL : array->is_matrix ? "matrix" : "vector");
    return 1;
}

/* first_nonfinite(array, allow_infinite) -> row, column, value; or nothing */
static int first_nonfinite(lua_State *L)
{
    const em_array *array = em_lua_check_array(L, 1);
    size_t size = em_array_size(array);
    size_t i = em_first_nonfinite(size, array->data, lua_toboolean(L, 2));
    if (i == size)
        return 0;
    lua_pushinteger(L, (lua_Integer)(i / array->cols) + 1);
    lua_pushinteger(L, (lua_Integer)(i % array->cols) + 1);
    lua_pushnumber(L, array->data[i]);
    return 3;
}

void em_bind_array(lua_State *L)
{
    static const luaL_Reg metamethods[] = {
        {"__index", index_array}, {"__newindex", assign_entry}, {"__len", length}, {0}};
    luaL_newmetatable(L, EM_ARRAY_TYPE);
    lua_pushvalue(L, -1); /* the metatable is its own table of methods */
    luaL_setfuncs(L, metamethods, 1);
    lua_setfield(L, -2, "Array");

    static const luaL_Reg functions[] = {{"to_array", to_array},
                                         {"array_kind", array_kind},
                                         {"first_nonfinite", first_nonfinite},
                                         {0}};
    luaL_setfuncs(L, functions, 0);
}
