/* Forked workers, and what the runner asks of the process. */
#include "run/workers.h"
#include "bind/job.h"
#include "run/cores.h"

#include <unistd.h>

#define WORKERS_TYPE "ermine.workers"

static em_workers **check_workers(lua_State *L)
{
    return luaL_checkudata(L, 1, WORKERS_TYPE);
}

/* workers:close() -> the mean seconds of a task, the first time */
static int close_workers(lua_State *L)
{
    em_workers **workers = check_workers(L);
    lua_pushnumber(L, *workers ? em_workers_close(*workers) : 0);
    *workers = NULL;
    return 1;
}

/* fork_workers(count, job, first) -> workers, whether this process is one of them */
static int fork_workers(lua_State *L)
{
    int count = (int)luaL_checkinteger(L, 1);
    em_job job = em_lua_job(L, 2);
    job.first = luaL_checkinteger(L, 3);
    em_workers **workers = lua_newuserdatauv(L, sizeof(em_workers *), 0);
    *workers = NULL;
    luaL_setmetatable(L, WORKERS_TYPE);
    em_context ctx = {0};
    if (em_workers_fork(&ctx, count, job, workers) != EM_OK) {
        lua_replace(L, 1);
        close_workers(L);
        em_lua_check(L, &ctx, ctx.status);
    }
    lua_pushboolean(L, em_workers_is_worker(*workers));
    return 2;
}

/* workers:claim() -> a task's number; ends the process when none is left */
static int claim(lua_State *L)
{
    lua_pushinteger(L, em_workers_claim(*check_workers(L)));
    return 1;
}

/* workers:submit(task, value [, failed]); task 0 is a note */
static int submit(lua_State *L)
{
    em_workers_submit(*check_workers(L), em_lua_record(L, 2));
    return 0;
}

/* workers:receive() -> true, the next result, whether it failed; or nothing after a short wait */
static int receive(lua_State *L)
{
    em_context ctx = {0};
    em_record result;
    em_lua_check(L, &ctx, em_workers_receive(&ctx, *check_workers(L), &result));
    if (!result.value.data)
        return 0;
    lua_pushboolean(L, true);
    em_lua_decode(L, result.value);
    lua_pushboolean(L, result.failed);
    return 3;
}

static int usable_cores(lua_State *L)
{
    lua_pushinteger(L, em_usable_cores());
    return 1;
}

/* is_terminal(file) -> boolean */
static int is_terminal(lua_State *L)
{
    const luaL_Stream *stream = luaL_checkudata(L, 1, LUA_FILEHANDLE);
    lua_pushboolean(L, stream->closef && isatty(fileno(stream->f)));
    return 1;
}

void em_bind_workers(lua_State *L)
{
    static const luaL_Reg methods[] = {{"claim", claim},
                                       {"submit", submit},
                                       {"receive", receive},
                                       {"close", close_workers},
                                       {"__close", close_workers},
                                       {"__gc", close_workers},
                                       {0}};
    em_lua_define_type(L, WORKERS_TYPE, methods);
    static const luaL_Reg functions[] = {{"fork_workers", fork_workers},
                                         {"usable_cores", usable_cores},
                                         {"is_terminal", is_terminal},
                                         {0}};
    luaL_setfuncs(L, functions, 0);
}
