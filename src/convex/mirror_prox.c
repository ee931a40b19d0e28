#include "convex/mirror_prox.h"

#include "base/vector.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { MAX_HALVINGS = 200 };

/* At the full length that the theory allows, the points themselves may circle for ever. */
static const double CAUTION = 0.8;

typedef struct {
    double *z, *theta;
} point;

void em_block_step(const em_block *block, const double *theta, double step, const double *gradient,
                   double *new_theta, double *x)
{
    const em_mirror *mirror = &block->mirror;
    em_combine(mirror->set->d, 1, theta, -step * block->share, gradient, new_theta);
    em_mirror_map(mirror, new_theta, x);
    /* Entropy keeps its logarithms, since a weight that underflows would never return. */
    if (mirror->prox == EM_PROX_EUCLID)
        memcpy(new_theta, x, mirror->set->d * sizeof *x);
    else if (mirror->prox != EM_PROX_ENTROPY)
        em_mirror_gradient(mirror, x, new_theta);
}

static void prox(const em_monotone *problem, point from, const double *G, point to)
{
    for (size_t k = 0, at = 0; k < problem->block_count; at += problem->blocks[k++].mirror.set->d)
        em_block_step(&problem->blocks[k], from.theta + at, problem->step, G + at, to.theta + at,
                      to.z + at);
}

/* A lower bound on the Bregman distance that does not cancel when the points are close. */
static double quadratic_bound(const em_set *set, const double *a, const double *b)
{
    if (set->kind != EM_SIMPLEX)
        return em_squared_distance(set->d, a, b) / 2;
    double sum = 0;
    for (size_t i = 0; i < set->d; i++)
        sum += a[i] == b[i] ? 0 : (a[i] - b[i]) * (a[i] - b[i]) / fmax(a[i], b[i]);
    return set->radius * sum / 2;
}

/* The Bregman distance of a from b, rounded down. */
static double divergence(const em_mirror *mirror, const double *a, const double *b,
                         const double *b_theta)
{
    size_t d = mirror->set->d;
    if (mirror->prox == EM_PROX_EUCLID)
        return em_squared_distance(d, a, b) / 2;
    double at_a, at_b, slope_a = em_dot(d, b_theta, a), slope_b = em_dot(d, b_theta, b);
    em_mirror_value(mirror, a, &at_a);
    em_mirror_value(mirror, b, &at_b);
    double rounding = 8 * DBL_EPSILON * (at_a + at_b + fabs(slope_a) + fabs(slope_b));
    double distance = at_a - at_b - (slope_a - slope_b) - rounding;
    return distance > 1e3 * rounding ? distance
                                     : fmax(distance, quadratic_bound(mirror->set, a, b));
}

/* The one inequality that the proof needs of a step; `change` is G(middle) - G(now). */
static bool is_short_enough(const em_monotone *problem, point now, point middle, point next,
                            const double *change)
{
    double allowed = 0, error = 0;
    for (size_t k = 0, at = 0; k < problem->block_count; k++) {
        const em_block *block = &problem->blocks[k];
        if (block->share > 0)
            allowed += (divergence(&block->mirror, middle.z + at, now.z + at, now.theta + at) +
                        divergence(&block->mirror, next.z + at, middle.z + at, middle.theta + at)) /
                       block->share;
        for (size_t end = at + block->mirror.set->d; at < end; at++)
            error += change[at] * (middle.z[at] - next.z[at]);
    }
    return problem->step * (error - problem->slack) <= CAUTION * allowed;
}

static void iterate(em_context *ctx, em_monotone *problem, size_t d, point now, double *room)
{
    point middle = {room, room + d}, next = {room + 2 * d, room + 3 * d};
    double *at_now = room + 4 * d, *at_middle = room + 5 * d, *change = room + 6 * d;
    bool adaptive = problem->max_step > 0;
    while (em_poll(ctx) == EM_OK && problem->field(problem->data, now.z, at_now)) {
        for (int halvings = 0;; halvings++) {
            prox(problem, now, at_now, middle);
            if (problem->field(problem->data, middle.z, at_middle)) {
                prox(problem, now, at_middle, next);
                if (!adaptive)
                    break;
                em_combine(d, 1, at_middle, -1, at_now, change);
                if (is_short_enough(problem, now, middle, next, change))
                    break;
            }
            if (!adaptive || halvings == MAX_HALVINGS || ctx->status != EM_OK)
                return;
            problem->step /= 2;
        }
        if (problem->stop(problem->data, middle.z, at_middle, problem->step))
            return;
        if (adaptive)
            problem->step = fmin(1.2 * problem->step, problem->max_step);
        point spare = now;
        now = next;
        next = spare;
    }
}

em_status em_mirror_prox(em_context *ctx, em_monotone *problem, double *z)
{
    const em_scratch *mark = ctx->scratch;
    size_t d = 0;
    for (size_t k = 0; k < problem->block_count; k++)
        d += problem->blocks[k].mirror.set->d;
    double *theta = EM_NEW(ctx, double, 8 * d);
    EM_TRY(ctx->status);
    for (size_t k = 0, at = 0; k < problem->block_count; at += problem->blocks[k++].mirror.set->d)
        em_mirror_gradient(&problem->blocks[k].mirror, z + at, theta + at);
    iterate(ctx, problem, d, (point){z, theta}, theta + d);
    em_release(ctx, mark);
    return ctx->status;
}
