/* Barycenters: minimise sum_k w_k OT(x, q_k) over x, where OT includes reg sum P log P. */
#ifndef EM_TRANSPORT_BARYCENTER_H
#define EM_TRANSPORT_BARYCENTER_H

#include "convex/monitor.h"
#include "transport/ground.h"

typedef enum {
    EM_BARYCENTER_AUTO,
    EM_IBP,
    EM_ACCELERATED_IBP,
    EM_FAST_IBP,
    EM_BARYCENTER_MIRROR_PROX,
    EM_DUAL_EXTRAPOLATION,
    EM_BARYCENTER_STOCHASTIC
} em_barycenter_method;

extern const char *const em_barycenter_methods[]; /* their names, then NULL */

typedef struct {
    em_cost cost; /* rows are the points of x. For a grid it has no entries, and: */
    size_t axes, sizes[EM_MAX_AXES];
    const double *points[EM_MAX_AXES];

    size_t count;
    const double *measures, *weights;
    double reg; /* only auto and the three kinds of IBP take one */
    em_barycenter_method method;
    uint64_t seed;
    /* Optional: x is held at these masses, which makes the problem one of plain transport. It needs
     * reg and the method auto. */
    const double *held;

    /* The answer, in the caller's memory. With reg, f (a row for each measure of positive weight)
     * and g give the plans as exp((f_i + g_j - C_ij) / reg); both may be NULL. */
    double *x, *f, *g;
    double plan_cost;
} em_barycenter_problem;

/* Checks the masses and the weights, and scales the weights to sum to 1. */
em_status em_barycenter_solve(em_monitor *monitor, em_barycenter_problem *problem);

#endif
