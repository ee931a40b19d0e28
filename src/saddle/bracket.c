#include "saddle/bracket.h"

#include "base/vector.h"

#include <float.h>
#include <math.h>
#include <string.h>

em_status em_bracket_start(em_monitor *monitor, const em_set *x_set, const em_set *y_set,
                           em_bracket *bracket)
{
    em_context *ctx = monitor->ctx;
    size_t size = x_set->d + y_set->d;
    *bracket = (em_bracket){monitor,
                            {x_set, y_set},
                            {0, x_set->d},
                            size,
                            .best = EM_NEW(ctx, double, size),
                            .reply = EM_NEW(ctx, double, size)};
    double *work = em_bracket_work(bracket);
    EM_TRY(ctx->status);
    EM_EACH_SIDE (side) {
        double *start = bracket->best + bracket->at[side];
        em_project(bracket->sets[side], 1, start, start, work);
    }
    return EM_OK;
}

double *em_bracket_work(const em_bracket *bracket)
{
    size_t size =
        em_set_work_size(bracket->sets[EM_X], 1) + em_set_work_size(bracket->sets[EM_Y], 1);
    return EM_NEW(bracket->monitor->ctx, double, size);
}

static double least_cost(const em_set *set, const double *cost, double *reply)
{
    if (set->kind == EM_SIMPLEX)
        return set->radius * em_min_entry(set->d, cost);
    em_lmo(set, 1, cost, reply);
    return em_dot(set->d, cost, reply);
}

void em_bracket_offer_side(em_bracket *bracket, em_side side, const double *z, double bound)
{
    size_t at = bracket->at[side];
    if ((side == EM_X ? em_monitor_upper : em_monitor_lower)(bracket->monitor, bound))
        memmove(bracket->best + at, z + at, bracket->sets[side]->d * sizeof *z);
    if (bracket->widest_scale > 0) {
        double size = fmax(fabs(bracket->monitor->value), 1);
        bracket->monitor->scale = fmin(bracket->widest_scale, size);
        bracket->monitor->floor = fmin(bracket->widest_floor, 16 * DBL_EPSILON * size);
    }
}

double em_bracket_offer(em_bracket *bracket, const double *z, const double level[2],
                        const double *field)
{
    size_t n = bracket->at[EM_Y];
    double upper = level[EM_X] - least_cost(bracket->sets[EM_Y], field + n, bracket->reply);
    double lower = level[EM_Y] + least_cost(bracket->sets[EM_X], field, bracket->reply);
    em_bracket_offer_side(bracket, EM_X, z, upper);
    em_bracket_offer_side(bracket, EM_Y, z, lower);
    return upper - lower;
}

em_status em_bracket_blocks(const em_bracket *bracket, bool entropy, em_block blocks[2])
{
    EM_EACH_SIDE (side) {
        const em_set *set = bracket->sets[side];
        bool suits = set->kind == EM_SIMPLEX || (set->kind == EM_BALL && set->p == 1);
        em_prox prox = entropy && suits ? EM_PROX_ENTROPY : EM_PROX_EUCLID;
        EM_TRY(em_mirror_init(bracket->monitor->ctx, set, prox, 1, &blocks[side].mirror));
        double radius = em_set_radius(set);
        blocks[side].share = blocks[side].mirror.kappa * radius * radius;
    }
    return EM_OK;
}

double em_block_dual_norm(const em_block *block, size_t count, const double *gradient)
{
    return block->mirror.prox == EM_PROX_ENTROPY ? em_max_abs(count, gradient)
                                                 : sqrt(em_dot(count, gradient, gradient));
}
