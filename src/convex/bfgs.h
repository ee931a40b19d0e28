/* BFGS with a dense matrix and a weak Wolfe search. Unlike the limited-memory form it keeps making
 * progress at kinks (Lewis and Overton, 2013), and it needs no convexity. */
#ifndef EM_BFGS_H
#define EM_BFGS_H

#include "convex/lbfgs.h"

/* As em_lbfgs, with no preconditioner. The variables should be scaled to about 1. An infinite or
 * NaN value marks a point to stay away from. Takes d^2 doubles. */
em_status em_bfgs(em_context *ctx, const em_smooth *problem, double *x);

#endif
