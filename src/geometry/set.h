/* Convex sets: projection and linear minimisation. */
#ifndef EM_SET_H
#define EM_SET_H

#include "base/context.h"

typedef enum { EM_BALL, EM_SIMPLEX, EM_BOX, EM_PRODUCT } em_set_kind;

/* A set in a given dimension. It owns nothing. */
typedef struct em_set {
    em_set_kind kind;
    size_t d;
    double p, radius;            /* ball; a simplex has p = 1 */
    const double *lower, *upper; /* box: d entries each, infinite where unbounded */
    const struct em_set *parts;  /* product */
    size_t part_count;
} em_set;

/* Each operation takes `lanes`: 1 for a plain vector of d entries, or EM_LANES for a bundle
 * (base/cpu.h). Lanes never affect each other: NaN in one stays in it, and hangs nothing.
 * The output may be the input. `work` is em_set_work_size(set, lanes) aligned doubles. */
size_t em_set_work_size(const em_set *set, size_t lanes);

/* norm[lane] = |x|_p */
void em_norm(size_t d, size_t lanes, double p, const double *x, double *norm);

/* out = J_q(g): unit in the norm dual to q, with <g, out> = |g|_q, which goes to norm[lane]. */
void em_duality_map(size_t d, size_t lanes, double q, const double *g, double *out, double *norm);

/* x = the point of the set nearest to y in the 2-norm */
void em_project(const em_set *set, size_t lanes, const double *y, double *x, double *work);

/* Whether projection moves no entry of a plain x by more than `tol` times the radius, or for a box
 * times the largest entry. `work` has em_set_work_size(set, 1) + set->d doubles. */
bool em_contains(const em_set *set, const double *x, double tol, double *work);

/* x = a minimiser of <g, x> over the set */
void em_lmo(const em_set *set, size_t lanes, const double *g, double *x);

/* How far a plain x lies beyond a half-space <normal, .> <= bound that holds the set, with a unit
 * normal; 0 if x is in the set. */
double em_separate(const em_set *set, const double *x, double *normal, double *bound);

/* The largest norm on the set: the p-norm of a ball or simplex, the max norm of a box, and for a
 * product the root of the sum of its parts' squares. Infinite if the set is unbounded. */
double em_set_radius(const em_set *set);

/* The largest 2-norm on the set. */
double em_set_radius2(const em_set *set);

/* q with 1/p + 1/q = 1 */
double em_dual_exponent(double p);

#endif
