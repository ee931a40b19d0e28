/* A primal-dual interior-point method on the saddle form. It does not mind scaling, conditioning or
 * kinks. Each finite end of a slope's range is a pair, and envelope.h adds the penalty's. */
#include "erm/methods.h"

#include "base/vector.h"
#include "convex/interior.h"
#include "erm/envelope.h"

#include <string.h>

enum { MAX_CLEANING_STEPS = 3, MAX_IDLE_STEPS = 12, REFINEMENTS = 3 };

typedef struct {
    em_fit *fit;
    em_normal normal;
    em_envelope envelope;
    /* The first `lower_ends` pairs are u - lo, the rest up to `ends` are hi - u, and the envelope's
     * follow. */
    size_t lower_ends, ends, pairs;
    uint32_t *sample; /* of each end */
    double *slack, *price;
    double *x, *dx, *candidate;       /* points */
    double *u, *du, *mismatch, *give; /* samples: du = give * (mismatch + barrier + dz) */
    double *samples;
    bool careful; /* factor by QR, and refine every solve */
    int cleaning_steps, idle_steps, refinements;
} interior;

static double end_sign(const interior *run, size_t k)
{
    return k < run->lower_ends ? 1 : -1;
}

static bool factor(void *data)
{
    interior *run = data;
    const em_model *model = run->fit->model;
    double *bend = run->samples, c = model->logistic ? 0 : model->c;
    em_model_predict(model, run->x, run->mismatch);
    for (size_t i = 0; i < model->n; i++) {
        run->mismatch[i] -= model->logistic ? 0 : model->y[i] + c * run->u[i];
        bend[i] = c * model->w[i];
    }
    for (size_t k = 0; k < run->ends; k++) {
        size_t i = run->sample[k];
        bend[i] += (run->price[k] + (model->logistic ? model->w[i] : 0)) / run->slack[k];
        if (model->logistic)
            run->mismatch[i] -= end_sign(run, k) * log(run->slack[k]);
    }
    for (size_t i = 0; i < model->n; i++) {
        run->give[i] = model->w[i] / bend[i];
        run->samples[i] = model->w[i] * run->give[i];
    }
    if (em_normal_form(run->fit->ctx, &run->normal, run->samples, model->l2) != EM_OK)
        return false;
    if (run->pairs > run->ends)
        em_envelope_add_curvature(&run->envelope, run->x, &run->normal);
    return em_normal_factor(&run->normal, run->normal.size, NULL);
}

/* Adds a step of x, and the step of u that it causes, to the direction, and sets the pairs' part.
 */
static void extend(const interior *run, const double *step, const double *target, double *d_slack,
                   double *d_price)
{
    const em_model *model = run->fit->model;
    em_axpy(model->d + 1, 1, step, run->dx);
    em_model_predict(model, step, run->samples);
    for (size_t i = 0; i < model->n; i++)
        run->du[i] += run->give[i] * run->samples[i];
    for (size_t k = 0; k < run->ends; k++)
        d_slack[k] = end_sign(run, k) * run->du[run->sample[k]];
    if (run->pairs > run->ends)
        em_envelope_slack_direction(&run->envelope, run->dx, d_slack + run->ends);
    for (size_t k = 0; k < run->pairs; k++)
        d_price[k] = (target[k] - run->price[k] * d_slack[k]) / run->slack[k] - run->price[k];
}

/* Minus the gradient in x of the saddle function, without the envelope, after the whole step. */
static void unbalance(const interior *run, double *out)
{
    const em_model *model = run->fit->model;
    for (size_t i = 0; i < model->n; i++)
        run->samples[i] = -model->w[i] * (run->u[i] + run->du[i]);
    em_model_adjoint(model, run->samples, out);
    for (size_t j = 0; j < model->d; j++)
        out[j] -= model->l2 * (run->x[j] + run->dx[j] - model->center[j]);
}

static void solve(void *data, const double *target, double *d_slack, double *d_price)
{
    const interior *run = data;
    const em_model *model = run->fit->model;
    bool enveloped = run->pairs > run->ends;
    double *step = run->candidate;
    em_fill(model->d + 1, 0, run->dx);
    em_fill(model->n, 0, run->du);
    for (size_t k = 0; k < run->ends; k++)
        run->du[run->sample[k]] += end_sign(run, k) * target[k] / run->slack[k];
    for (size_t i = 0; i < model->n; i++)
        run->du[i] = run->give[i] * (run->mismatch[i] + run->du[i] / model->w[i]);
    unbalance(run, step);
    if (enveloped)
        em_envelope_add_side(&run->envelope, target + run->ends, step);
    em_normal_solve(&run->normal, step);
    extend(run, step, target, d_slack, d_price);

    for (int k = 0; k < run->refinements; k++) {
        const double *price = run->price + run->ends, *change = d_price + run->ends;
        unbalance(run, step);
        for (size_t j = 0, d = model->d; enveloped && j < d; j++)
            step[j] -= (price[j] + change[j]) - (price[d + j] + change[d + j]);
        em_normal_solve(&run->normal, step);
        extend(run, step, target, d_slack, d_price);
    }
}

