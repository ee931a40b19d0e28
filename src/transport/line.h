/* Exact transport on a line: mass keeps its order. */
#ifndef EM_TRANSPORT_LINE_H
#define EM_TRANSPORT_LINE_H

#include "convex/monitor.h"

typedef double (*em_cost_entry)(const void *data, size_t i, size_t j);

/* A plan as a list of at most rows + cols moves; the indices count from 1. */
typedef struct {
    size_t count;
    double *from, *to, *mass;
} em_moves;

/* Moves a to b from the left, and returns the cost. The potentials are tight along the way, so for
 * a Monge cost they are feasible and the plan is optimal. `moves` may be NULL. */
double em_staircase(size_t rows, const double *a, size_t cols, const double *b, em_cost_entry entry,
                    const void *data, em_moves *moves, double *f, double *g);

/* For points x and y in any order, and the cost |x - y|^power with power >= 1. */
em_status em_line_transport(em_monitor *monitor, size_t rows, const double *x, const double *a,
                            size_t cols, const double *y, const double *b, double power,
                            em_moves *moves, double *f, double *g);

#endif
