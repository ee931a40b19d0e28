/* Limited-memory BFGS for a smooth convex function. */
#ifndef EM_LBFGS_H
#define EM_LBFGS_H

#include "base/context.h"

enum { EM_MOST_DEPTH = 64 };

typedef struct {
    size_t d;
    void *data;
    em_status (*evaluate)(void *data, const double *x, double *value, double *gradient);
    /* Multiplies v by a guess of the inverse Hessian; NULL for the identity. */
    void (*precondition)(void *data, double *v);
    /* Called with the start and each new iterate, straight after `evaluate` there. */
    bool (*stop)(void *data, const double *x, double value, const double *gradient);
    size_t depth; /* how many steps are remembered; 0 for the usual */
} em_smooth;

/* x holds the start and then the last iterate. Returns early, with EM_OK, if no step descends. */
em_status em_lbfgs(em_context *ctx, const em_smooth *problem, double *x);

#endif
