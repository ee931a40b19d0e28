/* The point of a polyhedron nearest to a centre, by the dual active-set method of Goldfarb and
 * Idnani. The caller finds violated half-spaces and hands them in one at a time. */
#ifndef EM_POLYHEDRON_H
#define EM_POLYHEDRON_H

#include "base/context.h"

/* <normal, x> <= bound, with a unit normal. */
typedef struct {
    double *normal, bound;
    double multiplier; /* 0 unless it is active or proves the polyhedron empty */
    bool active;
} em_half_space;

typedef struct {
    size_t d, capacity, count;
    em_half_space **active;
    const double *centre;
    double *x;
    /* Row j of `basis` and `triangle` are column j of Q and R, for the active normals. */
    double *basis, *triangle;
    double *across, *along, *shares;
} em_polyhedron;

/* At most `capacity` <= d half-spaces can be active. `centre` is read, not copied. */
em_status em_polyhedron_init(em_context *ctx, size_t d, size_t capacity, const double *centre,
                             em_polyhedron *set);

/* Finds x again after the centre or some bounds have changed. */
void em_polyhedron_settle(em_polyhedron *set);

/* Moves x into a half-space that it violates. False if that cannot be done; when the polyhedron is
 * empty, the multipliers of `added` and the active half-spaces then prove it. */
bool em_polyhedron_enforce(em_polyhedron *set, em_half_space *added);

#endif
