#include "run/journal.h"

#include "run/helper.h"

#include <math.h>
#include <stdlib.h>

enum { BLOCK_BYTES = 1 << 20, MOST_BYTES = 1 << 24 };
static const double WAKE_SECONDS = 0.05, COMMIT_SECONDS = 1;

struct em_journal {
    em_store *store;
    em_helper writer;
    double started, saved;
    pthread_mutex_t saving, queueing; /* taken in this order; the second guards what follows */
    int64_t call;
    em_buffer notes, tasks; /* not yet in a block */
    em_buffer blocks;
    em_context failure;
};

static void out_of_memory(em_journal *journal)
{
    em_fail(&journal->failure, EM_NO_MEMORY, "not enough memory for the journal");
}

static void seal(em_journal *journal, int64_t call, em_buffer *records)
{
    em_record block = {.task = call, .value = em_buffer_bytes(records)};
    if (block.value.size > 0 && !em_record_append(&journal->blocks, block))
        out_of_memory(journal);
    records->end = 0;
}

static void seal_tasks(em_journal *journal)
{
    if (em_buffer_size(&journal->tasks) > 0)
        seal(journal, EM_NOTE, &journal->notes);
    seal(journal, journal->call, &journal->tasks);
}

/* Unlocks the queue, and passes on the first failure. */
static em_status unlock_queue(em_context *ctx, em_journal *journal)
{
    if (journal->failure.status != EM_OK)
        em_fail(ctx, journal->failure.status, "%s", journal->failure.message);
    pthread_mutex_unlock(&journal->queueing);
    return ctx->status;
}

em_status em_journal_save(em_context *ctx, em_journal *journal)
{
    pthread_mutex_lock(&journal->saving);
    pthread_mutex_lock(&journal->queueing);
    seal_tasks(journal);
    em_buffer blocks = journal->blocks;
    journal->blocks = (em_buffer){0};
    em_context own = {0};
    /* After a failure nothing more is written: it might depend on a note that was lost. */
    if (unlock_queue(&own, journal) == EM_OK && em_buffer_size(&blocks) > 0)
        em_store_commit(&own, journal->store, em_buffer_bytes(&blocks));
    free(blocks.data);
    pthread_mutex_lock(&journal->queueing);
    if (own.status != EM_OK)
        journal->failure = own;
    pthread_mutex_unlock(&journal->saving);
    return unlock_queue(ctx, journal);
}

/* A young run is saved more often, so that a short one keeps most of its work too. */
static double save_when_due(void *state)
{
    em_journal *journal = state;
    double now = em_clock();
    if (em_stop_signal ||
        now - journal->saved >= fmin(COMMIT_SECONDS, (now - journal->started) / 3)) {
        journal->saved = now;
        em_journal_save(&(em_context){0}, journal);
    }
    return WAKE_SECONDS;
}

em_status em_journal_start(em_context *ctx, em_store *store, em_journal **journal)
{
    em_journal *made = *journal = malloc(sizeof *made);
    if (!made)
        return em_fail(ctx, EM_NO_MEMORY, "not enough memory for the journal");
    *made = (em_journal){.store = store,
                         .started = em_clock(),
                         .saving = PTHREAD_MUTEX_INITIALIZER,
                         .queueing = PTHREAD_MUTEX_INITIALIZER};
    return em_helper_start(ctx, &made->writer, save_when_due, made);
}

void em_journal_begin(em_journal *journal, int64_t call)
{
    pthread_mutex_lock(&journal->queueing);
    seal_tasks(journal);
    journal->call = call;
    pthread_mutex_unlock(&journal->queueing);
}

em_status em_journal_add(em_context *ctx, em_journal *journal, em_record record)
{
    if (!journal || record.failed)
        return EM_OK;
    pthread_mutex_lock(&journal->queueing);
    if (!em_record_append(record.task == EM_NOTE ? &journal->notes : &journal->tasks, record))
        out_of_memory(journal);
    if (em_buffer_size(&journal->tasks) >= BLOCK_BYTES)
        seal_tasks(journal);
    bool is_full = em_buffer_size(&journal->blocks) >= MOST_BYTES;
    EM_TRY(unlock_queue(ctx, journal));
    return is_full ? em_journal_save(ctx, journal) : EM_OK;
}

em_status em_journal_stop(em_context *ctx, em_journal *journal)
{
    if (!journal)
        return EM_OK;
    em_helper_stop(&journal->writer);
    em_journal_save(ctx, journal);
    free(journal->notes.data);
    free(journal->tasks.data);
    free(journal);
    return ctx->status;
}
