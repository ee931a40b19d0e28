/* The state that the two phases of search.h share: probing, and then polishing the best probes. */
#ifndef EM_HUNT_H
#define EM_HUNT_H

#include "stochastic/search.h"

#include <string.h>

typedef struct {
    double *points;
    em_reading reading;
    size_t draw;
} em_candidate;

typedef struct {
    em_ratio *ratio;
    em_search search;
    em_context *ctx;
    size_t d, size; /* of one point, and of a candidate's */
    em_candidate *best, trial, other;
    double *work;
} em_hunt;

static inline void em_hunt_read(em_hunt *self, em_candidate *at)
{
    self->ratio->subject->chosen = at->draw;
    at->reading = em_ratio_read(self->ratio, at->points, NULL);
}

static inline void em_hunt_copy(const em_hunt *self, const em_candidate *from, em_candidate *to)
{
    memcpy(to->points, from->points, self->size * sizeof(double));
    to->reading = from->reading;
    to->draw = from->draw;
}

static inline bool em_hunt_prefers(const em_hunt *self, double ratio, double other)
{
    return self->ratio->kind == EM_CURVATURE ? ratio < other : ratio > other;
}

/* Probe number k: toward a corner, an axis, the diagonal or anywhere; all the way, or part. */
void em_hunt_point(em_hunt *self, size_t k, double *x);

/* Moves x toward its nearest solution until it is no farther than the ratio allows. */
void em_hunt_pull_in(em_hunt *self, double *x);

/* Keeps the half of a pair's segment with the more extreme ratio, which is no less so than the
 * whole's. A kink cannot escape this, as it does a gradient search. */
void em_hunt_halve(em_hunt *self, em_candidate *pair);

/* Reads all the probes, and leaves the best of them in order. */
em_status em_hunt_probe(em_hunt *self, em_witness *witness);

#endif
