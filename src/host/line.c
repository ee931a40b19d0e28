#include "host/line.h"

#include "base/context.h"

#include <errno.h>
#include <lauxlib.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <readline/history.h>
#include <readline/readline.h>

static int read_key(FILE *stream)
{
    while (!em_stop_signal) {
        unsigned char key = 0;
        ssize_t got = read(fileno(stream), &key, 1);
        if (got >= 0 || errno != EINTR)
            return got == 1 ? key : EOF;
        rl_check_signals(); /* passes the signal on to our handler */
    }
    rl_replace_line("", 1);
    rl_done = 1;
    return '\n';
}

int em_read_line(lua_State *L)
{
    rl_readline_name = "ermine";
    rl_getc_function = read_key;
    char *line = readline(luaL_checkstring(L, 1));
    if (line && *line)
        add_history(line);
    lua_pushstring(L, line);
    free(line);
    return 1;
}
