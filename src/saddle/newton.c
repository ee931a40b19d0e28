/* Saddle points are the projections P(w) of the zeros of  step G(P(w)) + w - P(w).  Levenberg and
 * Marquardt's method looks for one, with a Jacobian from differences. It may well fail at a kink,
 * which costs only time, since each pair is certified by itself. */
#include "saddle/saddle.h"

#include "base/linalg.h"
#include "base/vector.h"

#include <math.h>
#include <string.h>

enum { MAX_SIZE = 600, MAX_STEPS = 60, MAX_REJECTIONS = 12 };

typedef struct {
    const em_saddle *saddle;
    size_t d;
    double radius[2], step[2];
    double *z, *field, *work;
    double *w, *residual, *trial, *trial_residual, *slope;
    double *derivatives, *gram, *factor; /* a row of `derivatives` for each entry of w */
} newton_run;

/* Each side is measured in its own radius. Returns the squared size of the residual. */
static double residual_at(const newton_run *run, const double *w, double *residual)
{
    em_bracket *bracket = run->saddle->bracket;
    EM_EACH_SIDE (side) {
        double *own = run->z + bracket->at[side];
        em_scale(bracket->sets[side]->d, run->radius[side], w + bracket->at[side], own);
        em_project(bracket->sets[side], 1, own, own, run->work);
    }
    if (isnan(em_saddle_offer(run->saddle, run->z, run->field))) {
        em_fill(run->d, NAN, residual);
        return NAN;
    }
    EM_EACH_SIDE (side) {
        size_t at = bracket->at[side], d = bracket->sets[side]->d;
        em_combine(d, 1, w + at, -1 / run->radius[side], run->z + at, residual + at);
        em_axpy(d, run->step[side], run->field + at, residual + at);
    }
    return em_dot(run->d, residual, residual);
}

static void linearise(const newton_run *run)
{
    const double h = 1e-8;
    size_t d = run->d;
    for (size_t k = 0; k < d && !em_monitor_done(run->saddle->bracket->monitor); k++) {
        double *row = run->derivatives + k * d;
        memcpy(run->trial, run->w, d * sizeof *row);
        run->trial[k] += h;
        residual_at(run, run->trial, row);
        em_combine(d, 1 / h, row, -1 / h, run->residual, row);
    }
    em_gram(EM_AS_IS, d, d, 1, run->derivatives, 0, run->gram);
    em_matvec(EM_AS_IS, d, d, 1, run->derivatives, run->residual, 0, run->slope);
}

/* The squared residual after a step with this damping; NaN if there is none. */
static double try_step(const newton_run *run, double damping)
{
    size_t d = run->d;
    memcpy(run->factor, run->gram, d * d * sizeof *run->gram);
    for (size_t k = 0; k < d; k++)
        run->factor[k * d + k] += damping;
    if (!em_cholesky(d, run->factor))
        return NAN;
    memcpy(run->trial, run->slope, d * sizeof *run->slope);
    em_cholesky_solve(d, run->factor, 1, run->trial);
    em_combine(d, 1, run->w, -1, run->trial, run->trial);
    return residual_at(run, run->trial, run->trial_residual);
}

static void iterate(const newton_run *run)
{
    em_monitor *monitor = run->saddle->bracket->monitor;
    size_t bytes = run->d * sizeof *run->w;
    double size = residual_at(run, run->w, run->residual), damping = size;
    for (int k = 0; k < MAX_STEPS && size > 0 && !em_monitor_step(monitor, 0); k++) {
        linearise(run);
        double reached = try_step(run, damping);
        for (int rejections = 0; !(reached < size); rejections++) {
            if (rejections == MAX_REJECTIONS || em_monitor_done(monitor))
                return;
            damping = fmax(8 * damping, 1e-16);
            reached = try_step(run, damping);
        }
        damping /= 16;
        size = reached;
        memcpy(run->w, run->trial, bytes);
        memcpy(run->residual, run->trial_residual, bytes);
    }
}

em_status em_saddle_newton(const em_saddle *saddle)
{
    const em_bracket *bracket = saddle->bracket;
    em_monitor *monitor = bracket->monitor;
    em_context *ctx = monitor->ctx;
    size_t d = bracket->size;
    if (d > MAX_SIZE || em_monitor_done(monitor))
        return ctx->status;
    const em_scratch *mark = ctx->scratch;
    newton_run run = {saddle, .d = d};
    double **pairs[] = {&run.z,     &run.field,          &run.w,    &run.residual,
                        &run.trial, &run.trial_residual, &run.slope};
    for (size_t k = 0; k < sizeof pairs / sizeof *pairs; k++)
        *pairs[k] = EM_NEW(ctx, double, d);
    run.derivatives = em_alloc(ctx, d * d, sizeof(double));
    run.gram = em_alloc(ctx, d * d, sizeof(double));
    run.factor = em_alloc(ctx, d * d, sizeof(double));
    run.work = em_bracket_work(bracket);
    EM_TRY(ctx->status);
    saddle->evaluate(saddle->data, bracket->best, run.field);
    EM_EACH_SIDE (side) {
        size_t at = bracket->at[side];
        run.radius[side] = fmax(em_set_radius2(bracket->sets[side]), 1e-150);
        run.step[side] = run.radius[side] / (monitor->scale + monitor->floor);
        em_combine(bracket->sets[side]->d, 1 / run.radius[side], bracket->best + at,
                   -run.step[side], run.field + at, run.w + at);
    }
    monitor->method = "newton";
    if (em_first_nonfinite(d, run.w, false) == d)
        iterate(&run);
    em_release(ctx, mark);
    return ctx->status;
}
