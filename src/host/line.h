/* Line editing, history and completion for the REPL. */
#ifndef EM_LINE_H
#define EM_LINE_H

#include <lua.h>

/* Adds read_line, load_history, remember and key_waiting to the table on top of the stack. */
void em_add_line_editor(lua_State *L);

#endif
