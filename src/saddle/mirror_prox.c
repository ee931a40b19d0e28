/* Mirror prox on a saddle, certified by the mean of its tangents. Restarts make the convergence
 * linear wherever the gap grows at least quadratically away from the solutions. */
#include "saddle/saddle.h"

#include "base/vector.h"

#include <math.h>
#include <string.h>

typedef struct {
    const em_saddle *saddle;
    em_monotone method;
    em_tangents mean;
    double value, passes; /* f at the last point, and the work not yet counted */
    em_prox_options options;
    bool wants_restart;
    em_monitor progress;
    int64_t started; /* the iteration of the last restart */
    double start_gap, *start;
    em_block blocks[2];
    double judged_passes, judged_gap;
    double *last_z, *last_field; /* of the step before */
} prox_run;

static bool field(void *data, const double *z, double *G)
{
    prox_run *run = data;
    const em_bracket *bracket = run->saddle->bracket;
    run->value = run->saddle->evaluate(run->saddle->data, z, G);
    run->passes += run->saddle->passes;
    return bracket->monitor->ctx->status == EM_OK && isfinite(run->value) &&
           em_first_nonfinite(bracket->size, G, false) == bracket->size;
}

static double softness(const prox_run *run, em_side side, const double *u, const double *G)
{
    return em_saddle_softness(run->saddle->bracket, side, u, G, run->last_z, run->last_field);
}

/* One side is often far more curved than the other, so the ratio of their steps moves towards that
 * of their softness. */
static void rebalance(prox_run *run, const double *u, const double *G)
{
    em_block *blocks = run->blocks;
    double ratio = softness(run, EM_X, u, G) / blocks[EM_X].share /
                   (softness(run, EM_Y, u, G) / blocks[EM_Y].share);
    if (run->started > 0 && isnormal(ratio) && fabs(log2(ratio)) > 3) {
        double change = pow(fmin(fmax(ratio, 1e-4), 1e4), 0.25);
        blocks[EM_X].share *= change;
        blocks[EM_Y].share /= change;
    }
}

static void examine_last_point(prox_run *run, const double *u, const double *G, double mean_gap)
{
    em_bracket *bracket = run->saddle->bracket;
    double level[2];
    em_tangent_levels(bracket, u, run->value, G, level);
    double last_gap = em_bracket_offer(bracket, u, level, G), gap = fmin(last_gap, mean_gap);
    int64_t total = bracket->monitor->iterations;
    run->wants_restart = run->options.start &&
                         (gap <= 0.2 * run->start_gap || total - run->started >= total / 2 + 4);
    if (run->wants_restart) {
        memcpy(run->start, mean_gap < last_gap ? run->mean.z : u, bracket->size * sizeof *u);
        rebalance(run, u, G);
        run->start_gap = gap;
        run->started = total;
    }
    memcpy(run->last_z, u, bracket->size * sizeof *u);
    memcpy(run->last_field, G, bracket->size * sizeof *G);
}

/* A try with a limit ends early if, at its latest rate, it would overrun that limit by far. */
static void judge_try(prox_run *run)
{
    const em_monitor *monitor = run->saddle->bracket->monitor;
    double passes = run->progress.passes, limit = run->options.max_passes;
    if (limit == 0 || passes < fmax(fmax(limit / 16, 16), 2 * run->judged_passes))
        return;
    double gap = em_monitor_gap(monitor);
    if (run->judged_passes > 0 && log(run->judged_gap / gap) / (passes - run->judged_passes) <
                                      log(gap / em_monitor_target(monitor)) / (4 * limit))
        run->progress.rule.max_passes = passes;
    run->judged_passes = passes;
    run->judged_gap = gap;
}

static bool stop(void *data, const double *u, const double *G, double step)
{
    prox_run *run = data;
    em_bracket *bracket = run->saddle->bracket;
    em_tangents_add(bracket, &run->mean, step, u, run->value, G);
    double gap = em_bracket_offer(bracket, run->mean.z, run->mean.level, run->mean.field);
    if (run->options.pointwise)
        examine_last_point(run, u, G, gap);
    run->method.slack = 0.05 * em_monitor_gap(bracket->monitor);
    double passes = run->passes;
    run->passes = 0;
    judge_try(run);
    run->progress.rule.absolute = em_monitor_target(bracket->monitor);
    return em_monitor_step(bracket->monitor, passes) ||
           (run->options.gives_way &&
            em_monitor_follow(&run->progress, bracket->monitor, passes)) ||
           run->wants_restart;
}

em_status em_saddle_mirror_prox(const em_saddle *saddle, const em_block blocks[2],
                                em_prox_options options)
{
    const em_bracket *bracket = saddle->bracket;
    em_context *ctx = bracket->monitor->ctx;
    prox_run run = {.saddle = saddle,
                    .method = {2, run.blocks, &run, field, stop, options.step,
                               options.adaptive ? 0x1p40 * options.step : 0, 0},
                    .options = options,
                    .progress = em_monitor_inner(bracket->monitor, 0, options.max_passes),
                    .start_gap = INFINITY,
                    .start = EM_NEW(ctx, double, bracket->size),
                    .blocks = {blocks[EM_X], blocks[EM_Y]},
                    .last_z = EM_NEW(ctx, double, bracket->size),
                    .last_field = EM_NEW(ctx, double, bracket->size)};
    double *z = EM_NEW(ctx, double, bracket->size);
    EM_TRY(em_tangents_start(bracket, &run.mean));
    EM_EACH_SIDE (side)
        em_mirror_map(&blocks[side].mirror, z, run.start + bracket->at[side]);
    if (options.start)
        memcpy(run.start, options.start, bracket->size * sizeof *z);
    run.progress.patience = 4000 + 40 * (double)bracket->size;
    do {
        memcpy(z, run.start, bracket->size * sizeof *z);
        run.mean.weight = 0;
        run.wants_restart = false;
        EM_TRY(em_mirror_prox(ctx, &run.method, z));
    } while (run.wants_restart && !em_monitor_done(&run.progress) &&
             !em_monitor_done(bracket->monitor));
    return ctx->status;
}
