/* SQLite's default rollback mode is kept: unlike WAL it works on network file systems, and it
 * leaves one file. */
#include "run/store.h"

#include "io/digest.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { APPLICATION_ID = 0x45524d4a /* "ERMJ" */, BUSY_MILLISECONDS = 60000 };

struct em_store {
    sqlite3 *database;
    int file;
    bool has_table;
    char path[];
};

/* Held around all use of SQLite. Closing any descriptor of a file drops the locks that the process
 * has on it, and a fork must not copy a connection that is at work. */
static pthread_mutex_t in_use = PTHREAD_MUTEX_INITIALIZER;
static int locked_file = -1;

static void enter(void)
{
    pthread_mutex_lock(&in_use);
}

static void leave(void)
{
    pthread_mutex_unlock(&in_use);
}

/* A worker must not keep the journal locked once its parent is gone. */
static void leave_in_child(void)
{
    if (locked_file >= 0)
        close(locked_file);
    locked_file = -1;
    leave();
}

static void watch_forks(void)
{
    pthread_atfork(enter, leave, leave_in_child);
}

static em_status failed(em_context *ctx, const em_store *store, const char *verb, const char *why)
{
    return em_fail(ctx, EM_FAILED, "cannot %s the journal %.300s: %s", verb, store->path, why);
}

static em_status sqlite_failed(em_context *ctx, const em_store *store, const char *verb)
{
    int code = sqlite3_errcode(store->database), cause = sqlite3_system_errno(store->database);
    bool from_system = cause && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN);
    return failed(ctx, store, verb,
                  from_system ? strerror(cause) : sqlite3_errmsg(store->database));
}

static em_status check_header(em_context *ctx, const em_store *store)
{
    enum { VERSION_WORD = 60 / 4, APPLICATION_WORD = 68 / 4 };
    static const char MAGIC[] = "SQLite format 3";
    uint32_t words[APPLICATION_WORD + 1] = {0};
    struct stat about;
    if (fstat(store->file, &about) != 0 || !S_ISREG(about.st_mode))
        return failed(ctx, store, "use", "it is not a regular file");
    if (about.st_size == 0)
        return EM_OK;
    if (pread(store->file, words, sizeof words, 0) < 0)
        return failed(ctx, store, "read", strerror(errno));
    if (memcmp(words, MAGIC, sizeof MAGIC) != 0 || ntohl(words[APPLICATION_WORD]) != APPLICATION_ID)
        return em_fail(ctx, EM_INVALID, "%.300s is not an ermine journal", store->path);
    if (ntohl(words[VERSION_WORD]) != EM_STORE_VERSION)
        return em_fail(ctx, EM_INVALID,
                       "the journal %.300s has format %u and needs a newer ermine; this one reads "
                       "format %d",
                       store->path, ntohl(words[VERSION_WORD]), EM_STORE_VERSION);
    return EM_OK;
}

/* SQLite locks bytes far into the file, so the first is free for this. */
static em_status shut_out_writers(em_context *ctx, const em_store *store)
{
    if (fcntl(store->file, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK, .l_len = 1}) == 0) {
        locked_file = store->file;
        return EM_OK;
    }
    if (errno == EAGAIN || errno == EACCES)
        return em_fail(ctx, EM_INVALID, "the journal %.300s is in use by another run", store->path);
    return failed(ctx, store, "lock", strerror(errno));
}

static em_status connect_to(em_context *ctx, em_store *store)
{
    /* With a folder in front, no name can mean a URI or a database in memory. A reader asks to
     * write as well, so that it can undo the half-written commit of a killed run. */
    char *name = sqlite3_mprintf("%s%s", store->path[0] == '/' ? "" : "./", store->path);
    int code = name ? sqlite3_open_v2(name, &store->database, SQLITE_OPEN_READWRITE, NULL) : 1;
    sqlite3_free(name);
    if (code != SQLITE_OK)
        return sqlite_failed(ctx, store, "open");
    sqlite3_busy_timeout(store->database, BUSY_MILLISECONDS);
    sqlite3_stmt *query = NULL;
    sqlite3_prepare_v2(store->database, "SELECT count(*) FROM sqlite_master", -1, &query, NULL);
    if (query && sqlite3_step(query) == SQLITE_ROW)
        store->has_table = sqlite3_column_int(query, 0) > 0;
    else
        sqlite_failed(ctx, store, "read");
    sqlite3_finalize(query);
    return ctx->status;
}

