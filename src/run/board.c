#include "run/board.h"

#include <stdlib.h>

typedef struct {
    int64_t rank, wanted;
} waiter;

static const em_range NONE = {1, 0};

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static em_status out_of_memory(em_context *ctx)
{
    return em_fail(ctx, EM_NO_MEMORY, "not enough memory for the results of tasks");
}

static em_status release(em_context *ctx, em_board *board, em_range range)
{
    bool kept = range.first > range.last || em_buffer_append(&board->free, &range, sizeof range);
    return kept ? EM_OK : out_of_memory(ctx);
}

em_status em_board_open(em_context *ctx, em_board *board, em_job job, int64_t signature, int size)
{
    *board = (em_board){.job = job,
                        .signature = signature,
                        .size = size,
                        .done = (int64_t)job.finished->count,
                        .failed = job.last + 1,
                        .failed_rank = -1,
                        .held = malloc((size_t)size * sizeof(em_range))};
    if (!board->held)
        return out_of_memory(ctx);
    for (int rank = 0; rank < size; rank++)
        board->held[rank] = NONE;
    /* The gaps between finished tasks, with the lowest on top. */
    int64_t last = job.last;
    for (size_t position = job.finished->count; position-- > 0;) {
        int64_t task = em_ledger_at(job.finished, position).task;
        EM_TRY(release(ctx, board, (em_range){task + 1, last}));
        last = least(last, task - 1);
    }
    return release(ctx, board, (em_range){job.first, last});
}

void em_board_close(em_board *board)
{
    free(board->held);
    free(board->free.data);
    free(board->idle.data);
    *board = (em_board){0};
}

em_status em_board_report(em_context *ctx, em_board *board, int rank, em_request request,
                          em_bytes records)
{
    if (request.signature != board->signature)
        return em_fail(ctx, EM_FAILED,
                       "rank %d has taken another path through the script than rank 0; what a "
                       "script does must not depend on the clock, the process or the node",
                       rank);
    for (em_record record; em_record_take(&records, &record);) {
        EM_TRY(em_journal_add(ctx, board->job.journal, record));
        if (record.task == EM_NOTE)
            continue;
        if (!em_record_append(&board->job.finished->records, record))
            return out_of_memory(ctx);
        board->done++;
        if (record.failed && record.task < board->failed) {
            board->failed = record.task;
            board->failed_rank = rank;
        }
    }
    board->held[rank] = NONE;
    if (!em_buffer_append(&board->idle, &(waiter){rank, request.wanted}, sizeof(waiter)))
        return out_of_memory(ctx);
    return release(ctx, board, request.returned);
}

/* The free range to deal from, or NULL. Tasks after a failed one are dropped. */
static em_range *next_free(em_board *board)
{
    for (; em_buffer_size(&board->free) > 0; board->free.end -= sizeof(em_range)) {
        em_range *top = (em_range *)(board->free.data + board->free.end) - 1;
        top->last = least(top->last, board->failed - 1);
        if (top->first <= top->last)
            return top;
    }
    return NULL;
}

int em_board_deal(em_board *board)
{
    em_range *from = next_free(board);
    if (!from || em_buffer_size(&board->idle) == 0)
        return -1;
    const waiter *next = (waiter *)(board->idle.data + board->idle.start);
    board->idle.start += sizeof *next;
    /* Shares shrink towards the end, so that the ranks finish together. */
    int64_t fair = 1 + (board->job.last - board->done) / (4 * (int64_t)board->size);
    int64_t last = least(from->last, from->first + least(next->wanted, fair) - 1);
    board->held[next->rank] = (em_range){from->first, last};
    from->first = last + 1;
    return (int)next->rank;
}

bool em_board_is_over(const em_board *board)
{
    return em_buffer_size(&board->idle) == (size_t)board->size * sizeof(waiter);
}

bool em_board_is_lost(const em_board *board)
{
    if (board->failed_rank < 0)
        return false;
    for (const em_range *held = board->held; held < board->held + board->size; held++)
        if (held->first <= held->last && held->first < board->failed)
            return false;
    return true;
}
