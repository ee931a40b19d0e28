#include "run/record.h"

#include <stdlib.h>
#include <string.h>

/* Journals hold this layout: a change needs a new format version. */
typedef struct {
    int64_t task;
    uint64_t size;
    float seconds;
    int32_t failed;
} header;
_Static_assert(sizeof(header) == 24 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "journals must read the same on every machine");

struct em_place {
    int64_t task;
    size_t offset;
};

bool em_record_append(em_buffer *to, em_record record)
{
    header head = {record.task, record.value.size, (float)record.seconds, record.failed};
    return em_buffer_reserve(to, sizeof head + head.size) &&
           em_buffer_append(to, &head, sizeof head) &&
           em_buffer_append(to, record.value.data, head.size);
}

bool em_record_take(em_bytes *stream, em_record *record)
{
    header head;
    if (stream->size < sizeof head)
        return false;
    memcpy(&head, stream->data, sizeof head);
    em_bytes rest = {stream->data + sizeof head, stream->size - sizeof head};
    if (rest.size < head.size)
        return false;
    *record = (em_record){head.task, head.seconds, head.failed, {rest.data, head.size}};
    *stream = (em_bytes){rest.data + head.size, rest.size - head.size};
    return true;
}

static int by_task(const void *left, const void *right)
{
    const struct em_place *a = left, *b = right;
    return (a->task > b->task) - (a->task < b->task);
}

em_status em_ledger_sort(em_context *ctx, em_ledger *ledger)
{
    const em_bytes all = em_buffer_bytes(&ledger->records);
    em_record record;
    size_t count = 0;
    for (em_bytes rest = all; em_record_take(&rest, &record);)
        count++;
    struct em_place *places = realloc(ledger->places, (count + 1) * sizeof *places);
    if (!places)
        return em_fail(ctx, EM_NO_MEMORY, "not enough memory for the results of tasks");
    em_bytes rest = all;
    for (size_t i = 0; i < count; i++) {
        places[i].offset = all.size - rest.size;
        em_record_take(&rest, &record);
        places[i].task = record.task;
    }
    qsort(places, count, sizeof *places, by_task);
    ledger->places = places;
    ledger->count = count;
    return EM_OK;
}

em_record em_ledger_at(const em_ledger *ledger, size_t position)
{
    em_bytes all = em_buffer_bytes(&ledger->records);
    size_t offset = ledger->places[position].offset;
    em_record record = {0};
    em_record_take(&(em_bytes){all.data + offset, all.size - offset}, &record);
    return record;
}

em_record em_ledger_find(const em_ledger *ledger, int64_t task)
{
    if (!ledger || ledger->count == 0)
        return (em_record){0};
    const struct em_place wanted = {.task = task};
    const struct em_place *found =
        bsearch(&wanted, ledger->places, ledger->count, sizeof wanted, by_task);
    return found ? em_ledger_at(ledger, (size_t)(found - ledger->places)) : (em_record){0};
}

void em_ledger_free(em_ledger *ledger)
{
    free(ledger->records.data);
    free(ledger->places);
    *ledger = (em_ledger){0};
}
