/* The gnuplot pipe, and the size of the terminal it may draw in. */
#include "bind/bind.h"
#include "io/gnuplot.h"

#include <sys/ioctl.h>
#include <unistd.h>

/* gnuplot(script, persist) -> what it wrote */
static int gnuplot(lua_State *L)
{
    em_bytes script = {0}, output = {0};
    script.data = luaL_checklstring(L, 1, &script.size);
    bool persist = lua_toboolean(L, 2);
    em_context *ctx = em_lua_context(L);
    em_lua_check(L, ctx, em_gnuplot(ctx, script, persist, &output));
    lua_pushlstring(L, output.data, output.size);
    return 1;
}

/* screen_size() -> columns, rows; or nothing if standard output is no terminal */
static int screen_size(lua_State *L)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0)
        return 0;
    lua_pushinteger(L, size.ws_col);
    lua_pushinteger(L, size.ws_row);
    return 2;
}

void em_bind_plot(lua_State *L)
{
    static const luaL_Reg functions[] = {{"gnuplot", gnuplot}, {"screen_size", screen_size}, {0}};
    luaL_setfuncs(L, functions, 0);
}
