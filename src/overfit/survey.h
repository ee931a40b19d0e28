/* Runs ERM on many training samples of a class, in tasks that may go to different processes. */
#ifndef EM_OVERFIT_SURVEY_H
#define EM_OVERFIT_SURVEY_H

#include "overfit/tally.h"

typedef struct {
    /* The request. `tally` needs its class, ties, choice, suprema and thresholds. */
    em_tally tally;
    em_sampling sampling;
    double eps;
    double draws; /* 0 asks for every sample */

    /* The plan. */
    double samples, task_size;
    double seconds; /* a rough cost on one core, from the sizes alone */
    bool sliced;    /* else sums come from tables or matrix products */
    em_subsets *subsets;
    em_multisets multisets;
} em_survey;

/* Picks the cheapest way. An exact survey that would take more than `most_seconds` is given
 * infinitely many samples, and must not be run. The plan points into ctx. */
em_status em_survey_plan(em_context *ctx, em_survey *survey, double most_seconds);

/* The sums over task number `task`, from 0. They point into ctx. */
em_status em_survey_run(em_context *ctx, const em_survey *survey, uint64_t task, em_tally *tally);

/* The part of em_survey_run for binary losses, a round of this many samples at a time. */
size_t em_round_size(const em_class *class);
em_status em_survey_sliced(em_context *ctx, const em_survey *survey, uint64_t first, uint64_t end,
                           em_block *block, em_tally *tally);

/* Gives the first `count` samples the weight 1, and the rest 0. */
void em_weigh_equally(em_block *block, uint64_t count);

#endif
