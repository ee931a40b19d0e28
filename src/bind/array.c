/* The array userdata: storage, indexing, and conversion from and to tables. */
#include "base/vector.h"
#include "bind/operands.h"

#include <string.h>

enum { ALIGNMENT = 64 };
static const size_t MAX_ENTRIES = INT32_MAX; /* what BLAS can index */

/* Its address marks a userdata as an array, and keys the metatable in the registry. Both are
 * several times cheaper than a look-up by name. */
static const char MARK;

typedef struct {
    em_array array;
    const char *mark;
} header;

static header *push_header(lua_State *L, size_t extra_bytes, int user_values)
{
    header *head = user_values ? lua_newuserdatauv(L, sizeof *head + extra_bytes, user_values)
                               : em_lua_push_storage(L, sizeof *head + extra_bytes);
    head->mark = &MARK;
    lua_rawgetp(L, LUA_REGISTRYINDEX, &MARK);
    lua_setmetatable(L, -2);
    return head;
}

static void *align_up(void *start, size_t alignment)
{
    return (char *)start + (-(uintptr_t)start & (alignment - 1));
}

/* The entries sit inside the userdata, so that Lua's collector counts them. */
em_array *em_lua_push_matrix(lua_State *L, size_t rows, size_t cols)
{
    if (rows > MAX_ENTRIES || cols > MAX_ENTRIES || rows * cols > MAX_ENTRIES)
        em_lua_fail(L, "an array of %zu by %zu is over the limit of 2^31 - 1 entries", rows, cols);
    size_t bytes = rows * cols * sizeof(double);
    header *head = push_header(L, ALIGNMENT + bytes, 0);
    head->array = (em_array){align_up(head + 1, ALIGNMENT), rows, cols, true};
    em_prefer_huge_pages(head, bytes);
    return &head->array;
}

em_array *em_lua_push_vector(lua_State *L, size_t size)
{
    em_array *array = em_lua_push_matrix(L, size, 1);
    array->is_matrix = false;
    return array;
}

em_array *em_lua_push_like(lua_State *L, const em_array *model)
{
    em_array *array = em_lua_push_matrix(L, model->rows, model->cols);
    array->is_matrix = model->is_matrix;
    return array;
}

em_array *em_lua_test_array(lua_State *L, int index)
{
    header *head = lua_touserdata(L, index);
    return head && lua_rawlen(L, index) >= sizeof *head && head->mark == &MARK ? &head->array
                                                                               : NULL;
}

em_array *em_lua_check_array(lua_State *L, int index)
{
    em_array *array = em_lua_test_array(L, index);
    luaL_argexpected(L, array, index, "array");
    return array;
}

/* Upvalue 1 is the table of methods. */
static int index_by_name(lua_State *L, const em_array *array)
{
    lua_pushvalue(L, 2);
    if (lua_rawget(L, lua_upvalueindex(1)) != LUA_TNIL)
        return 1;
    const char *key = lua_tostring(L, 2);
    if (strcmp(key, "rows") == 0)
        lua_pushinteger(L, (lua_Integer)array->rows);
    else if (strcmp(key, "cols") == 0)
        lua_pushinteger(L, (lua_Integer)array->cols);
    return 1;
}

/* A matrix's row is a view that keeps its owner alive. */
static int index_array(lua_State *L)
{
    const em_array *array = em_lua_check_array(L, 1);
    if (lua_type(L, 2) == LUA_TSTRING)
        return index_by_name(L, array);
    size_t i = (size_t)lua_tointeger(L, 2) - 1;
    if (i == array->rows)
        return 0; /* ends ipairs */
    if (i > array->rows) {
        if (luaL_getmetafield(L, 2, "__array_operation") != LUA_TNIL) {
            lua_pop(L, 1);
            return em_lua_delegate(L, "index", 2);
        }
        i = em_lua_position(L, 2, array->rows, "an index");
    }
    if (array->is_matrix) {
        push_header(L, 0, 1)->array =
            (em_array){array->data + i * array->cols, array->cols, 1, false};
        lua_pushvalue(L, 1);
        lua_setiuservalue(L, -2, 1);
    } else {
        lua_pushnumber(L, array->data[i]);
    }
    return 1;
}