static em_status open_file(em_context *ctx, em_store *store, bool to_write)
{
    int flags = O_CLOEXEC | O_NONBLOCK | (to_write ? O_RDWR | O_CREAT : O_RDONLY);
    int error = to_write && *store->path ? em_make_folders(store->path) : 0;
    store->file = error ? -1 : open(store->path, flags, 0666);
    if (store->file < 0)
        return failed(ctx, store, "open", strerror(error ? error : errno));
    EM_TRY(check_header(ctx, store));
    if (to_write)
        EM_TRY(shut_out_writers(ctx, store));
    return connect_to(ctx, store);
}

em_status em_store_open(em_context *ctx, const char *path, bool to_write, em_store **store)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    *store = calloc(1, sizeof **store + strlen(path) + 1);
    if (!*store)
        return em_fail(ctx, EM_NO_MEMORY, "not enough memory to open a journal");
    memcpy((*store)->path, path, strlen(path) + 1);
    enter();
    open_file(ctx, *store, to_write);
    leave();
    return ctx->status;
}

static int64_t checksum(int64_t call, em_bytes records)
{
    return (int64_t)em_digest(records, (uint64_t)call);
}

static em_status read_blocks(em_context *ctx, const em_store *store, sqlite3_stmt *query,
                             int64_t call, em_buffer *to)
{
    int code = query ? sqlite3_bind_int64(query, 1, call) : SQLITE_ERROR;
    while (query && (code = sqlite3_step(query)) == SQLITE_ROW) {
        em_bytes records = {sqlite3_column_blob(query, 0), 0};
        records.size = (size_t)sqlite3_column_bytes(query, 0);
        if (!records.data || checksum(call, records) != sqlite3_column_int64(query, 1))
            return failed(ctx, store, "read", "it is damaged");
        if (!em_buffer_append(to, records.data, records.size))
            return failed(ctx, store, "read", "not enough memory");
    }
    return code == SQLITE_DONE ? EM_OK : sqlite_failed(ctx, store, "read");
}

em_status em_store_load(em_context *ctx, em_store *store, int64_t call, em_ledger *ledger)
{
    enter();
    if (store->has_table) {
        sqlite3_stmt *query = NULL;
        sqlite3_prepare_v2(store->database, "SELECT records, checksum FROM blocks WHERE call = ?",
                           -1, &query, NULL);
        read_blocks(ctx, store, query, call, &ledger->records);
        sqlite3_finalize(query);
    }
    leave();
    EM_TRY(ctx->status);
    return em_ledger_sort(ctx, ledger);
}

static bool run(const em_store *store, const char *statements)
{
    return statements && sqlite3_exec(store->database, statements, NULL, NULL, NULL) == SQLITE_OK;
}

static bool create_table(const em_store *store)
{
    char *statements = sqlite3_mprintf(
        "PRAGMA application_id = %d; PRAGMA user_version = %d;"
        "CREATE TABLE blocks(call INTEGER NOT NULL, checksum INTEGER NOT NULL, records BLOB);"
        "CREATE INDEX blocks_by_call ON blocks(call)",
        APPLICATION_ID, EM_STORE_VERSION);
    bool created = run(store, statements);
    sqlite3_free(statements);
    return created;
}

static bool insert_blocks(sqlite3_stmt *insert, em_bytes blocks)
{
    for (em_record block; em_record_take(&blocks, &block); sqlite3_reset(insert)) {
        sqlite3_bind_int64(insert, 1, block.task);
        sqlite3_bind_int64(insert, 2, checksum(block.task, block.value));
        if (sqlite3_bind_blob64(insert, 3, block.value.data, block.value.size, SQLITE_STATIC) ||
            sqlite3_step(insert) != SQLITE_DONE)
            return false;
    }
    return true;
}

em_status em_store_commit(em_context *ctx, em_store *store, em_bytes blocks)
{
    enter();
    sqlite3_stmt *insert = NULL;
    /* Pages that spilled early would reach a new file before the header that marks it as ours. */
    if (run(store, "PRAGMA cache_spill = off; BEGIN EXCLUSIVE") &&
        (store->has_table || create_table(store)) &&
        !sqlite3_prepare_v2(store->database, "INSERT INTO blocks VALUES(?, ?, ?)", -1, &insert,
                            NULL) &&
        insert_blocks(insert, blocks) && run(store, "COMMIT")) {
        store->has_table = true;
    } else {
        sqlite_failed(ctx, store, "write");
        run(store, "ROLLBACK");
    }
    sqlite3_finalize(insert);
    leave();
    return ctx->status;
}

void em_store_close(em_store *store)
{
    if (!store)
        return;
    enter();
    sqlite3_close(store->database);
    if (store->file >= 0)
        close(store->file);
    if (store->file == locked_file)
        locked_file = -1;
    leave();
    free(store);
}
