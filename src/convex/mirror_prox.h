/* Nemirovski's mirror prox for a monotone field G on a product of sets:
 *     u = prox(z, step G(z)),   z = prox(z, step G(u)).
 * The answer is the mean of the points u, weighted by their steps; the caller keeps it. */
#ifndef EM_MIRROR_PROX_H
#define EM_MIRROR_PROX_H

#include "geometry/mirror.h"

/* One factor of the product. Its prox function is divided by `share`, so its step is `share` times
 * the common one; 0 holds it still. Entropy must cover a whole block, not a part of one. */
typedef struct {
    em_mirror mirror; /* for plain vectors */
    double share;
} em_block;

/* The prox step from the point whose state is `theta`, along -gradient. It writes the new state,
 * which may overwrite the old, and the new point. A state is the gradient of the prox function. */
void em_block_step(const em_block *block, const double *theta, double step, const double *gradient,
                   double *new_theta, double *x);

typedef struct {
    size_t block_count;
    const em_block *blocks;
    void *data;
    /* False if G is not finite at z, or the context has failed. */
    bool (*field)(void *data, const double *z, double *G);
    /* Called with each u that is accepted, straight after `field` there. */
    bool (*stop)(void *data, const double *u, const double *G, double step);
    double step;     /* at most 1 / L; if adaptive, a first guess and then the last step */
    double max_step; /* above 0, makes the step adaptive */
    double slack;    /* the gap that an adaptive step may give away, so that G may have jumps */
} em_monotone;

/* Starts from z, which is spoilt. Returns early, with EM_OK, if no step length works. */
em_status em_mirror_prox(em_context *ctx, em_monotone *problem, double *z);

#endif
