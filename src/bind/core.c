#include "bind/bind.h"

int luaopen_ermine_core(lua_State *L)
{
    lua_newtable(L);
#define EM_TOPIC(name) em_bind_##name(L);
#include "bind/topics.h"
    return 1;
}
