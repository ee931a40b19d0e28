/* Jobs, and ledgers of finished tasks. */
#include "bind/job.h"

#define LEDGER_TYPE "ermine.ledger"

void em_lua_define_type(lua_State *L, const char *name, const luaL_Reg *methods)
{
    luaL_newmetatable(L, name);
    luaL_setfuncs(L, methods, 0);
    lua_pushvalue(L, -1);
    lua_setfield(L, -2, "__index");
    lua_pop(L, 1);
}

em_job em_lua_job(lua_State *L, int index)
{
    em_job job = {.first = 1, .last = em_lua_integer_field(L, index, "count", 0)};
    lua_getfield(L, index, "finished");
    lua_getfield(L, index, "journal");
    job.finished = luaL_testudata(L, -2, LEDGER_TYPE);
    job.journal = em_lua_optional_journal(L, -1);
    lua_pop(L, 2);
    return job;
}

em_record em_lua_record(lua_State *L, int index)
{
    return (em_record){.task = luaL_checkinteger(L, index),
                       .failed = lua_toboolean(L, index + 2),
                       .value = em_lua_encode(L, index + 1)};
}

em_ledger *em_lua_push_ledger(lua_State *L)
{
    em_ledger *ledger = lua_newuserdatauv(L, sizeof *ledger, 0);
    *ledger = (em_ledger){0};
    luaL_setmetatable(L, LEDGER_TYPE);
    return ledger;
}

static em_ledger *check_ledger(lua_State *L)
{
    return luaL_checkudata(L, 1, LEDGER_TYPE);
}

/* ledger() -> an empty one */
static int new_ledger(lua_State *L)
{
    em_lua_push_ledger(L);
    return 1;
}

/* ledger:at(position) -> task, seconds, whether it failed; positions go by increasing task */
static int at(lua_State *L)
{
    const em_ledger *ledger = check_ledger(L);
    size_t position = (size_t)luaL_checkinteger(L, 2) - 1;
    if (position >= ledger->count)
        return 0;
    em_record record = em_ledger_at(ledger, position);
    lua_pushinteger(L, record.task);
    lua_pushnumber(L, record.seconds);
    lua_pushboolean(L, record.failed);
    return 3;
}

/* ledger:value(position) -> what that task returned or raised */
static int value(lua_State *L)
{
    const em_ledger *ledger = check_ledger(L);
    size_t position = (size_t)luaL_checkinteger(L, 2) - 1;
    luaL_argcheck(L, position < ledger->count, 2, "out of range");
    em_lua_decode(L, em_ledger_at(ledger, position).value);
    return 1;
}

/* ledger:find(task) -> true and its value, or nothing */
static int find(lua_State *L)
{
    em_record record = em_ledger_find(check_ledger(L), luaL_checkinteger(L, 2));
    if (!record.value.data)
        return 0;
    lua_pushboolean(L, true);
    em_lua_decode(L, record.value);
    return 2;
}

/* ledger:append(task, value [, failed]); it counts once the ranks have shared the ledger */
static int append(lua_State *L)
{
    if (!em_record_append(&check_ledger(L)->records, em_lua_record(L, 2)))
        em_lua_fail(L, "not enough memory for the results of tasks");
    return 0;
}

static int length(lua_State *L)
{
    lua_pushinteger(L, (lua_Integer)check_ledger(L)->count);
    return 1;
}

static int free_ledger(lua_State *L)
{
    em_ledger_free(check_ledger(L));
    return 0;
}

void em_bind_job(lua_State *L)
{
    static const luaL_Reg methods[] = {
        {"at", at},        {"value", value},         {"find", find},        {"append", append},
        {"__len", length}, {"__close", free_ledger}, {"__gc", free_ledger}, {0}};
    em_lua_define_type(L, LEDGER_TYPE, methods);
    lua_pushcfunction(L, new_ledger);
    lua_setfield(L, -2, "ledger");
}
