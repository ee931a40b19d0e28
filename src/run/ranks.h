/* The ranks of an MPI job. All of them run the script, and meet at each job: they share its tasks,
 * and each ends up with every result. After a failure they are out of step, and can only finish. */
#ifndef EM_RANKS_H
#define EM_RANKS_H

#include "run/job.h"

typedef struct em_ranks em_ranks;

/* What em_ranks_claim gives in place of a task. */
enum {
    EM_RANKS_WAIT = 0,  /* nothing yet; ask again */
    EM_RANKS_OVER = -1, /* call em_ranks_share */
    EM_RANKS_LOST = -2  /* once: the task that failed here is the job's lowest failure; ask again */
};

/* Loads the module and joins the job. *ranks is NULL unless a launcher started several ranks. */
em_status em_ranks_join(em_context *ctx, em_ranks **ranks, int *rank, int *size);

/* Every rank begins the same jobs, with equal signatures. `job.finished` must be empty except on
 * rank 0, and must live until the job is shared or the ranks halt. */
em_status em_ranks_begin(em_context *ctx, em_ranks *ranks, em_job job, int64_t signature);

/* This rank's next task. Waits a tenth of a second at most. `done` is a count for progress. */
em_status em_ranks_claim(em_context *ctx, em_ranks *ranks, int64_t *task, int64_t *done);
/* Gives the result of the claimed task, or a note. */
em_status em_ranks_submit(em_context *ctx, em_ranks *ranks, em_record record);

/* Makes every rank's `finished` a sorted copy of rank 0's. */
em_status em_ranks_share(em_context *ctx, em_ranks *ranks);

/* Leaves the job in progress, if there is one. */
void em_ranks_halt(em_ranks *ranks);

/* Frees `ranks`. With a status other than 0, ends all ranks and does not return. */
void em_ranks_finish(em_ranks *ranks, int status);

#endif
