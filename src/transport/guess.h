/* Starting potentials for the network simplex method. Good ones save most of its pivots. */
#ifndef EM_TRANSPORT_GUESS_H
#define EM_TRANSPORT_GUESS_H

#include "transport/transport.h"

/* Sets feasible f and g, with g near 0, and uses the plan as work space. `reach` is the typical
 * reduced cost of a point's nearest few partners. */
em_status em_guess_potentials(em_context *ctx, const em_transport *problem, double *reach);

#endif
