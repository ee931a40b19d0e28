/* Watches each instruction of a function that is being recorded. Lua calls no metamethod for
 * `y == 1`, `weights[y]` or a store, so only the instructions show what a tape would miss. */
#include "bind/traced.h"

#include <string.h>

#if LUA_VERSION_NUM != 504
#error "the call record and the opcodes below are those of Lua 5.4"
#endif

/* How Lua's private CallInfo begins. The debug interface gives lines, but not instructions. */
typedef struct {
    void *function, *top, *previous, *next;
    const uint32_t *next_instruction;
} call_record;

enum {
    SETUPVAL = 10,
    GETTABLE = 12,
    SETTABUP = 15,
    SETTABLE = 16,
    SETI = 17,
    SETFIELD = 18,
    NEWTABLE = 19,
    EQ = 57,
    EQK = 60,
    EQI = 61,
    CALL = 68,
    TAILCALL = 69
};

typedef struct {
    int opcode, a, b, c;
    bool c_is_constant;
} instruction;

static const char CALLS; /* keys the table of lua/ermine/trace/calls.lua in the registry */

static bool trusted; /* see lua/ermine/trace/trust.lua */

em_recording *em_recording_now;

static int push_register(lua_State *L, const lua_Debug *frame, int number)
{
    if (!lua_getlocal(L, frame, number + 1))
        lua_pushnil(L);
    return lua_type(L, -1);
}

static bool holds_traced_number(lua_State *L, const lua_Debug *frame, int number)
{
    push_register(L, frame, number);
    const em_traced *value = em_lua_test_traced(L, -1);
    return value && value->shape.rank == 0;
}

/* The library's own functions know what they are given. */
static bool in_user_code(lua_State *L, lua_Debug *frame)
{
    lua_getinfo(L, "S", frame);
    return strncmp(frame->source, "@ermine/", strlen("@ermine/")) != 0;
}

/* A call may write to the tables that it made. They are the keys of a table in the registry. */
static void adopt_table(lua_State *L, const lua_Debug *frame, em_recording *recording)
{
    if (!recording->has_own_tables) {
        lua_newtable(L);
        lua_rawsetp(L, LUA_REGISTRYINDEX, recording);
    }
    recording->has_own_tables = true;
    recording->table_made = false;
    lua_rawgetp(L, LUA_REGISTRYINDEX, recording);
    push_register(L, frame, recording->table_register);
    lua_pushboolean(L, true);
    lua_rawset(L, -3);
}

static bool is_own(lua_State *L, const lua_Debug *frame, int number)
{
    if (push_register(L, frame, number) != LUA_TTABLE)
        return em_lua_test_traced(L, -1) != NULL;
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, em_recording_now) == LUA_TNIL)
        return false;
    lua_pushvalue(L, -2);
    return lua_rawget(L, -2) != LUA_TNIL;
}

static const char *check_store(lua_State *L, const lua_Debug *frame, instruction code)
{
    bool to_variable = code.opcode == SETUPVAL || code.opcode == SETTABUP;
    if (code.opcode == SETTABLE && holds_traced_number(L, frame, code.b))
        return "stores under a key that varies";
    if (!to_variable && is_own(L, frame, code.a))
        return NULL;
    if (!em_recording_now->general) {
        if (code.opcode != SETUPVAL && code.c_is_constant)
            return NULL;
        int type = push_register(L, frame, code.opcode == SETUPVAL ? code.a : code.c);
        if (type != LUA_TTABLE && !em_lua_test_traced(L, -1))
            return NULL;
    }
    return to_variable ? "changes a variable outside itself; keep to its own locals"
                       : "writes to a table or array that it did not make with {} or em.zeros(n)";
}

/* Refuses a call, lets it pass, or swaps the function for one that takes traced values. */
static const char *check_call(lua_State *L, lua_Debug *frame, instruction code)
{
    lua_rawgetp(L, LUA_REGISTRYINDEX, &CALLS);
    push_register(L, frame, code.a);
    bool is_c = lua_iscfunction(L, -1);
    int rule = lua_rawget(L, -2);
    if (rule == LUA_TFUNCTION && in_user_code(L, frame))
        lua_setlocal(L, frame, code.a + 1);
    if (rule == LUA_TSTRING)
        return lua_tostring(L, -1);
    if (rule == LUA_TNUMBER && !is_own(L, frame, code.a + 1))
        return "changes a table outside itself";
    if (rule != LUA_TNIL || !is_c || !em_recording_now->general)
        return NULL;
    return "calls a function that a tape does not cover; draw from `rng`, and compute with em's";
}

