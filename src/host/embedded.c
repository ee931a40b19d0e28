#include "host/embedded.h"

#include <lauxlib.h>
#include <stdint.h>
#include <string.h>

#define EM_FILE(number, path, file)                                                                \
    __asm__(".pushsection .rodata\nem_file_" #number ":\n.incbin \"" file "\"\nem_end_" #number    \
            ":\n.popsection");                                                                     \
    __attribute__((visibility("hidden"))) extern const char em_file_##number[], em_end_##number[];
#include "embedded_files.h"
#undef EM_FILE

static const struct {
    const char *path, *start, *end;
} FILES[] = {
#define EM_FILE(number, path, file) {path, em_file_##number, em_end_##number},
#include "embedded_files.h"
};

static size_t size_of(size_t file)
{
    return (uintptr_t)FILES[file].end - (uintptr_t)FILES[file].start;
}

static int load_module(lua_State *L)
{
    lua_Integer file = lua_tointeger(L, lua_upvalueindex(1));
    if (luaL_loadbuffer(L, FILES[file].start, size_of((size_t)file), FILES[file].path) != LUA_OK)
        return lua_error(L);
    lua_call(L, 0, 1);
    return 1;
}

void em_preload_modules(lua_State *L)
{
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    int preload = lua_gettop(L);
    for (size_t file = 0; file < sizeof FILES / sizeof *FILES; file++) {
        if (strncmp(FILES[file].path, "lua/", strlen("lua/")) != 0)
            continue;
        const char *stem = luaL_gsub(L, FILES[file].path + strlen("lua/"), "/init.luac", "");
        luaL_gsub(L, luaL_gsub(L, stem, ".luac", ""), "/", ".");
        lua_pushinteger(L, (lua_Integer)file);
        lua_pushcclosure(L, load_module, 1);
        lua_settable(L, preload);
        lua_settop(L, preload);
    }
    lua_pop(L, 1);
}

/* read(path) -> its text, or nil */
static int embedded(lua_State *L)
{
    const char *path = luaL_checkstring(L, 1);
    lua_pushnil(L);
    for (size_t file = 0; file < sizeof FILES / sizeof *FILES; file++)
        if (strcmp(FILES[file].path, path) == 0)
            lua_pushlstring(L, FILES[file].start, size_of(file));
    return 1;
}

int luaopen_ermine_embedded(lua_State *L)
{
    lua_newtable(L);
    lua_pushcfunction(L, embedded);
    lua_setfield(L, -2, "read");
    lua_newtable(L);
    for (size_t file = 0; file < sizeof FILES / sizeof *FILES; file++) {
        lua_pushstring(L, FILES[file].path);
        lua_rawseti(L, -2, (lua_Integer)file + 1);
    }
    lua_setfield(L, -2, "paths");
    return 1;
}
