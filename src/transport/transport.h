/* Optimal transport: minimise <C, P> + reg sum P log P over plans with marginals a and b. */
#ifndef EM_TRANSPORT_H
#define EM_TRANSPORT_H

#include "convex/monitor.h"
#include "transport/cost.h"

typedef struct {
    em_cost cost; /* need not be surveyed */
    const double *a, *b;
    double reg; /* 0 for exact transport */
    /* The answer, in the caller's memory. */
    double *plan, *f, *g;
    double plan_cost;
} em_transport;

/* Checks the masses. The plan is feasible however early the monitor stops the run. */
em_status em_transport_solve(em_monitor *monitor, em_transport *problem);

/* The same to optimality, for use inside another method. */
em_status em_transport_exactly(em_context *ctx, em_transport *problem);

/* Writes the plan exp((f + g - C) / reg), rounded to the marginals. It may replace the cost. */
em_status em_plan_of_potentials(em_context *ctx, const em_transport *problem);

/* What a problem of total `mass` is worth, when at mass 1 it is worth `value`. */
double em_value_at_mass(double value, double mass, double reg);

/* For positive masses of total 1 and a surveyed cost. Leaves a plan that is yet to be rounded.
 * Reports its bounds as they are at the total `mass`. */
em_status em_sinkhorn(em_monitor *monitor, const em_transport *problem, double mass);

/* Improves any potentials f and g by a few accelerated sweeps, with the plan as work space. */
em_status em_smooth_potentials(em_context *ctx, const em_transport *problem);

#endif
