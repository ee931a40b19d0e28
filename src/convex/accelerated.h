/* Accelerated proximal gradient for f + g, with backtracking and restarts. */
#ifndef EM_ACCELERATED_H
#define EM_ACCELERATED_H

#include "base/context.h"

typedef struct {
    size_t d;
    void *data;
    /* The gradient of the smooth f; x may lie outside the domain of g. */
    em_status (*gradient)(void *data, const double *x, double *gradient);
    /* Replaces x by the minimiser of step g + |. - x|^2 / 2. */
    void (*prox)(void *data, double step, double *x);
    /* Called with each new iterate, straight after `gradient` at that iterate. */
    bool (*stop)(void *data, const double *x, const double *gradient);
} em_composite;

/* x holds the start and then the last iterate. `smoothness` holds any positive guess of the
 * gradient's Lipschitz constant, and then the last estimate. Returns early, with EM_OK, if no step
 * length works: f is then not smooth or not finite. */
em_status em_accelerated_gradient(em_context *ctx, const em_composite *problem, double *smoothness,
                                  double *x);

#endif
