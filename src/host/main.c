/* Sets up Lua and hands the command line to ermine.cli. */
#include "bind/bind.h"
#include "host/embedded.h"
#include "host/line.h"
#include "host/recycling.h"
#include "host/signals.h"

#include <locale.h>
#include <lualib.h>
#include <malloc.h>
#include <sched.h>
#include <stdlib.h>

static cpu_set_t allowed_cores;

/* As it loads, OpenBLAS starts a spinning thread for each core it sees. We use none of them, so
 * it is shown one core. This runs before any library's constructor; main undoes it. */
static void hide_cores(void)
{
    int core = sched_getcpu();
    if (core < 0 || sched_getaffinity(0, sizeof allowed_cores, &allowed_cores) != 0)
        return;
    cpu_set_t one = {0};
    CPU_SET(core, &one);
    sched_setaffinity(0, sizeof one, &one);
}
__attribute__((section(".preinit_array"), used)) static void (*const PREINIT)(void) = hide_cores;

/* Most arrays are temporaries. Collecting them young, and keeping their pages, lets the next one
 * reuse memory that is still in the cache. The library leaves these settings to its host. */
static void favour_temporaries(lua_State *L)
{
    lua_gc(L, LUA_GCGEN, 0, 0);
    em_recycle_small_blocks(L);
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 128 << 20);
}

static int open_host(lua_State *L)
{
    lua_newtable(L);
    em_catch_signals(L);
    em_add_line_editor(L);
    return 1;
}

/* start(argv) -> the exit status */
static int start(lua_State *L)
{
    char **argv = lua_touserdata(L, 1);
    luaL_openlibs(L);
    favour_temporaries(L);
    em_preload_modules(L);
    luaL_requiref(L, "ermine.embedded", luaopen_ermine_embedded, 0);
    luaL_requiref(L, "ermine.core", luaopen_ermine_core, 0);
    luaL_requiref(L, "ermine.host", open_host, 0);
    lua_getglobal(L, "require");
    lua_pushliteral(L, "ermine.cli");
    lua_call(L, 1, 1);
    lua_newtable(L);
    for (int i = 0; argv[i]; i++) {
        lua_pushstring(L, argv[i]);
        lua_rawseti(L, -2, i);
    }
    lua_call(L, 1, 1);
    return 1;
}

int main(int argc, char **argv)
{
    (void)argc;
    if (CPU_COUNT(&allowed_cores) > 0)
        sched_setaffinity(0, sizeof allowed_cores, &allowed_cores);
    (void)setlocale(LC_CTYPE, ""); /* numbers keep their decimal point */
    lua_State *L = luaL_newstate();
    if (!L)
        return EXIT_FAILURE;
    lua_pushcfunction(L, start);
    lua_pushlightuserdata(L, argv);
    int status = lua_pcall(L, 1, 1, 0) == LUA_OK ? (int)lua_tointeger(L, -1) : EXIT_FAILURE;
    if (lua_type(L, -1) == LUA_TSTRING)
        (void)fprintf(stderr, "ermine: %s\n", lua_tostring(L, -1));
    if (em_stop_signal)
        return 128 + em_stop_signal;
    (void)signal(SIGINT, SIG_DFL); /* the handlers use the state */
    (void)signal(SIGTERM, SIG_DFL);
    lua_close(L);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        (void)fputs("ermine: cannot write to standard output\n", stderr);
        return EXIT_FAILURE;
    }
    return status;
}
