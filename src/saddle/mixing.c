/* Projected gradient steps on both sides at once, with Anderson's mixing. Where each side is curved
 * this takes a fraction of mirror prox's passes. It may fail, so it stops once it is slow. */
#include "saddle/saddle.h"

#include "base/vector.h"
#include "convex/anderson.h"

#include <math.h>
#include <string.h>

enum { DEPTH = 8, PATIENCE = 10 /* steps without a better gap */ };

/* One secant sees a side's mean curvature, and not its greatest. */
static const double CAUTION = 0.3;

typedef struct {
    const em_saddle *saddle;
    em_anderson mixer;
    double step[2], gap; /* the gap of z's own tangents */
    double *z, *field, *image, *residual, *trial, *trial_field, *work;
} mixing_run;

double em_saddle_softness(const em_bracket *bracket, em_side side, const double *z,
                          const double *field, const double *other_z, const double *other_field)
{
    const em_set *set = bracket->sets[side];
    size_t at = bracket->at[side];
    double count = 0, sum = 0, squares = 0;
    for (size_t i = at; i < at + set->d; i++) {
        double change = z[i] == other_z[i] ? 0 : field[i] - other_field[i];
        count += z[i] != other_z[i];
        sum += change;
        squares += change * change;
    }
    squares -= set->kind == EM_SIMPLEX ? sum * sum / count : 0;
    return sqrt(em_squared_distance(set->d, z + at, other_z + at) / squares);
}

static void descend(const mixing_run *run, em_side side, const double *z, const double *field,
                    double *out)
{
    const em_set *set = run->saddle->bracket->sets[side];
    size_t at = run->saddle->bracket->at[side];
    em_combine(set->d, 1, z + at, -run->step[side], field + at, out + at);
    em_project(set, 1, out + at, out + at, run->work);
}

/* Puts the trial pair in the sets, certifies it, and returns its gap; NaN if the run is over. */
static double offer_trial(mixing_run *run)
{
    const em_bracket *bracket = run->saddle->bracket;
    if (em_first_nonfinite(bracket->size, run->trial, false) < bracket->size)
        return NAN;
    EM_EACH_SIDE (side) {
        double *own = run->trial + bracket->at[side];
        /* Twice, since from far away rounding leaves a point outside. */
        for (int round = 0; round < 2; round++)
            em_project(bracket->sets[side], 1, own, own, run->work);
    }
    double gap = em_saddle_offer(run->saddle, run->trial, run->trial_field);
    return em_monitor_step(bracket->monitor, 0) ? NAN : gap;
}

static void keep_trial(mixing_run *run, double gap)
{
    memcpy(run->z, run->trial, run->saddle->bracket->size * sizeof *run->z);
    memcpy(run->field, run->trial_field, run->saddle->bracket->size * sizeof *run->z);
    run->gap = gap;
}

/* Fits each side's step to its own curvature. False if a side has none. */
static bool fit_steps(mixing_run *run)
{
    const em_bracket *bracket = run->saddle->bracket;
    EM_EACH_SIDE (side) {
        memcpy(run->trial, run->z, bracket->size * sizeof *run->z);
        descend(run, side, run->z, run->field, run->trial);
        if (isnan(offer_trial(run)))
            return false;
        double softness =
            em_saddle_softness(bracket, side, run->z, run->field, run->trial, run->trial_field);
        if (isinf(softness))
            return false;
        run->step[side] = softness > 0 ? CAUTION * softness : run->step[side];
    }
    return true;
}

/* Mixes from z while that gains, and leaves the best pair there. False if the run is over. */
static bool mix(mixing_run *run)
{
    const em_bracket *bracket = run->saddle->bracket;
    const double *z = run->z, *field = run->field;
    em_anderson_clear(&run->mixer);
    for (int idle = 0; idle < PATIENCE; z = run->trial, field = run->trial_field) {
        EM_EACH_SIDE (side) {
            size_t at = bracket->at[side];
            double weight = 1 / sqrt(run->step[side]);
            descend(run, side, z, field, run->image);
            em_combine(bracket->sets[side]->d, weight, run->image + at, -weight, z + at,
                       run->residual + at);
        }
        em_anderson_push(&run->mixer, run->image, run->residual);
        if (!em_anderson_extrapolate(&run->mixer, run->trial))
            memcpy(run->trial, run->image, bracket->size * sizeof *z);
        double gap = offer_trial(run);
        if (isnan(gap))
            return false;
        idle = gap < 0.9 * run->gap ? 0 : idle + 1;
        if (idle == 0)
            keep_trial(run, gap);
    }
    return true;
}

em_status em_saddle_mixing(const em_saddle *saddle, const double steps[2], const double *start)
{
    const em_bracket *bracket = saddle->bracket;
    em_context *ctx = bracket->monitor->ctx;
    const em_scratch *mark = ctx->scratch;
    mixing_run run = {saddle, .step = {steps[EM_X], steps[EM_Y]}, .work = em_bracket_work(bracket)};
    double **pairs[] = {&run.z,        &run.field, &run.image,
                        &run.residual, &run.trial, &run.trial_field};
    for (size_t k = 0; k < sizeof pairs / sizeof *pairs; k++)
        *pairs[k] = EM_NEW(ctx, double, bracket->size);
    EM_TRY(em_anderson_start(ctx, bracket->size, bracket->size, DEPTH, &run.mixer));
    memcpy(run.trial, start, bracket->size * sizeof *start);
    keep_trial(&run, offer_trial(&run));
    for (double before = INFINITY; run.gap < before / 2;) {
        before = run.gap;
        if (!fit_steps(&run) || !mix(&run))
            break;
    }
    em_release(ctx, mark);
    return ctx->status;
}
