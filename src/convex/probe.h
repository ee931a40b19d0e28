/* The state that the phases of black_box.h share: each evaluation tightens both bounds. */
#ifndef EM_PROBE_H
#define EM_PROBE_H

#include "convex/black_box.h"

typedef struct {
    const em_black_box *problem;
    em_monitor *monitor;
    size_t d;
    /* The last point, with P, the gradient of f and the gradient of P there. */
    double *x, value, *gradient, *slope;
    double *best, *best_slope;
    double shortfall; /* the least gap, counting an unbounded coordinate as bounded; for pacing */
    bool endless;     /* P seems to have no minimum */
    double *centre, *largest_slope, *vertex, *pull, *work;
} em_probe;

/* Evaluates at the point of the set nearest to y. Returns whether P is finite there. */
bool em_probe_at(em_probe *probe, const double *y);

/* Takes offset + <slope, x> as a lower bound on P at each x of the set. */
void em_probe_minorant(em_probe *probe, double offset, const double *slope);

/* Goes on from the best point until the monitor is done. */
em_status em_level_method(em_probe *probe);

#endif
