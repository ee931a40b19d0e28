/* The journal's file: an SQLite table of blocks of records, each with the number of its call.
 * Call 0 holds the notes. Any thread may use a store. */
#ifndef EM_STORE_H
#define EM_STORE_H

#include "run/record.h"

enum { EM_STORE_VERSION = 1 };

typedef struct em_store em_store;

/* `to_write` makes a missing file and shuts other writers out. A file that is no journal of this
 * version is refused before SQLite sees it. Close *store even after a failure. */
em_status em_store_open(em_context *ctx, const char *path, bool to_write, em_store **store);

/* Fills an empty ledger with a call's records, sorted. */
em_status em_store_load(em_context *ctx, em_store *store, int64_t call, em_ledger *ledger);

/* Adds all of `blocks` or none. Each is a record whose task is the call and whose value is that
 * call's records. */
em_status em_store_commit(em_context *ctx, em_store *store, em_bytes blocks);

void em_store_close(em_store *store);

#endif
