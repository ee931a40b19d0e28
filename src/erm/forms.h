/* The primal, dual and saddle objectives at given points, and the conjugates inside them. Points
 * outside a domain give an infinite value. The caller releases the scratch. */
#ifndef EM_ERM_FORMS_H
#define EM_ERM_FORMS_H

#include "erm/erm.h"

typedef struct {
    double primal, saddle;
    double penalty;
} em_erm_values;

/* At x and b. With u NULL, `saddle` is not set. `slopes` gets f'(z) for each row. */
em_status em_erm_primal(em_context *ctx, const em_erm_problem *problem, const double *x, double b,
                        const double *u, double *slopes, em_erm_values *values);

/* The dual objective. Equations that u must satisfy are taken to hold if they do to rounding. */
em_status em_erm_dual(em_context *ctx, const em_erm_problem *problem, const double *u,
                      double *value);

em_status em_erm_penalty_conjugate(em_context *ctx, const em_erm_problem *problem, const double *v,
                                   double *value);

/* The least l1 at which x = 0 is a solution. It is an upper bound if the loss has kinks there. */
em_status em_erm_l1_max(em_context *ctx, const em_erm_problem *problem, double *l1);

/* The largest weighted squared row length, with the intercept's column. */
em_status em_erm_longest_row(em_context *ctx, const em_erm_problem *problem, double *length);

/* Fills the lower triangle of L, with L L' the weighted mean of r r' over the rows r of [1 X y];
 * the 1 is there only with an intercept. `pivot` is em_normal_least_pivot, or 0 on failure. */
em_status em_erm_triangle(em_context *ctx, const em_erm_problem *problem, double *L, double *pivot);

typedef enum { EM_LOSS_VALUE, EM_LOSS_SLOPE, EM_LOSS_CONJUGATE, EM_LOSS_PROX } em_loss_aspect;

/* One sample's loss at `count` points. `step` is the prox's. */
em_status em_loss_tabulate(em_context *ctx, em_loss loss, double y, em_loss_aspect aspect,
                           double step, size_t count, const double *points, double *out);

#endif
