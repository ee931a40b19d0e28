/* Saves finished tasks. A thread commits them, so that the tasks never wait for the disk and a
 * long one cannot hold back the results before it. */
#ifndef EM_JOURNAL_H
#define EM_JOURNAL_H

#include "run/store.h"

typedef struct em_journal em_journal;

/* The store must outlive the journal. Stop *journal even after a failure. */
em_status em_journal_start(em_context *ctx, em_store *store, em_journal **journal);

/* The tasks that are added from now on belong to this call. */
void em_journal_begin(em_journal *journal, int64_t call);

/* Queues a record, unless it failed or `journal` is NULL. Notes are saved only along with a task,
 * so a run that finishes nothing leaves the file untouched. Reports any failed commit. */
em_status em_journal_add(em_context *ctx, em_journal *journal, em_record record);

/* Commits what is queued. */
em_status em_journal_save(em_context *ctx, em_journal *journal);

/* Saves, and frees the journal. */
em_status em_journal_stop(em_context *ctx, em_journal *journal);

#endif
