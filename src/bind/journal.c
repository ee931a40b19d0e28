/* The journal, and the digests that make up its fingerprint. */
#include "bind/job.h"
#include "io/digest.h"

#define JOURNAL_TYPE "ermine.journal"

typedef struct {
    em_store *store;
    em_journal *writer; /* NULL if only read */
} handle;

static handle *check_open(lua_State *L, int index)
{
    handle *journal = luaL_checkudata(L, index, JOURNAL_TYPE);
    luaL_argcheck(L, journal->store, index, "closed journal");
    return journal;
}

em_journal *em_lua_optional_journal(lua_State *L, int index)
{
    return lua_isnil(L, index) ? NULL : check_open(L, index)->writer;
}

static em_journal *check_writer(lua_State *L)
{
    luaL_argcheck(L, check_open(L, 1)->writer, 1, "journal is only read");
    return check_open(L, 1)->writer;
}

static em_status release(em_context *ctx, handle *journal)
{
    em_journal_stop(ctx, journal->writer);
    em_store_close(journal->store);
    *journal = (handle){0};
    return ctx->status;
}

/* open_journal(path, to_write) -> journal, or nil and why */
static int open_journal(lua_State *L)
{
    const char *path = luaL_checkstring(L, 1);
    bool to_write = lua_toboolean(L, 2);
    handle *journal = lua_newuserdatauv(L, sizeof *journal, 0);
    *journal = (handle){0};
    luaL_setmetatable(L, JOURNAL_TYPE);
    em_context ctx = {0};
    if (em_store_open(&ctx, path, to_write, &journal->store) == EM_OK && to_write)
        em_journal_start(&ctx, journal->store, &journal->writer);
    if (ctx.status == EM_OK)
        return 1;
    release(&ctx, journal);
    lua_pushnil(L);
    lua_pushstring(L, ctx.message);
    return 2;
}

/* journal:load(call) -> the ledger of that call, or for 0 of the notes */
static int load(lua_State *L)
{
    em_store *store = check_open(L, 1)->store;
    lua_Integer call = luaL_checkinteger(L, 2);
    em_context ctx = {0};
    em_lua_check(L, &ctx, em_store_load(&ctx, store, call, em_lua_push_ledger(L)));
    return 1;
}

/* journal:begin(call) */
static int begin(lua_State *L)
{
    em_journal_begin(check_writer(L), luaL_checkinteger(L, 2));
    return 0;
}

/* journal:add(seconds, task, value) -> a copy of the value; task 0 is a note */
static int add(lua_State *L)
{
    em_record record = em_lua_record(L, 3);
    record.seconds = luaL_checknumber(L, 2);
    em_context ctx = {0};
    em_lua_check(L, &ctx, em_journal_add(&ctx, check_writer(L), record));
    em_lua_decode(L, record.value);
    return 1;
}

static int save(lua_State *L)
{
    em_context ctx = {0};
    em_lua_check(L, &ctx, em_journal_save(&ctx, check_writer(L)));
    return 0;
}

/* journal:close() -> nothing, or why the last results were not saved */
static int close_journal(lua_State *L)
{
    em_context ctx = {0};
    if (release(&ctx, luaL_checkudata(L, 1, JOURNAL_TYPE)) == EM_OK)
        return 0;
    lua_pushstring(L, ctx.message);
    return 1;
}

/* digest(value) -> integer. Tables must be lists, since keys have no fixed order. */
static int digest(lua_State *L)
{
    lua_settop(L, 1);
    lua_pushinteger(L, (lua_Integer)em_digest(em_lua_encode(L, 1), 0));
    return 1;
}

/* digest_file(path) -> integer; nothing unless it is a regular file with something in it */
static int digest_file(lua_State *L)
{
    uint64_t found = 0;
    if (!em_digest_file(luaL_checkstring(L, 1), &found))
        return 0;
    lua_pushinteger(L, (lua_Integer)found);
    return 1;
}

void em_bind_journal(lua_State *L)
{
    static const luaL_Reg methods[] = {{"load", load},
                                       {"begin", begin},
                                       {"add", add},
                                       {"save", save},
                                       {"close", close_journal},
                                       {"__close", close_journal},
                                       {"__gc", close_journal},
                                       {0}};
    em_lua_define_type(L, JOURNAL_TYPE, methods);
    static const luaL_Reg functions[] = {
        {"open_journal", open_journal}, {"digest", digest}, {"digest_file", digest_file}, {0}};
    luaL_setfuncs(L, functions, 0);
}
