/* Turns the C core's statuses into Lua errors, without leaking its scratch. */
#include "bind/bind.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define CONTEXT_TYPE "ermine.context"
#define RAISER "ermine.raiser"

void em_lua_fail(lua_State *L, const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    lua_getfield(L, LUA_REGISTRYINDEX, RAISER);
    lua_pushstring(L, message);
    lua_call(L, 1, 0);
    abort(); /* the raiser never returns */
}

void em_lua_check(lua_State *L, const em_context *ctx, em_status status)
{
    if (status == EM_CALLBACK)
        lua_error(L);
    if (status != EM_OK)
        em_lua_fail(L, "%s", ctx->message);
}

static int allocate(lua_State *L)
{
    lua_newuserdatauv(L, (size_t)lua_tointeger(L, 1), 0);
    return 1;
}

/* Lua collects young objects whenever the heap has grown by a fifth. Beside large data that is so
 * seldom that temporaries wander through cold memory, and in a small heap so often that they live
 * to be old. So arrays are left out of its reckoning, and collected at a pace of their own. */
static void pace_collector(lua_State *L, size_t kilobytes)
{
    enum { LEAST = 384, MOST = 32 << 10, LIFETIME = 16 }; /* allocations that a temporary sees */
    const double kilobytes_per_second = 2e8; /* several times what filling arrays achieves */
    static size_t handed_out, earned, live;
    if (kilobytes > MOST || lua_gc(L, LUA_GCISRUNNING) != 1)
        return;
    handed_out += kilobytes;
    if (handed_out > LEAST && handed_out > earned &&
        (handed_out > LIFETIME * kilobytes || handed_out > MOST)) {
        double start = em_clock();
        lua_gc(L, LUA_GCSTEP, 0);
        size_t heap = (size_t)lua_gc(L, LUA_GCCOUNT);
        earned = (size_t)fmin((em_clock() - start) * kilobytes_per_second, (double)heap / 5);
        if (heap > 2 * live + MOST / 4) {
            lua_gc(L, LUA_GCCOLLECT);
            live = (size_t)lua_gc(L, LUA_GCCOUNT);
        }
        live = heap < live ? heap : live;
        handed_out = kilobytes;
    }
    lua_gc(L, LUA_GCSTEP, -(int)kilobytes);
}

void *em_lua_push_storage(lua_State *L, size_t bytes)
{
    enum { TINY = 4 << 10, SMALL = 1 << 20 };
    if (bytes > TINY)
        pace_collector(L, bytes >> 10);
    if (bytes < SMALL)
        return lua_newuserdatauv(L, bytes, 0);
    luaL_checkstack(L, 2, NULL);
    lua_pushcfunction(L, allocate);
    lua_pushinteger(L, (lua_Integer)bytes);
    if (lua_pcall(L, 1, 1, 0) != LUA_OK)
        em_lua_fail(L, "not enough memory for an array of %.3g GB", (double)bytes / 1e9);
    return lua_touserdata(L, -1);
}

static int close_context(lua_State *L)
{
    em_release(luaL_checkudata(L, 1, CONTEXT_TYPE), NULL);
    return 0;
}

em_context *em_lua_context(lua_State *L)
{
    em_context *ctx = lua_newuserdatauv(L, sizeof *ctx, 0);
    ctx->status = EM_OK;
    ctx->message[0] = '\0';
    ctx->scratch = NULL;
    luaL_setmetatable(L, CONTEXT_TYPE);
    lua_toclose(L, -1);
    return ctx;
}

/* raise_with(function(message)) */
static int raise_with(lua_State *L)
{
    lua_setfield(L, LUA_REGISTRYINDEX, RAISER);
    return 0;
}

void em_bind_errors(lua_State *L)
{
    /* A coroutine that dies does not close its variables, hence __gc too. */
    static const luaL_Reg closers[] = {{"__close", close_context}, {"__gc", close_context}, {0}};
    luaL_newmetatable(L, CONTEXT_TYPE);
    luaL_setfuncs(L, closers, 0);
    lua_pop(L, 1);

    lua_pushcfunction(L, lua_error);
    raise_with(L);
    lua_pushcfunction(L, raise_with);
    lua_setfield(L, -2, "raise_with");
}