static int assign(lua_State *L)
{
    em_array *array = em_lua_check_array(L, 1);
    size_t i = em_lua_position(L, 2, array->rows, "an index");
    if (!array->is_matrix) {
        if (lua_type(L, 3) != LUA_TNUMBER)
            em_lua_fail(L, "an entry must be a number; got %s", em_lua_describe(L, 3));
        array->data[i] = lua_tonumber(L, 3);
        return 0;
    }
    const em_array *row = em_lua_operand(L, 3);
    if (!row || row->is_matrix || row->rows != array->cols)
        em_lua_fail(L, "a row must be a vector of %zu; got %s", array->cols, em_lua_describe(L, 3));
    memmove(array->data + i * array->cols, row->data, array->cols * sizeof(double));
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
    const em_array *array = em_lua_test_array(L, -1);
    if (array)
        return array->is_matrix ? -1 : (lua_Integer)array->rows;
    if (!lua_istable(L, -1))
        return -1;
    lua_Integer count = (lua_Integer)lua_rawlen(L, -1);
    if (count > 0)
        return count;
    lua_pushnil(L);
    if (!lua_next(L, -2))
        return 0;
    lua_pop(L, 2); /* it has named keys only */
    return -1;
}

/* Copies the list on top of the stack. Returns 0, or the position of an entry that is no number,
 * which is then left on the stack. */
static lua_Integer copy_list(lua_State *L, lua_Integer count, double *to)
{
    const em_array *array = em_lua_test_array(L, -1);
    if (array) {
        memcpy(to, array->data, (size_t)count * sizeof *to);
        return 0;
    }
    for (lua_Integer i = 1; i <= count; i++) {
        if (lua_rawgeti(L, -1, i) != LUA_TNUMBER)
            return i;
        to[i - 1] = lua_tonumber(L, -1);
        lua_pop(L, 1);
    }
    return 0;
}

#define REFUSE(L, ...) (lua_pushfstring(L, __VA_ARGS__), false)

/* Leaves the array, or on failure the reason, on top of the stack, above some clutter. */
static bool convert_table(lua_State *L, int table)
{
    lua_pushvalue(L, table);
    lua_Integer rows = list_length(L);
    if (rows < 0)
        return REFUSE(L, "got a table with named keys");
    lua_rawgeti(L, table, 1);
    lua_Integer cols = list_length(L);
    if (cols < 0) {
        double *data = em_lua_push_vector(L, (size_t)rows)->data;
        lua_pushvalue(L, table);
        lua_Integer bad = copy_list(L, rows, data);
        if (bad)
            return REFUSE(L, "entry %I is a %s, not a number", bad, luaL_typename(L, -1));
        lua_pop(L, 1);
        return true;
    }
    double *data = em_lua_push_matrix(L, (size_t)rows, (size_t)cols)->data;
    for (lua_Integer i = 1; i <= rows; i++) {
        lua_rawgeti(L, table, i);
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
    return true;
}

em_array *em_lua_convert_table(lua_State *L, int index)
{
    int result = lua_gettop(L) + 1;
    bool converted = convert_table(L, lua_absindex(L, index));
    lua_copy(L, -1, result);
    lua_settop(L, result);
    return converted ? em_lua_test_array(L, result) : NULL;
}

/* to_array(table) -> array, or nil and the reason */
static int to_array(lua_State *L)
{
    luaL_checktype(L, 1, LUA_TTABLE);
    if (em_lua_convert_table(L, 1))
        return 1;
    lua_pushnil(L);
    lua_insert(L, -2);
    return 2;
}

static void push_list(lua_State *L, size_t count, const double *from)
{
    lua_createtable(L, (int)count, 0);
    for (size_t i = 0; i < count; i++) {
        lua_pushnumber(L, from[i]);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
}

static int to_table(lua_State *L)
{
    const em_array *array = em_lua_self(L, 0);
    if (!array->is_matrix) {
        push_list(L, array->rows, array->data);
        return 1;
    }
    lua_createtable(L, (int)array->rows, 0);
    for (size_t i = 0; i < array->rows; i++) {
        push_list(L, array->cols, array->data + i * array->cols);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

/* array_kind(value) -> "vector", "matrix" or nil */
static int array_kind(lua_State *L)
{
    const em_array *array = em_lua_test_array(L, 1);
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
        {"__index", index_array}, {"__newindex", assign}, {"__len", length}, {0}};
    luaL_newmetatable(L, EM_ARRAY_TYPE);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &MARK);
    lua_pushvalue(L, -1); /* the metatable is its own table of methods */
    luaL_setfuncs(L, metamethods, 1);
    lua_setfield(L, -2, "Array");

    static const luaL_Reg functions[] = {{"to_array", to_array},
                                         {"to_table", to_table},
                                         {"array_kind", array_kind},
                                         {"first_nonfinite", first_nonfinite},
                                         {0}};
    luaL_setfuncs(L, functions, 0);
}
