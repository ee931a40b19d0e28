/* Newton's method for a smooth loss with no ball, and its ways of finding a direction. */
#ifndef EM_ERM_NEWTON_H
#define EM_ERM_NEWTON_H

#include "erm/fit.h"
#include "erm/normal.h"

/* Over dx: gradient . dx + dx' H dx / 2 + l1 |x + dx|_1, where H is the normal matrix of `weight`
 * plus l2. */
typedef struct {
    const double *x, *gradient, *weight;
    bool same_weight; /* as in the last call */
} em_quadratic;

typedef struct {
    const char *name;
    void *state;
    /* Writes the minimiser, or a step towards it, and returns the passes spent; NaN on failure. */
    double (*find)(em_fit *fit, void *state, const em_quadratic *quadratic, double *dx);
} em_direction;

/* By factoring H, with or without l1. */
em_direction em_factored_direction(const em_model *model, em_normal *normal);
/* By conjugate gradients, for l1 = 0. Check ctx->status. */
em_direction em_conjugate_direction(em_context *ctx, const em_model *model);
/* By coordinate descent on the columns. Check ctx->status. */
em_direction em_coordinate_direction(em_context *ctx, const em_model *model);

/* Returns, with the gap still open, if the steps stop making progress. */
em_status em_erm_newton(em_fit *fit, em_direction direction);

#endif
