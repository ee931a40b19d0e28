/* Reads and writes the fields of option and result tables. */
#include "bind/bind.h"

double em_lua_number_field(lua_State *L, int table, const char *key, double absent)
{
    lua_getfield(L, table, key);
    double value = luaL_optnumber(L, -1, absent);
    lua_pop(L, 1);
    return value;
}

lua_Integer em_lua_integer_field(lua_State *L, int table, const char *key, lua_Integer absent)
{
    lua_getfield(L, table, key);
    lua_Integer value = luaL_optinteger(L, -1, absent);
    lua_pop(L, 1);
    return value;
}

bool em_lua_boolean_field(lua_State *L, int table, const char *key)
{
    lua_getfield(L, table, key);
    bool value = lua_toboolean(L, -1);
    lua_pop(L, 1);
    return value;
}

em_array *em_lua_array_field(lua_State *L, int table, const char *key)
{
    em_array *value = lua_getfield(L, table, key) == LUA_TNIL ? NULL : em_lua_check_array(L, -1);
    lua_pop(L, 1);
    return value;
}

int em_lua_choice_field(lua_State *L, int table, const char *key, const char *const names[])
{
    lua_getfield(L, table, key);
    int choice = luaL_checkoption(L, -1, names[0], names);
    lua_pop(L, 1);
    return choice;
}

void em_lua_set_number(lua_State *L, const char *key, double value)
{
    lua_pushnumber(L, value);
    lua_setfield(L, -2, key);
}

void em_lua_set_integer(lua_State *L, const char *key, lua_Integer value)
{
    lua_pushinteger(L, value);
    lua_setfield(L, -2, key);
}

void em_lua_set_boolean(lua_State *L, const char *key, bool value)
{
    lua_pushboolean(L, value);
    lua_setfield(L, -2, key);
}

void em_lua_set_string(lua_State *L, const char *key, const char *value)
{
    lua_pushstring(L, value);
    lua_setfield(L, -2, key);
}

double *em_lua_set_vector(lua_State *L, const char *key, size_t size, const double *values)
{
    double *data = em_lua_push_vector(L, size)->data;
    for (size_t i = 0; i < size; i++)
        data[i] = values ? values[i] : 0;
    lua_setfield(L, -2, key);
    return data;
}
