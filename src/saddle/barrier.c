#include "saddle/barrier.h"

#include "base/vector.h"

#include <math.h>

static void add_bound(em_barrier *barrier, size_t at, double sign, double slack)
{
    barrier->bounds[barrier->bound_count] = (em_bound){at, sign};
    barrier->slack[barrier->bound_count++] = slack;
}

static bool add_set(em_barrier *barrier, const em_set *set, size_t at, double *z)
{
    if (set->kind == EM_PRODUCT) {
        for (size_t k = 0; k < set->part_count; at += set->parts[k++].d)
            if (!add_set(barrier, &set->parts[k], at, z))
                return false;
        return true;
    }
    bool is_box = set->kind == EM_BOX, is_tied = !is_box && set->p < INFINITY && set->radius > 0;
    if (is_tied)
        barrier->ties[barrier->tie_count++] = (em_tie){set, at, 0};
    for (size_t i = 0; i < set->d; i++) {
        double half = is_box ? set->upper[i] / 2 - set->lower[i] / 2 : set->radius;
        z[at + i] = is_box ? set->lower[i] + half : 0;
        if (half == 0) {
            barrier->stiffness[at + i] = 1e200;
        } else if (set->kind == EM_SIMPLEX) {
            z[at + i] = set->radius / (double)set->d;
            add_bound(barrier, at + i, 1, z[at + i]);
        } else if (!is_tied) {
            add_bound(barrier, at + i, 1, half);
            add_bound(barrier, at + i, -1, half);
        }
    }
    return set->kind != EM_BALL || set->p > 1;
}

em_status em_barrier_start(const em_bracket *bracket, double *z, em_barrier *barrier)
{
    em_context *ctx = bracket->monitor->ctx;
    size_t d = bracket->size;
    *barrier = (em_barrier){.bounds = EM_NEW(ctx, em_bound, 2 * d),
                            .ties = EM_NEW(ctx, em_tie, d),
                            .slack = EM_NEW(ctx, double, 2 * d),
                            .stiffness = EM_NEW(ctx, double, d)};
    EM_TRY(ctx->status);
    EM_EACH_SIDE (side)
        if (!add_set(barrier, bracket->sets[side], bracket->at[side], z))
            return EM_OK;
    barrier->pairs = barrier->bound_count;
    for (size_t k = 0; k < barrier->tie_count; k++)
        if (barrier->ties[k].set->kind == EM_BALL) {
            barrier->ties[k].pair = barrier->pairs;
            barrier->slack[barrier->pairs++] = 1;
        }
    return EM_OK;
}

double em_tie_expand(const em_tie *tie, double multiplier, const double *z, const double *field,
                     double *normal, double *bend)
{
    const em_set *set = tie->set;
    if (set->kind == EM_SIMPLEX) {
        em_fill(set->d, 1, normal + tie->at);
        return em_sum(set->d, z + tie->at) - set->radius;
    }
    double p = set->p, r = set->radius, sum = 0;
    for (size_t i = tie->at; i < tie->at + set->d; i++) {
        double now = fabs(z[i]) / r, slope = pow(now, p - 1);
        sum += now * slope;
        normal[i] = copysign(p * slope / r, z[i]);
        /* At 0 the curvature of a power is nil or infinite, so it is taken halfway to where the
         * present field would send this coordinate. */
        double bound_for = fmin(pow(fabs(field[i]) * r / (multiplier * p), 1 / (p - 1)), 1);
        double power = fmax(pow(fmax((now + bound_for) / 2, 1e-12), p - 2), 1e-12);
        bend[i] += multiplier * p * (p - 1) * power / (r * r);
    }
    return sum - 1;
}
