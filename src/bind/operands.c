#include "bind/operands.h"

static bool is_plain_table(lua_State *L, int index)
{
    if (!lua_istable(L, index))
        return false;
    if (!lua_getmetatable(L, index))
        return true;
    lua_pop(L, 1);
    return false;
}

em_array *em_lua_operand(lua_State *L, int index)
{
    em_array *array = em_lua_test_array(L, index);
    if (array || !is_plain_table(L, index))
        return array;
    array = em_lua_convert_table(L, index);
    if (array)
        lua_replace(L, index);
    else
        lua_pop(L, 1);
    return array;
}

/* Pushes the hook of the value, or of an entry at most `depth` tables down, if there is one. */
static bool push_hook(lua_State *L, int index, int depth)
{
    if (luaL_getmetafield(L, index, "__array_operation") != LUA_TNIL)
        return true;
    lua_Integer count = depth > 0 && is_plain_table(L, index) ? luaL_len(L, index) : 0;
    for (lua_Integer i = 1; i <= count; i++) {
        lua_rawgeti(L, index, i);
        bool found = push_hook(L, lua_gettop(L), depth - 1);
        lua_remove(L, found ? -2 : -1);
        if (found)
            return true;
    }
    return false;
}

int em_lua_delegate(lua_State *L, const char *name, int index)
{
    int count = lua_gettop(L);
    for (int i = 1; i <= count; i++) {
        if (push_hook(L, i, 2)) {
            lua_pushstring(L, name);
            lua_rotate(L, 1, 2);
            lua_call(L, count + 1, 1);
            return 1;
        }
    }
    if (is_plain_table(L, index) && !em_lua_convert_table(L, index))
        em_lua_fail(L, "operand %d is not an array: %s", index, lua_tostring(L, -1));
    em_lua_fail(L, "operand %d must be %s; got %s", index,
                lua_type(L, index) == LUA_TNUMBER ? "an array" : "numeric",
                em_lua_describe(L, index));
}

em_array *em_lua_self(lua_State *L, int most)
{
    em_array *array = em_lua_test_array(L, 1);
    if (!array)
        em_lua_fail(L, "call this method on an array, with a colon");
    if (lua_gettop(L) > most + 1)
        em_lua_fail(L, "takes %d argument(s); got %d", most, lua_gettop(L) - 1);
    return array;
}

size_t em_lua_position(lua_State *L, int index, size_t count, const char *what)
{
    lua_Integer position = lua_type(L, index) == LUA_TNUMBER ? lua_tointeger(L, index) : 0;
    if (position < 1 || (size_t)position > count)
        em_lua_fail(L, "%s must be a whole number in 1..%zu; got %s", what, count,
                    em_lua_describe(L, index));
    return (size_t)position - 1;
}

const char *em_lua_describe_shape(lua_State *L, const em_array *array)
{
    return lua_pushfstring(L, array->is_matrix ? "a %I by %I matrix" : "a vector of %I",
                           (lua_Integer)array->rows, (lua_Integer)array->cols);
}

const char *em_lua_describe(lua_State *L, int index)
{
    const em_array *array = em_lua_test_array(L, index);
    if (array)
        return em_lua_describe_shape(L, array);
    if (lua_isnoneornil(L, index))
        return "nil";
    if (lua_type(L, index) == LUA_TNUMBER)
        return luaL_tolstring(L, index, NULL);
    return lua_pushfstring(L, "a %s", luaL_typename(L, index));
}