/* Interior points are never sparse, so zeros are made, if the gap allows it. */
static bool clean(interior *run)
{
    const em_model *model = run->fit->model;
    if (model->l1 == 0 && !(model->ball && model->ball->p == 1))
        return true;
    for (size_t j = 0; j < model->d; j++)
        if (em_envelope_pinches(&run->envelope, j))
            run->candidate[j] = 0;
    return em_fit_prefer(run->fit, run->candidate) || run->cleaning_steps++ == MAX_CLEANING_STEPS;
}

static bool advance(void *data, double step, double dual_step)
{
    (void)dual_step;
    interior *run = data;
    em_fit *fit = run->fit;
    const em_model *model = fit->model;
    em_axpy(model->d + 1, step, run->dx, run->x);
    em_axpy(model->n, step, run->du, run->u);
    memcpy(run->candidate, run->x, (model->d + 1) * sizeof *run->x);
    em_penalty_confine(model, run->candidate);
    em_fit_try_pair(fit, run->candidate, run->u);
    bool stop = em_fit_step(fit, 6);
    if (em_monitor_converged(fit->monitor))
        return clean(run);
    double complementarity = em_dot(run->pairs, run->slack, run->price);
    /* A gap far above the complementarity comes from inexact solves. */
    bool inexact = em_monitor_gap(fit->monitor) > 5 * complementarity;
    run->refinements = run->careful || inexact ? REFINEMENTS : 0;
    if (complementarity < 1e-3 * em_monitor_target(fit->monitor))
        run->idle_steps++;
    else if (!run->careful && complementarity < 1e-4 * em_monitor_gap(fit->monitor))
        run->idle_steps += 3;
    return stop || run->idle_steps >= MAX_IDLE_STEPS;
}

/* Each slope starts in the middle of its range, or one unit inside a half line. */
static void start_ends(interior *run, double value)
{
    const em_model *model = run->fit->model;
    for (size_t i = 0; i < model->n; i++) {
        double lo = model->lo[i], hi = model->hi[i];
        run->u[i] = isinf(lo) ? (isinf(hi) ? 0 : hi - 1) : isinf(hi) ? lo + 1 : (lo + hi) / 2;
    }
    size_t k = 0;
    for (int upper = 0; upper < 2; upper++) {
        run->lower_ends = k;
        for (size_t i = 0; i < model->n; i++) {
            double slack = upper ? model->hi[i] - run->u[i] : run->u[i] - model->lo[i];
            if (isinf(slack))
                continue;
            run->sample[k] = (uint32_t)i;
            run->slack[k] = slack;
            run->price[k++] = model->w[i] * value / slack;
        }
    }
    run->ends = k;
}

static em_status run_interior(em_fit *fit, bool careful)
{
    const em_model *model = fit->model;
    em_context *ctx = fit->ctx;
    size_t n = model->n, size = model->d + 1, extra = em_envelope_pairs(model);
    interior run = {.fit = fit,
                    .careful = careful,
                    .sample = EM_NEW(ctx, uint32_t, 2 * n),
                    .slack = EM_NEW(ctx, double, 2 * n + extra),
                    .price = EM_NEW(ctx, double, 2 * n + extra),
                    .x = EM_NEW(ctx, double, size),
                    .dx = EM_NEW(ctx, double, size),
                    .candidate = EM_NEW(ctx, double, size),
                    .u = EM_NEW(ctx, double, n),
                    .du = EM_NEW(ctx, double, n),
                    .mismatch = EM_NEW(ctx, double, n),
                    .give = EM_NEW(ctx, double, n),
                    .samples = EM_NEW(ctx, double, n)};
    EM_TRY(em_normal_new(ctx, &model->X, model->intercept, &run.normal));
    run.normal.by_qr = careful;
    em_monitor_switch(fit->monitor, "interior_point");
    double value = em_fit_try(fit, run.x);
    if (em_fit_over(fit))
        return ctx->status;
    start_ends(&run, value);
    run.pairs = run.ends + extra;
    if (extra > 0)
        EM_TRY(em_envelope_start(fit, value, fmax(em_sum_abs(n, model->y) / (double)n, 1e-100),
                                 run.slack + run.ends, run.price + run.ends, &run.envelope));
    em_interior problem = {run.pairs, run.slack, run.price, &run, factor, solve, advance, true};
    return em_interior_point(ctx, &problem);
}

em_status em_erm_interior(em_fit *fit)
{
    const em_scratch *mark = fit->ctx->scratch;
    EM_TRY(run_interior(fit, false));
    em_release(fit->ctx, mark);
    if (!em_fit_over(fit))
        EM_TRY(run_interior(fit, true));
    if (!em_fit_over(fit))
        em_fit_allow_rounding(fit);
    return fit->ctx->status;
}