/* What the tape would miss; NULL if nothing. */
static const char *check(lua_State *L, lua_Debug *frame, instruction code)
{
    switch (code.opcode) {
    case EQ:
    case EQK:
    case EQI:
        return holds_traced_number(L, frame, code.a) ||
                       (code.opcode == EQ && holds_traced_number(L, frame, code.b))
                   ? "branches on == or ~=; write em.where(em.eq(a, b), yes, no) instead"
                   : NULL;
    case GETTABLE:
        return holds_traced_number(L, frame, code.c) &&
                       push_register(L, frame, code.b) == LUA_TTABLE
                   ? "looks up a table with a key that varies; make the table an em.array"
                   : NULL;
    case NEWTABLE:
        em_recording_now->table_made = true;
        em_recording_now->table_register = code.a;
        return NULL;
    case SETUPVAL:
    case SETTABUP:
    case SETTABLE:
    case SETI:
    case SETFIELD:
        return check_store(L, frame, code);
    case CALL:
    case TAILCALL:
        return check_call(L, frame, code);
    default:
        return NULL;
    }
}

/* Lua resets the top of the stack after a hook. */
static void watch(lua_State *L, lua_Debug *frame)
{
    if (!em_recording_now) /* a coroutine inherited the hook */
        return;
    if (em_recording_now->table_made)
        adopt_table(L, frame, em_recording_now);
    uint32_t word = ((const call_record *)frame->i_ci)->next_instruction[-1];
    instruction code = {(int)(word & 0x7F), (int)(word >> 7 & 0xFF), (int)(word >> 16 & 0xFF),
                        (int)(word >> 24), word >> 15 & 1};
    const char *deed = check(L, frame, code);
    if (deed && in_user_code(L, frame))
        em_lua_fail(L, "%s", deed);
}

em_recording em_recording_on(em_tape *tape, bool general)
{
    static uint64_t serial;
    em_tape_clear(tape);
    tape->sharing = general;
    return (em_recording){.tape = tape, .general = general, .serial = ++serial};
}

int em_lua_call_watched(lua_State *L, em_recording *recording, int argument_count)
{
    if (!trusted) {
        lua_pop(L, argument_count + 1);
        lua_pushliteral(L, "needs a release of Lua 5.4 whose instructions ermine can read");
        return LUA_ERRRUN;
    }
    em_recording *outer = em_recording_now;
    lua_Hook hook = lua_gethook(L);
    int mask = lua_gethookmask(L), period = lua_gethookcount(L);
    em_recording_now = recording;
    if (!em_stop_signal)
        lua_sethook(L, watch, LUA_MASKCOUNT, 1);
    int status = lua_pcall(L, argument_count, 1, 0);
    if (lua_gethook(L) == watch) /* else a signal has set its own */
        lua_sethook(L, hook, mask, period);
    em_recording_now = outer;
    if (recording->has_own_tables) {
        lua_pushnil(L);
        lua_rawsetp(L, LUA_REGISTRYINDEX, recording);
    }
    recording->has_own_tables = recording->table_made = false;
    return status;
}

static struct {
    uintptr_t last;
    int steps;
} walk;

static void count_steps(lua_State *L, lua_Debug *frame)
{
    (void)L;
    uintptr_t now = (uintptr_t)((const call_record *)frame->i_ci)->next_instruction;
    walk.steps += now == walk.last + sizeof(uint32_t);
    walk.last = now;
}

/* finds_instructions() -> whether call_record is right, judged without following its pointer: in
 * straight code that must move on by one instruction at a time. */
static int finds_instructions(lua_State *L)
{
    lua_State *thread = lua_newthread(L);
    walk.steps = 0;
    bool loaded = luaL_loadstring(thread, "local a, b, c, d, e = 1, 2, 3, 4, 5") == LUA_OK;
    lua_sethook(thread, count_steps, LUA_MASKCOUNT, 1);
    lua_pushboolean(L, loaded && lua_pcall(thread, 0, 0, 0) == LUA_OK && walk.steps >= 4);
    return 1;
}

/* trust_watch(whether) */
static int trust_watch(lua_State *L)
{
    trusted = lua_toboolean(L, 1);
    return 0;
}

/* watch_calls(rules) */
static int watch_calls(lua_State *L)
{
    lua_rawsetp(L, LUA_REGISTRYINDEX, &CALLS);
    return 0;
}

void em_bind_watch(lua_State *L)
{
    static const luaL_Reg functions[] = {{"watch_calls", watch_calls},
                                         {"finds_instructions", finds_instructions},
                                         {"trust_watch", trust_watch},
                                         {0}};
    luaL_setfuncs(L, functions, 0);
}
