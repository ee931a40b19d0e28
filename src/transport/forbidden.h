/* Keeping a barycenter clear of forbidden moves. x can reach a measure without them just when no
 * set of its points has more mass than the measure has within their reach (Hall's theorem). These
 * limits are too many to list, so they are learnt as they are broken. All masses total 1. */
#ifndef EM_TRANSPORT_FORBIDDEN_H
#define EM_TRANSPORT_FORBIDDEN_H

#include "transport/transport.h"

typedef struct {
    em_context *ctx;
    em_transport flow; /* its cost is 1 for a forbidden move, and else 0 */
    size_t count, capacity;
    bool *sets;   /* a row of members for each limit */
    double *most; /* the mass that each set may have */
    bool *set, *covered, *reached;
    size_t *queue;
} em_limits;

em_status em_limits_start(em_context *ctx, const em_cost *cost, em_limits *limits);

/* Learns limits of q that x breaks. `stuck` gets the least mass that forbidden moves must carry. */
em_status em_limits_learn(em_limits *limits, const double *x, const double *q, double *stuck);

/* Projects x on each known limit in turn, in relative entropy. */
void em_limits_tilt(const em_limits *limits, double *x);

/* Moves x to a point nearby that reaches all the measures, which lie one to a row. If it finds
 * none, `met` is false and x is spoilt. */
em_status em_limits_enforce(em_limits *limits, size_t count, const double *measures, double *x,
                            bool *met);

#endif
