#include "host/line.h"

#include "base/context.h"

#include <lauxlib.h>
#include <stdio.h>
#include <stdlib.h>

#include <readline/history.h>
#include <readline/readline.h>

static int read_key(FILE *stream)
{
    (void)stream;
    unsigned char key = 0;
    if (!em_stop_signal && fread(&key, 1, 1, stdin) == 1)
        return key;
    clearerr(stdin);
    if (!em_stop_signal)
        return EOF;
    rl_replace_line("", 1);
    rl_done = 1;
    return '\n';
}

int em_read_line(lua_State *L)
{
    if (rl_getc_function != read_key) {
        rl_readline_name = "ermine";
        rl_getc_function = read_key;
        (void)setvbuf(stdin, NULL, _IONBF, 0); /* readline also polls the descriptor */
    }
    char *line = readline(luaL_checkstring(L, 1));
    if (line && *line)
        add_history(line);
    lua_pushstring(L, line);
    free(line);
    return 1;
}
