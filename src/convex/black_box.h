/* Certified minimisation of P(x) = f(x) + mu (omega(x) - <tilt, x>) over a set, knowing only values
 * and subgradients of the convex f. Quasi-Newton steps, or accelerated ones near the boundary, run
 * while they pay; then a level method. */
#ifndef EM_BLACK_BOX_H
#define EM_BLACK_BOX_H

#include "convex/monitor.h"
#include "geometry/mirror.h"

typedef struct {
    const em_mirror *mirror; /* omega and the set, for plain vectors */
    double mu;
    const double *tilt;
    void *data;
    /* x lies in the set. The value may be infinite or NaN away from the start. */
    em_status (*evaluate)(void *data, const double *x, double *value, double *gradient);
    /* Optional: adds to a d by d matrix any positive multiple of a guess at the Hessian of f. */
    em_status (*guess_hessian)(void *data, const double *x, double *matrix);
    double inexact;         /* how far a tangent may lie below f at its own point */
    const char *not_convex; /* what to say then, if not the usual */
} em_black_box;

/* x holds a start in the set, and then the best point. The monitor gets the bounds, with |P| as
 * its scale; the caller asks it whether they are close enough. EM_INVALID if f proves not convex.
 * x becomes NaN if f is not finite at the start, or P falls without end. */
em_status em_minimise_black_box(const em_black_box *problem, em_monitor *monitor, double *x);

/* The same with no regulariser. */
em_status em_minimise_on(const em_set *set,
                         em_status (*evaluate)(void *, const double *, double *, double *),
                         void *data, em_monitor *monitor, double *x);

#endif
