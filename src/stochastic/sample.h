/* The first n draws of a stream, replayed, and the minimiser of their mean loss. */
#ifndef EM_SAMPLE_H
#define EM_SAMPLE_H

#include "convex/monitor.h"
#include "stochastic/problem.h"

/* Its draws come in bundles, a draw in each lane. */
struct em_sample {
    const em_problem *problem;
    size_t n;
    em_rng first, next;
    bool stored; /* a large sample is drawn again for each pass */
    double *draws, *plain;
    double *x, *buffer, *sums; /* bundles, for em_sample_mean */
};

/* The sample lives in the problem's context. */
em_status em_sample_init(const em_problem *problem, em_rng rng, size_t n, em_sample *sample);

/* The bundle that begins with draw `first`, a multiple of EM_LANES. Ask in order, from 0. */
const double *em_sample_bundle(em_sample *sample, size_t first);

/* Writes the draws one after another. */
void em_sample_rows(em_sample *sample, double *rows);

/* The mean loss at a plain x, and its gradient. */
em_status em_sample_mean(em_sample *sample, const double *x, double *value, double *gradient);

/* Starts a monitor with the goal's stop rule. */
em_status em_goal_monitor(em_context *ctx, const em_goal *goal, em_monitor *monitor);

/* Records that the monitor stopped short of the goal. */
em_status em_goal_missed(const em_monitor *monitor);

/* The goal's minimiser for any convex loss. x holds a start, and is NaN if there is no minimiser.
 * Fails if the gap cannot be certified. */
em_status em_sample_minimise(em_sample *sample, const em_goal *goal, double *x);

typedef struct {
    /* sums += scale * direction, for bundles of d coordinates */
    void (*accumulate)(size_t d, const double *scale, const double *direction, double *sums);
} em_sample_table;
EM_DECLARE_KERNELS(em_sample_table, em_sample_kernels)

#endif
