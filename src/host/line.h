/* Line editing for the REPL. */
#ifndef EM_LINE_H
#define EM_LINE_H

#include <lua.h>

/* read_line(prompt) -> a line, or nil at the end of input. A signal ends the line early. */
int em_read_line(lua_State *L);

#endif
