#include "saddle/saddle.h"

#include "base/vector.h"

#include <math.h>

double em_model_field(em_model *model, size_t x_size, const double *z, double *field)
{
    double value = em_model_evaluate(model, z, NULL, field);
    em_scale(model->d - x_size, -1, field + x_size, field + x_size);
    return value;
}

em_status em_tangents_start(const em_bracket *bracket, em_tangents *mean)
{
    em_context *ctx = bracket->monitor->ctx;
    *mean = (em_tangents){.z = EM_NEW(ctx, double, bracket->size),
                          .field = EM_NEW(ctx, double, bracket->size)};
    return ctx->status;
}

void em_tangent_levels(const em_bracket *bracket, const double *z, double value,
                       const double *field, double level[2])
{
    size_t n = bracket->at[EM_Y];
    level[EM_X] = value + em_dot(bracket->size - n, field + n, z + n);
    level[EM_Y] = value - em_dot(n, field, z);
}

double em_saddle_offer(const em_saddle *saddle, const double *z, double *field)
{
    em_bracket *bracket = saddle->bracket;
    double value = saddle->evaluate(saddle->data, z, field), level[2];
    bracket->monitor->passes += saddle->passes;
    if (!isfinite(value) || em_first_nonfinite(bracket->size, field, false) < bracket->size)
        return NAN;
    em_tangent_levels(bracket, z, value, field, level);
    return em_bracket_offer(bracket, z, level, field);
}

void em_tangents_add(const em_bracket *bracket, em_tangents *mean, double weight, const double *z,
                     double value, const double *field)
{
    mean->weight += weight;
    /* Written so that the two shares add up to exactly 1, and the mean stays in the sets. */
    double kept = 1 - weight / mean->weight, share = 1 - kept, level[2];
    em_tangent_levels(bracket, z, value, field, level);
    EM_EACH_SIDE (side)
        mean->level[side] = kept * mean->level[side] + share * level[side];
    em_combine(bracket->size, kept, mean->z, share, z, mean->z);
    em_combine(bracket->size, kept, mean->field, share, field, mean->field);
}

double em_saddle_horizon(const em_monitor *monitor, double passes)
{
    double steps = (double)monitor->rule.max_iterations;
    double affordable = ceil(monitor->rule.max_passes / passes);
    return steps > 0 && affordable > 0 ? fmin(steps, affordable) : steps + affordable;
}

bool em_saddle_check_is_due(const em_monitor *monitor, double *due)
{
    if (monitor->passes < *due)
        return false;
    *due = 1.05 * monitor->passes + 0.25;
    return true;
}
