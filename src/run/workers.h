/* Forked workers that share a job's tasks and send each result, as bytes, to their parent. */
#ifndef EM_WORKERS_H
#define EM_WORKERS_H

#include "run/job.h"

typedef struct em_workers em_workers;

/* Returns in the parent and in each of `count` workers. Close *workers even after a failure. */
em_status em_workers_fork(em_context *ctx, int count, em_job job, em_workers **workers);
bool em_workers_is_worker(const em_workers *workers);

/* In a worker: the lowest task that nobody has taken. With none left, the process ends. */
int64_t em_workers_claim(em_workers *workers);
/* In a worker: sends the claimed task's result, or a note. After a failure no new task starts. */
void em_workers_submit(em_workers *workers, em_record result);

/* In the parent: the result of the next task in order, valid until the next call. It has no
 * value if it has not come within a tenth of a second. */
em_status em_workers_receive(em_context *ctx, em_workers *workers, em_record *result);

/* In the parent: ends the workers and frees everything. Returns the mean seconds that a finished
 * task took. In a worker: ends the process. */
double em_workers_close(em_workers *workers);

#endif
