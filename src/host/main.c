#include "bind/bind.h"
#include "host/embedded.h"

#include <lualib.h>

int main(int argc, char **argv)
{
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    luaL_requiref(L, "ermine.core", luaopen_ermine_core, 0);
    em_preload_embedded(L);
    lua_newtable(L);
    for (int i = 0; i < argc; i++) {
        lua_pushstring(L, argv[i]);
        lua_rawseti(L, -2, i - 1);
    }
    lua_setglobal(L, "arg");
    int failed = luaL_dostring(L, "assert(xpcall(function() em = require 'ermine'; dofile(arg[0]) "
                                  "end, debug.traceback))");
    if (failed)
        (void)fprintf(stderr, "%s\n", lua_tostring(L, -1));
    lua_close(L);
    return failed;
}
