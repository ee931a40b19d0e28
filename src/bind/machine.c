/* The clock, the vector level and the BLAS in use. */
#include "base/cpu.h"
#include "bind/bind.h"

#include <cblas.h>
#include <sys/resource.h>

static const char *const LEVELS[] = {"baseline", "avx2", "avx512", NULL};

static int clock_seconds(lua_State *L)
{
    lua_pushnumber(L, em_clock());
    return 1;
}

static double seconds_used(int who)
{
    struct rusage used;
    getrusage(who, &used);
    return (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
           1e-6 * (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec);
}

/* cpu_seconds() -> the processor time of this process and of its finished children */
static int cpu_seconds(lua_State *L)
{
    lua_pushnumber(L, seconds_used(RUSAGE_SELF) + seconds_used(RUSAGE_CHILDREN));
    return 1;
}

/* cpu_levels() -> the names of the levels this processor can run, slowest first */
static int cpu_levels(lua_State *L)
{
    lua_newtable(L);
    for (int level = 0; level <= (int)em_cpu_best(); level++) {
        lua_pushstring(L, LEVELS[level]);
        lua_rawseti(L, -2, level + 1);
    }
    return 1;
}

/* cpu_level([name]) -> the level in use, after switching to `name` */
static int cpu_level(lua_State *L)
{
    em_cpu_level level = luaL_checkoption(L, 1, LEVELS[em_cpu], LEVELS);
    if (level > em_cpu_best())
        em_lua_fail(L, "this processor cannot run %s", LEVELS[level]);
    em_cpu = level;
    lua_pushstring(L, LEVELS[level]);
    return 1;
}

static int blas_kernel(lua_State *L)
{
    lua_pushstring(L, openblas_get_corename());
    return 1;
}

void em_bind_machine(lua_State *L)
{
    em_cpu = em_cpu_best();
    /* BLAS results change with the thread count; cores are used by forked workers instead. */
    openblas_set_num_threads(1);
    static const luaL_Reg functions[] = {{"clock", clock_seconds},     {"cpu_seconds", cpu_seconds},
                                         {"cpu_levels", cpu_levels},   {"cpu_level", cpu_level},
                                         {"blas_kernel", blas_kernel}, {0}};
    luaL_setfuncs(L, functions, 0);
}
