#include "host/signals.h"

#include "base/context.h"

#include <lauxlib.h>
#include <math.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

enum { LIBRARY_GRACE_INSTRUCTIONS = 10000, DEADLINE_MICROSECONDS = 700000 };

static lua_State *volatile running;
static volatile sig_atomic_t interactive, grace;

/* The user's code stops at once, so that pcall in a loop cannot hold out. The library's gets a
 * little longer, in which it cleans up. */
static void raise_interrupted(lua_State *L, lua_Debug *frame)
{
    if (!em_stop_signal) {
        lua_sethook(L, NULL, 0, 0);
        return;
    }
    lua_getinfo(L, "S", frame);
    if (strncmp(frame->source, "@ermine/", strlen("@ermine/")) == 0 && grace-- > 0)
        return;
    grace = LIBRARY_GRACE_INSTRUCTIONS;
    lua_pushliteral(L, "interrupted");
    lua_error(L);
}

static void exit_now(int alarm)
{
    (void)alarm;
    _exit(128 + em_stop_signal);
}

static void request_stop(int signal)
{
    bool repeated = em_stop_signal;
    em_stop_signal = signal;
    grace = LIBRARY_GRACE_INSTRUCTIONS;
    lua_sethook(running, raise_interrupted, LUA_MASKCOUNT, 1);
    if (signal == SIGINT && (interactive || repeated))
        return;
    /* A long call into LAPACK polls nothing. */
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = exit_now}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = DEADLINE_MICROSECONDS}, NULL);
}

static timer_t timer;
static bool has_timer;

static void set_timer(double seconds)
{
    struct timespec delay = {(time_t)seconds, (long)(1e9 * fmod(seconds, 1))};
    if (has_timer)
        timer_settime(timer, 0, &(struct itimerspec){.it_value = delay}, NULL);
}

/* interrupt_after(seconds): a Ctrl-C after so much processor time, unless take_signal comes first.
 * The hardening test ends long calls with it. */
static int interrupt_after(lua_State *L)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGINT};
    has_timer = has_timer || timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0;
    set_timer(luaL_checknumber(L, 1));
    return 0;
}

/* take_signal() -> the signal that asked to stop, if any. Work may go on after a SIGINT. */
static int take_signal(lua_State *L)
{
    set_timer(0);
    if (!em_stop_signal)
        return 0;
    lua_pushinteger(L, em_stop_signal);
    lua_sethook(L, NULL, 0, 0);
    if (interactive && em_stop_signal == SIGINT)
        em_stop_signal = 0;
    return 1;
}

static int survive_interrupts(lua_State *L)
{
    (void)L;
    interactive = true;
    return 0;
}

/* Calls upvalue 1, which resumes the coroutine in upvalue 2 or else in the first argument. Each
 * coroutine has its own hook, so the handler must know which one runs. */
static int resume_tracked(lua_State *L)
{
    lua_State *thread =
        lua_tothread(L, lua_isthread(L, lua_upvalueindex(2)) ? lua_upvalueindex(2) : 1);
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_insert(L, 1);
    running = thread ? thread : L;
    int status = lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0);
    running = L;
    if (em_stop_signal)
        lua_sethook(L, raise_interrupted, LUA_MASKCOUNT, 1);
    return status == LUA_OK ? lua_gettop(L) : lua_error(L);
}

static int wrap_tracked(lua_State *L)
{
    luaL_checktype(L, 1, LUA_TFUNCTION);
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_pushvalue(L, 1);
    lua_call(L, 1, 1);
    lua_getupvalue(L, -1, 1); /* the coroutine */
    lua_pushcclosure(L, resume_tracked, 2);
    return 1;
}

static void replace_coroutine_function(lua_State *L, const char *name, lua_CFunction replacement)
{
    lua_getglobal(L, "coroutine");
    lua_getfield(L, -1, name);
    lua_pushcclosure(L, replacement, 1);
    lua_setfield(L, -2, name);
    lua_pop(L, 1);
}

void em_catch_signals(lua_State *L)
{
    running = L;
    replace_coroutine_function(L, "resume", resume_tracked);
    replace_coroutine_function(L, "wrap", wrap_tracked);
    const struct sigaction action = {.sa_handler = request_stop};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    (void)signal(SIGXFSZ, SIG_IGN); /* a file over its size limit is a failed write, not a crash */
    static const luaL_Reg functions[] = {{"take_signal", take_signal},
                                         {"interrupt_after", interrupt_after},
                                         {"survive_interrupts", survive_interrupts},
                                         {0}};
    luaL_setfuncs(L, functions, 0);
}
