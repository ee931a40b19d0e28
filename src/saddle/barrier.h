/* The two sets of a saddle as the constraints of an interior-point method. */
#ifndef EM_BARRIER_H
#define EM_BARRIER_H

#include "saddle/bracket.h"

/* Its slack is sign * z[at] less a constant. */
typedef struct {
    size_t at;
    double sign;
} em_bound;

/* What ties the coordinates of a set together: the sum of a simplex, or the norm of a ball. */
typedef struct {
    const em_set *set;
    size_t at;
    size_t pair; /* of a ball's slack and multiplier */
} em_tie;

/* The complementary pairs are those of the bounds, and then those of the balls. */
typedef struct {
    size_t bound_count, tie_count, pairs;
    em_bound *bounds;
    em_tie *ties;
    double *slack;
    double *stiffness; /* for each coordinate; huge where a box fixes it, else 0 */
} em_barrier;

/* Writes the centres of the sets to the pair z, and takes scratch. Leaves no pairs if there is an
 * l1 ball, whose norm has no gradient. */
em_status em_barrier_start(const em_bracket *bracket, double *z, em_barrier *barrier);

/* Returns the tie's constraint at the pair z, which is at most 0 in the set. In the tie's own
 * coordinates, writes its gradient to `normal` and adds the curvature of the Lagrangian to `bend`.
 */
double em_tie_expand(const em_tie *tie, double multiplier, const double *z, const double *field,
                     double *normal, double *bend);

#endif
