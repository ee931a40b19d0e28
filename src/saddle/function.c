/* Solves a saddle known only by its values and gradients. */
#include "saddle/saddle.h"

#include "base/random.h"
#include "base/vector.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { PROBES = 16 };

typedef struct {
    double *z, *field, value;
} probe;

typedef struct {
    double low, high; /* of f */
    double *middle;   /* a pair inside the sets */
} survey;

/* The mean of a few random extreme points. */
static void scatter(const em_set *set, em_rng *rng, int count, double *spare, double *point)
{
    em_fill(set->d, 0, point);
    for (int k = 0; k < count; k += 2) {
        em_rng_fill(rng, (em_law){EM_NORMAL, 0}, set->d, spare);
        for (int sign = 0; sign < 2 && k + sign < count; sign++) {
            em_scale(set->d, -1, spare, spare);
            em_lmo(set, 1, spare, spare + set->d);
            em_axpy(set->d, 1.0 / count, spare + set->d, point);
        }
    }
}

/* Whether each of two pairs, which differ on one side only, lies above the other's tangent. */
static bool is_convex_between(const em_bracket *bracket, em_side side, probe a, probe b)
{
    double rise = em_side_sign(side) * (b.value - a.value), from_a = 0, to_b = 0, size = 0;
    for (size_t k = 0; k < bracket->size; k++) {
        double move = b.z[k] - a.z[k];
        from_a += a.field[k] * move;
        to_b += b.field[k] * move;
        size += fabs(move) * (fabs(a.field[k]) + fabs(b.field[k]));
    }
    return !(fmax(from_a - rise, rise - to_b) > 1e-6 * size + 1e-12 * fabs(a.value));
}

/* Walks through the sets, moving one side at a time. */
static em_status explore(const em_saddle *saddle, survey *found)
{
    const em_bracket *bracket = saddle->bracket;
    em_context *ctx = bracket->monitor->ctx;
    size_t d = bracket->size;
    double *room = EM_NEW(ctx, double, 7 * d);
    EM_TRY(ctx->status);
    *found = (survey){INFINITY, -INFINITY, room};
    probe last = {room + d, room + 2 * d, NAN}, next = {room + 3 * d, room + 4 * d, NAN};
    double *spare = room + 5 * d;
    em_rng rng = em_rng_seed(0, 0);
    EM_EACH_SIDE (side) {
        const em_set *set = bracket->sets[side];
        double *middle = found->middle + bracket->at[side];
        if (set->kind == EM_SIMPLEX)
            em_fill(set->d, set->radius / (double)set->d, middle);
        else
            scatter(set, &rng, PROBES, spare, middle);
    }
    memcpy(last.z, found->middle, d * sizeof *room);
    for (int k = 0; k < PROBES && ctx->status == EM_OK; k++) {
        em_side side = k % 2 ? EM_Y : EM_X;
        size_t at = bracket->at[side];
        memcpy(next.z, last.z, d * sizeof *room);
        if (k > 0)
            scatter(bracket->sets[side], &rng, 1, spare, next.z + at);
        em_combine(bracket->sets[side]->d, 0.875, next.z + at, 0.125, found->middle + at,
                   next.z + at);
        next.value = saddle->evaluate(saddle->data, next.z, next.field);
        if (!isfinite(next.value) || em_first_nonfinite(d, next.field, false) < d)
            return em_fail(ctx, EM_INVALID,
                           "the function or its gradient is not finite inside the domain");
        if (k > 0 && !is_convex_between(bracket, side, last, next))
            return em_fail(ctx, EM_INVALID, "the function is not %s, so no gap can be certified",
                           side == EM_X ? "convex in x" : "concave in y");
        found->low = fmin(found->low, next.value);
        found->high = fmax(found->high, next.value);
        probe older = last;
        last = next;
        next = older;
    }
    return ctx->status;
}

static em_prox_options searching_steps(const em_monitor *monitor)
{
    return (em_prox_options){1 / fmax(monitor->scale + monitor->floor, 1e-280), true,
                             .pointwise = true};
}

