/* Rank 0's account of one job: which tasks each rank holds, and which are still free. */
#ifndef EM_BOARD_H
#define EM_BOARD_H

#include "run/job.h"

/* Empty when first > last. */
typedef struct {
    int64_t first, last;
} em_range;

/* What a rank says when it is out of work. Its records follow. */
typedef struct {
    int64_t signature; /* of the job that the rank believes it is in */
    int64_t wanted;    /* tasks */
    em_range returned; /* tasks it was given and did not start */
} em_request;

typedef struct {
    em_job job; /* results join the records of `finished` */
    int64_t signature;
    int size;
    int64_t done;    /* tasks that have a result */
    int64_t failed;  /* the lowest task that failed, or last + 1 */
    int failed_rank; /* where; -1 for none */
    em_range *held;  /* by rank */
    em_buffer free;  /* a stack of ranges */
    em_buffer idle;  /* a queue of the ranks that wait for work */
} em_board;

/* Close the board even after a failure. */
em_status em_board_open(em_context *ctx, em_board *board, em_job job, int64_t signature, int size);
void em_board_close(em_board *board);

/* Takes a rank's request and records, and marks it idle. */
em_status em_board_report(em_context *ctx, em_board *board, int rank, em_request request,
                          em_bytes records);

/* Gives tasks to an idle rank and returns it, or else -1. The tasks are held[rank]. */
int em_board_deal(em_board *board);

/* Whether every rank is idle, after dealing all that can be dealt. */
bool em_board_is_over(const em_board *board);

/* Whether a task failed and all before it are done, after dealing all that can be dealt. */
bool em_board_is_lost(const em_board *board);

#endif
