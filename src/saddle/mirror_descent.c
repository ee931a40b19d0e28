/* z = prox(z, step G(z)), with each side's step sqrt(2 / N) R / B. Without a horizon N, the number
 * of the step takes its place. */
#include "saddle/saddle.h"

#include "base/vector.h"

#include <math.h>

static void offer(const em_saddle *saddle, const em_tangents *mean)
{
    if (saddle->certify)
        saddle->certify(saddle->data, mean->z);
    else
        em_bracket_offer(saddle->bracket, mean->z, mean->level, mean->field);
}

em_status em_saddle_mirror_descent(const em_saddle *saddle, const em_block blocks[2],
                                   double bound[2])
{
    const em_bracket *bracket = saddle->bracket;
    em_monitor *monitor = bracket->monitor;
    em_context *ctx = monitor->ctx;
    size_t d = bracket->size;
    double *z = EM_NEW(ctx, double, 3 * d);
    em_tangents mean;
    EM_TRY(em_tangents_start(bracket, &mean));
    double *theta = z + d, *field = z + 2 * d;
    EM_EACH_SIDE (side) {
        size_t at = bracket->at[side];
        em_block_step(&blocks[side], theta + at, 0, field + at, theta + at, z + at);
    }
    double horizon = em_saddle_horizon(monitor, saddle->passes), due = 0;
    do {
        double value = saddle->evaluate(saddle->data, z, field);
        if (!isfinite(value) || em_first_nonfinite(d, field, false) < d)
            return em_fail(ctx, EM_INVALID, "f or its gradient is not finite inside the domain");
        double rate = sqrt(2 / fmax(horizon, (double)monitor->iterations + 1));
        em_tangents_add(bracket, &mean, rate, z, value, field);
        if (!saddle->certify || em_saddle_check_is_due(monitor, &due))
            offer(saddle, &mean);
        EM_EACH_SIDE (side) {
            const em_block *block = &blocks[side];
            size_t at = bracket->at[side], size = bracket->sets[side]->d;
            bound[side] = fmax(bound[side], em_block_dual_norm(block, size, field + at));
            double reach = bound[side] * sqrt(block->share);
            if (reach > 0)
                em_block_step(block, theta + at, rate / reach, field + at, theta + at, z + at);
        }
    } while (!em_monitor_step(monitor, saddle->passes));
    offer(saddle, &mean);
    return ctx->status;
}
