/* Forked workers that share tasks first..last and send each result, as bytes, to their parent. */
#ifndef EM_WORKERS_H
#define EM_WORKERS_H

#include "base/context.h"
#include "io/file.h"

typedef struct em_workers em_workers;

typedef struct {
    em_bytes bytes;
    bool failed;
} em_result;

/* Returns in the parent and in each of `count` workers. Close *workers even after a failure. */
em_status em_workers_fork(em_context *ctx, int count, int64_t first, int64_t last,
                          em_workers **workers);
bool em_workers_is_worker(const em_workers *workers);

/* In a worker: the lowest task that nobody has taken. With none left, the process ends. */
int64_t em_workers_claim(em_workers *workers);
/* In a worker: sends the result of the claimed task. After a failed one no new task starts. */
void em_workers_submit(em_workers *workers, em_result result);

/* In the parent: the result of the next task in order, valid until the next call. Its bytes are
 * NULL if it has not come within a tenth of a second. */
em_status em_workers_receive(em_context *ctx, em_workers *workers, em_result *result);

/* In the parent: ends the workers and frees everything. Returns the mean seconds that a finished
 * task took. In a worker: ends the process. */
double em_workers_close(em_workers *workers);

#endif
