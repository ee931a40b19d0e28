/* The network simplex method for exact transport. */
#ifndef EM_TRANSPORT_SIMPLEX_H
#define EM_TRANSPORT_SIMPLEX_H

#include "transport/transport.h"

/* For positive masses of total 1 and a surveyed cost. Writes the plan and the potentials f; a pivot
 * is one iteration. The plan lacks the mass `unmoved`, which is more than rounding error only if
 * the monitor stopped the run or the mass has no way round the forbidden entries. */
em_status em_network_simplex(em_monitor *monitor, const em_transport *problem, double *unmoved);

#endif
