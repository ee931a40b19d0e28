/* Stops Lua and C code on SIGINT and SIGTERM. */
#ifndef EM_SIGNALS_H
#define EM_SIGNALS_H

#include <lua.h>

/* Installs the handlers, and adds take_signal and survive_interrupts to the table on the stack. */
void em_catch_signals(lua_State *L);

#endif
