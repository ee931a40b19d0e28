/* The ranks of an MPI job. */
#include "run/ranks.h"
#include "bind/job.h"

#include <fcntl.h>
#include <unistd.h>

#define RANKS_TYPE "ermine.ranks"

typedef struct {
    em_ranks *ranks;
    int64_t done;
    int streams[2], silence; /* the real stdout and stderr, and /dev/null */
} handle;

static handle *check_handle(lua_State *L)
{
    handle *self = luaL_checkudata(L, 1, RANKS_TYPE);
    luaL_argcheck(L, self->ranks, 1, "the ranks have finished");
    return self;
}

/* join_ranks() -> ranks, this one's number, how many; or nothing in a process on its own */
static int join_ranks(lua_State *L)
{
    handle *self = lua_newuserdatauv(L, sizeof *self, 1);
    int rank = 0, size = 1;
    em_context ctx = {0};
    em_lua_check(L, &ctx, em_ranks_join(&ctx, &self->ranks, &rank, &size));
    if (!self->ranks)
        return 0;
    for (int i = 0; i < 2; i++)
        self->streams[i] = fcntl(STDOUT_FILENO + i, F_DUPFD_CLOEXEC, 0);
    self->silence = open("/dev/null", O_WRONLY | O_CLOEXEC);
    luaL_setmetatable(L, RANKS_TYPE);
    lua_pushinteger(L, rank);
    lua_pushinteger(L, size);
    return 3;
}

/* ranks:mute(boolean) */
static int mute(lua_State *L)
{
    const handle *self = check_handle(L);
    (void)fflush(stdout);
    for (int i = 0; i < 2; i++)
        dup2(lua_toboolean(L, 2) ? self->silence : self->streams[i], STDOUT_FILENO + i);
    return 0;
}

/* ranks:begin(job) */
static int begin(lua_State *L)
{
    handle *self = check_handle(L);
    em_job job = em_lua_job(L, 2);
    luaL_argcheck(L, job.finished, 2, "a ledger is missing");
    self->done = 0;
    em_context ctx = {0};
    em_lua_check(
        L, &ctx,
        em_ranks_begin(&ctx, self->ranks, job, em_lua_integer_field(L, 2, "signature", 0)));
    lua_settop(L, 2);
    lua_setiuservalue(L, 1, 1); /* keeps the ledger alive */
    return 0;
}

/* ranks:claim() -> a task, or "wait", "over" or "lost"; and on rank 0 the tasks done */
static int claim(lua_State *L)
{
    handle *self = check_handle(L);
    int64_t task = 0;
    em_context ctx = {0};
    em_lua_check(L, &ctx, em_ranks_claim(&ctx, self->ranks, &task, &self->done));
    if (task > 0)
        lua_pushinteger(L, task);
    else
        lua_pushstring(L, task == EM_RANKS_WAIT ? "wait" : task == EM_RANKS_OVER ? "over" : "lost");
    lua_pushinteger(L, self->done);
    return 2;
}

/* ranks:submit(task, value [, failed]); task 0 is a note */
static int submit(lua_State *L)
{
    em_context ctx = {0};
    em_lua_check(L, &ctx, em_ranks_submit(&ctx, check_handle(L)->ranks, em_lua_record(L, 2)));
    return 0;
}

static int share(lua_State *L)
{
    em_context ctx = {0};
    em_lua_check(L, &ctx, em_ranks_share(&ctx, check_handle(L)->ranks));
    return 0;
}

static int halt(lua_State *L)
{
    em_ranks_halt(check_handle(L)->ranks);
    return 0;
}

/* ranks:rest(seconds); a signal ends the process, which is what the caller waits for */
static int rest(lua_State *L)
{
    (void)signal(SIGINT, SIG_DFL);
    (void)signal(SIGTERM, SIG_DFL);
    usleep((useconds_t)(1e6 * luaL_checknumber(L, 2)));
    return 0;
}

/* ranks:finish(status) */
static int finish(lua_State *L)
{
    handle *self = check_handle(L);
    int status = (int)luaL_checkinteger(L, 2);
    (void)fflush(NULL);
    em_ranks_finish(self->ranks, status);
    self->ranks = NULL;
    return 0;
}

void em_bind_ranks(lua_State *L)
{
    static const luaL_Reg methods[] = {{"mute", mute},     {"begin", begin},   {"claim", claim},
                                       {"submit", submit}, {"share", share},   {"halt", halt},
                                       {"rest", rest},     {"finish", finish}, {0}};
    em_lua_define_type(L, RANKS_TYPE, methods);
    lua_pushcfunction(L, join_ranks);
    lua_setfield(L, -2, "join_ranks");
}