static em_status run_stages(const em_saddle *saddle, const em_block blocks[2], const double *middle)
{
    em_bracket *bracket = saddle->bracket;
    em_monitor *monitor = bracket->monitor;
    em_block euclidean[2];
    EM_TRY(em_bracket_blocks(bracket, false, euclidean));
    em_prox_options options = searching_steps(monitor);
    options.gives_way = true;
    options.start = middle;
    if (!saddle->is_linear[EM_X] && !saddle->is_linear[EM_Y]) {
        double steps[] = {options.step * euclidean[EM_X].share,
                          options.step * euclidean[EM_Y].share};
        monitor->method = "anderson";
        EM_TRY(em_saddle_mixing(saddle, steps, middle));
        if (em_monitor_done(monitor))
            return monitor->ctx->status;
        monitor->method = "mirror_prox";
    }
    /* First-order steps have the first try, at a share of the interior point's cost. */
    double size = (double)em_saddle_interior_size(saddle);
    options.max_passes = size * ((saddle->is_linear[EM_Y] ? 1 : 8) + size / 60);
    if (options.max_passes > 0) {
        EM_TRY(em_saddle_mirror_prox(saddle, euclidean, options));
        EM_TRY(em_saddle_interior(saddle));
        if (em_monitor_done(monitor))
            return monitor->ctx->status;
        options.step = searching_steps(monitor).step;
        options.max_passes = 0;
        options.start = bracket->best;
        monitor->method = "mirror_prox";
    }
    EM_TRY(em_saddle_mirror_prox(saddle, euclidean, options));
    /* Entropy keeps away from the boundary, where f may have no gradient. */
    options.start = NULL;
    if (!em_monitor_done(monitor) && (blocks[EM_X].mirror.prox == EM_PROX_ENTROPY ||
                                      blocks[EM_Y].mirror.prox == EM_PROX_ENTROPY))
        EM_TRY(em_saddle_mirror_prox(saddle, blocks, options));
    em_monitor_switch(monitor, monitor->method);
    return em_saddle_level(saddle);
}

static em_status run_method(const em_saddle *saddle, em_saddle_method method, const double *middle)
{
    em_bracket *bracket = saddle->bracket;
    em_monitor *monitor = bracket->monitor;
    em_block blocks[2];
    EM_TRY(em_bracket_blocks(bracket, true, blocks));
    if (method == EM_SADDLE_MIRROR_DESCENT)
        return em_saddle_mirror_descent(saddle, blocks, (double[2]){0});
    if (method == EM_SADDLE_MIRROR_PROX)
        return em_saddle_mirror_prox(saddle, blocks, searching_steps(monitor));
    /* On generous sets the range of f dwarfs all that matters, so the aim follows the value. Only
     * if no method gets there, as with huge units and a value of 0, is the range good enough. */
    bracket->widest_scale = monitor->scale;
    bracket->widest_floor = monitor->floor;
    EM_TRY(run_stages(saddle, blocks, middle));
    if (monitor->stalled || !em_monitor_done(monitor)) {
        monitor->scale = bracket->widest_scale;
        monitor->floor = bracket->widest_floor;
    }
    return EM_OK;
}

em_status em_saddle_check(const em_saddle *saddle)
{
    return explore(saddle, &(survey){0});
}

em_status em_saddle_solve(const em_saddle *saddle, em_saddle_method method)
{
    const em_bracket *bracket = saddle->bracket;
    em_monitor *monitor = bracket->monitor;
    survey found;
    EM_TRY(explore(saddle, &found));
    monitor->scale = found.high - found.low;
    monitor->floor = 16 * DBL_EPSILON * fmax(fabs(found.low), fabs(found.high));
    monitor->patience = 4e5;
    monitor->method = method == EM_SADDLE_MIRROR_DESCENT ? "mirror_descent" : "mirror_prox";
    double slack = 1e-9 * monitor->scale + 100 * monitor->floor;
    EM_TRY(run_method(saddle, method, found.middle));
    if (monitor->lower > monitor->value + slack)
        return em_fail(monitor->ctx, EM_INVALID, EM_NOT_CONVEX_CONCAVE ": its bounds have crossed");
    return EM_OK;
}
