/* BFGS with a dense matrix and a weak Wolfe search. Unlike the limited-memory form it keeps making
 * progress at kinks (Lewis and Overton, 2013), and it needs no convexity. */
#ifndef EM_BFGS_H
#define EM_BFGS_H

#include "base/cpu.h"
#include "convex/lbfgs.h"

/* As em_lbfgs, with no preconditioner. The variables and values should be scaled to about 1. An
 * infinite or NaN value marks a point to stay away from. Takes d^2 doubles. */
em_status em_bfgs(em_context *ctx, const em_smooth *problem, double *x);

/* The symmetric matrix is stored as strips of this many columns, the last padded with zeros. */
enum { EM_STRIP = 16 };

/* H becomes scale H + u v^T + v u^T. */
typedef struct {
    double scale, *u, *v;
} em_bfgs_update;

typedef struct {
    /* Updates H, and multiplies two vectors by it, in one pass. u, v and the products are padded.
     */
    void (*update_and_multiply)(size_t d, const em_bfgs_update *update, double *matrix,
                                const double *const vectors[2], double *const products[2]);
} em_bfgs_table;
EM_DECLARE_KERNELS(em_bfgs_table, em_bfgs_kernels)

#endif
