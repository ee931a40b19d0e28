/* Looks for the extreme of a ratio: it reads many points, then optimises from the best few. */
#ifndef EM_SEARCH_H
#define EM_SEARCH_H

#include "stochastic/ratio.h"

typedef struct {
    const em_set *region; /* bounded */
    const double *anchor; /* a point of it, such as the solution, where ratios tend to be extreme */
    const double *hints;  /* points, one after another, to optimise from as well; not for pairs */
    size_t hint_count;
    size_t probes, starts; /* how many points to read, and to optimise from */
    bool measure_cancellation;
    em_rng rng;
} em_search;

typedef struct {
    double *points; /* the caller's room for x and y */
    em_reading reading;
    size_t draw;
    double error;     /* how much of the ratio may be rounding */
    double cancelled; /* if measured: em_cancelled_size toward the anchor, or for PL the witness */
    bool unbounded;   /* the ratio kept growing as the pair closed in */
    size_t skipped;   /* probes at which the subject was not finite */
} em_witness;

/* Of the ratio it sets `size`, `unit`, `work`, and for a pair `near` and `far`. If no point gives
 * the ratio a meaning, the witness's cost is infinite. */
em_status em_search_ratio(em_ratio *ratio, const em_search *search, em_witness *witness);

#endif
