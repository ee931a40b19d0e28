/* A side's worst case is a convex function of its own point, and a best reply gives its slope. */
#include "saddle/saddle.h"

#include "base/vector.h"
#include "convex/black_box.h"

#include <math.h>
#include <string.h>

/* f as a function of one side's point, with that side's sign. */
typedef struct {
    const em_saddle *saddle;
    em_side side;
    em_monitor monitor;
    double *z, *field;
    double accuracy;
    double *inexact; /* that of the running minimiser */
} one_side;

static em_status against_fixed(void *data, const double *point, double *value, double *slope)
{
    one_side *run = data;
    const em_bracket *bracket = run->saddle->bracket;
    size_t at = bracket->at[run->side], bytes = bracket->sets[run->side]->d * sizeof *point;
    memcpy(run->z + at, point, bytes);
    *value = em_side_sign(run->side) * run->saddle->evaluate(run->saddle->data, run->z, run->field);
    memcpy(slope, run->field + at, bytes);
    bracket->monitor->passes += run->saddle->passes;
    return bracket->monitor->ctx->status;
}

static em_status against_reply(void *data, const double *point, double *value, double *slope)
{
    one_side *run = data;
    em_bracket *bracket = run->saddle->bracket;
    double error;
    memcpy(run->z + bracket->at[run->side], point, bracket->sets[run->side]->d * sizeof *point);
    EM_TRY(em_saddle_reply(run->saddle, em_opponent(run->side), run->accuracy, run->z, &error));
    /* A reply that stalls understates the worst case, which is no sign that f is unfit. */
    *run->inexact = fmax(*run->inexact, error);
    EM_TRY(against_fixed(run, point, value, slope));
    em_bracket_offer_side(bracket, run->side, run->z, em_side_sign(run->side) * (*value + error));
    if (em_monitor_step(bracket->monitor, 0))
        run->monitor.rule.max_iterations = 1;
    return EM_OK;
}

/* Leaves the best point found in that side of run->z. */
static em_status minimise(one_side *run, em_black_box problem)
{
    const em_bracket *bracket = run->saddle->bracket;
    em_context *ctx = bracket->monitor->ctx;
    const em_scratch *mark = ctx->scratch;
    const em_set *set = bracket->sets[run->side];
    double *own = run->z + bracket->at[run->side], *point = EM_NEW(ctx, double, 2 * set->d);
    run->field = EM_NEW(ctx, double, bracket->size);
    EM_TRY(ctx->status);
    em_mirror mirror;
    EM_TRY(em_mirror_init(ctx, set, EM_PROX_EUCLID, 1, &mirror));
    problem.mirror = &mirror;
    problem.tilt = point + set->d;
    problem.data = run;
    run->inexact = &problem.inexact;
    problem.not_convex = EM_NOT_CONVEX_CONCAVE;
    memcpy(point, own, set->d * sizeof *own);
    em_status status = em_minimise_black_box(&problem, &run->monitor, point);
    run->inexact = NULL;
    EM_TRY(status);
    if (!isnan(point[0]))
        memcpy(own, point, set->d * sizeof *own);
    em_release(ctx, mark);
    return EM_OK;
}

em_status em_saddle_reply(const em_saddle *saddle, em_side side, double accuracy, double *z,
                          double *error)
{
    em_monitor *monitor = saddle->bracket->monitor;
    *error = 0;
    if (saddle->reply) {
        saddle->reply(saddle->data, side, z);
        return monitor->ctx->status;
    }
    one_side run = {saddle, side, em_monitor_inner(monitor, accuracy, 0), .z = z};
    EM_TRY(minimise(&run, (em_black_box){.evaluate = against_fixed}));
    *error = em_monitor_gap(&run.monitor);
    return EM_OK;
}

em_status em_saddle_level(const em_saddle *saddle)
{
    em_bracket *bracket = saddle->bracket;
    em_monitor *monitor = bracket->monitor;
    double target = em_monitor_target(monitor), *z = EM_NEW(monitor->ctx, double, bracket->size);
    for (em_side side = EM_X; side <= EM_Y && !em_monitor_done(monitor); side++) {
        monitor->method = "level";
        memcpy(z, bracket->best, bracket->size * sizeof *z);
        one_side run = {saddle, side, em_monitor_inner(monitor, 0.4 * target, 0), z,
                        .accuracy = 0.05 * target};
        EM_TRY(minimise(&run, (em_black_box){.evaluate = against_reply, .inexact = 10 * target}));
    }
    return monitor->ctx->status;
}
