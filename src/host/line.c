#include "host/line.h"

#include "base/context.h"

#include <errno.h>
#include <lauxlib.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <readline/history.h>
#include <readline/readline.h>

enum { COMPLETER = 2, HISTORY_ENTRIES = 5000, SIGNAL_CHECK_MILLISECONDS = 200 };

/* The state inside read_line, for readline's callbacks. */
static lua_State *reader;

static bool input_within(int milliseconds)
{
    return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, milliseconds) > 0;
}

static int read_key(FILE *stream)
{
    for (rl_check_signals(); !em_stop_signal; rl_check_signals()) {
        if (!input_within(SIGNAL_CHECK_MILLISECONDS))
            continue;
        unsigned char key = 0;
        ssize_t got = read(fileno(stream), &key, 1);
        if (got >= 0 || errno != EINTR)
            return got == 1 ? key : EOF;
    }
    rl_done = 1;
    return '\n';
}

/* The next entry of the list on top of the stack. */
static char *next_candidate(const char *word, int index)
{
    (void)word;
    bool found = lua_rawgeti(reader, -1, index + 1) == LUA_TSTRING;
    char *candidate = found ? strdup(lua_tostring(reader, -1)) : NULL;
    lua_pop(reader, 1);
    return candidate;
}

static char **list_candidates(const char *word, int start, int end)
{
    (void)start, (void)end;
    if (!lua_istable(reader, -1))
        return NULL; /* readline then completes a file name */
    rl_attempted_completion_over = 1;
    rl_completion_append_character = '\0';
    return rl_completion_matches(word, next_candidate);
}

static int press_tab(int count, int key)
{
    (void)count, (void)key;
    lua_pushvalue(reader, COMPLETER);
    lua_pushlstring(reader, rl_line_buffer, (size_t)rl_point);
    lua_pushboolean(reader, input_within(0));
    if (lua_pcall(reader, 2, 1, 0) != LUA_OK)
        rl_ding();
    else if (lua_isstring(reader, -1))
        rl_insert_text(lua_tostring(reader, -1));
    else
        rl_complete_internal('!');
    lua_pop(reader, 1);
    return 0;
}

/* read_line(prompt, complete) -> a line, or nil at the end of input. A signal raises.
 * On Tab, complete(text before the cursor, whether more keys wait) returns a list of words, text
 * to insert, or nil for a file name. */
static int read_line(lua_State *L)
{
    const char *prompt = luaL_checkstring(L, 1);
    lua_settop(L, COMPLETER);
    if (!reader) {
        rl_readline_name = "ermine";
        rl_getc_function = read_key;
        rl_attempted_completion_function = list_candidates;
        rl_completer_quote_characters = "\"'";
        rl_completer_word_break_characters = " \t\n\"'+-*/%^#&~|<>=(){}[];:,.?";
        rl_change_environment = 0;
        rl_bind_key('\t', press_tab);
        rl_initialize();
    }
    reader = L;
    (void)fflush(stdout);
    rl_reset_screen_size();
    char *line = readline(prompt);
    lua_pushstring(L, line);
    free(line);
    return em_stop_signal ? luaL_error(L, "interrupted") : 1;
}

/* load_history(path). A missing file is an empty history. */
static int load_history(lua_State *L)
{
    const char *path = luaL_checkstring(L, 1);
    /* A time stamp before each entry keeps an entry of several lines together. */
    history_comment_char = '#';
    history_write_timestamps = 1;
    if (read_history(path) == 0 && history_length > 2 * HISTORY_ENTRIES) {
        stifle_history(HISTORY_ENTRIES);
        unstifle_history();
        write_history(path);
    }
    return 0;
}

/* remember(entry[, path]) -> why it could not be saved, if so */
static int remember(lua_State *L)
{
    const char *entry = luaL_checkstring(L, 1), *path = luaL_optstring(L, 2, NULL);
    const HIST_ENTRY *last = history_get(history_base + history_length - 1);
    if (last && strcmp(last->line, entry) == 0)
        return 0;
    add_history(entry);
    int failure = path ? append_history(1, path) : 0;
    if (failure == ENOENT)
        failure = write_history(path);
    lua_pushstring(L, failure ? strerror(failure) : NULL);
    return 1;
}

/* key_waiting(seconds) -> whether input arrived within that time */
static int key_waiting(lua_State *L)
{
    lua_pushboolean(L, input_within((int)(1000 * luaL_checknumber(L, 1))));
    return 1;
}

void em_add_line_editor(lua_State *L)
{
    static const luaL_Reg functions[] = {{"read_line", read_line},
                                         {"load_history", load_history},
                                         {"remember", remember},
                                         {"key_waiting", key_waiting},
                                         {0}};
    luaL_setfuncs(L, functions, 0);
}
