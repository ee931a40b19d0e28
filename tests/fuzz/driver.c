/* libFuzzer's entry. FUZZ_TARGET names a Lua file that returns a function of the input's bytes;
 * an error from that function is a finding. */
#include "bind/bind.h"
#include "host/embedded.h"

#include <lualib.h>
#include <stdlib.h>

static void require_ok(lua_State *L, int status)
{
    if (status == LUA_OK)
        return;
    (void)fprintf(stderr, "%s\n", lua_tostring(L, -1));
    abort();
}

static lua_State *load_target(void)
{
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    em_preload_modules(L);
    luaL_requiref(L, "ermine.embedded", luaopen_ermine_embedded, 0);
    luaL_requiref(L, "ermine.core", luaopen_ermine_core, 0);
    require_ok(L, luaL_dostring(L, "package.path = 'tests/?.lua'"));
    require_ok(L, luaL_dofile(L, getenv("FUZZ_TARGET")));
    return L;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static lua_State *L;
    L = L ? L : load_target();
    lua_pushvalue(L, -1);
    lua_pushlstring(L, (const char *)data, size);
    require_ok(L, lua_pcall(L, 1, 0, 0));
    return 0;
}
