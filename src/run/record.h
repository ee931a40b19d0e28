/* The outcome of one task, in the form in which it crosses pipes and networks and is stored. */
#ifndef EM_RECORD_H
#define EM_RECORD_H

#include "io/file.h"
#include "run/buffer.h"

/* In place of a task's number: the record is a remark for the journal. */
enum { EM_NOTE = 0 };

typedef struct {
    int64_t task;
    double seconds;
    bool failed;
    em_bytes value; /* data is NULL for no record */
} em_record;

/* False if memory ran out. */
bool em_record_append(em_buffer *to, em_record record);
/* Takes the first record off `stream`, if it is there whole. */
bool em_record_take(em_bytes *stream, em_record *record);

static inline em_bytes em_buffer_bytes(const em_buffer *buffer)
{
    return buffer->data ? (em_bytes){buffer->data + buffer->start, em_buffer_size(buffer)}
                        : (em_bytes){"", 0};
}

/* Records that came in any order. Zero-initialise one, append to `records`, then sort. */
typedef struct {
    em_buffer records;
    struct em_place *places;
    size_t count; /* of those sorted */
} em_ledger;

em_status em_ledger_sort(em_context *ctx, em_ledger *ledger);
/* The record at a position from 0, by increasing task. */
em_record em_ledger_at(const em_ledger *ledger, size_t position);
/* The record of a task. `ledger` may be NULL. */
em_record em_ledger_find(const em_ledger *ledger, int64_t task);
void em_ledger_free(em_ledger *ledger);

#endif
