/* The network simplex method for exact transport. */
#ifndef EM_TRANSPORT_SIMPLEX_H
#define EM_TRANSPORT_SIMPLEX_H

#include "convex/monitor.h"
#include "transport/cost.h"

/* Writes a plan for positive masses a and b, and the potentials f of its rows; a pivot is one
 * iteration. The plan lacks the mass `unmoved`, which is more than rounding error only if the
 * monitor stopped the run or the mass has no way round the forbidden entries. */
em_status em_network_simplex(em_monitor *monitor, const em_cost *cost, const double *a,
                             const double *b, double *plan, double *f, double *unmoved);

#endif
