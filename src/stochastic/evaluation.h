/* The sample on which answers are scored when the risk has no formula. It is made of blocks, each
 * the draws of EM_LANES trials of its own seed, and is drawn afresh for each pass unless small. */
#ifndef EM_EVALUATION_H
#define EM_EVALUATION_H

#include "convex/monitor.h"
#include "stochastic/problem.h"

typedef struct {
    const em_problem *problem;
    uint64_t seed;
    size_t first_block, block_count;
    size_t length; /* draws of each trial */
} em_evaluation;

/* The mean loss at each of `count` plain points; NaN at one that is not finite. */
em_status em_evaluation_means(const em_evaluation *sample, size_t count, const double *points,
                              double *means);

/* As em_minimise_black_box, for the mean loss. */
em_status em_evaluation_minimise(const em_evaluation *sample, em_monitor *monitor, double *x);

/* The same for the family's exact excess, which is the risk while no optimum is known. */
em_status em_minimise_excess(const em_problem *problem, em_monitor *monitor, double *x);

/* For a saddle: each point with x's best reply under the mean loss, and then with y's. */
em_status em_evaluation_replies(const em_evaluation *sample, size_t count, const double *points,
                                double *pairs);

#endif
