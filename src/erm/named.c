/* Runs a named stochastic method in any of the four cases. What the method lacks is added in
 * stages: smoothing (c / 2) (u - anchor)^2 in the conjugate, and curvature about a centre. */
#include "erm/methods.h"

#include "base/vector.h"
#include "erm/normal.h"
#include "erm/stage.h"

#include <string.h>

enum { MAX_CORRECTED_COLUMNS = 1000, KATYUSHA_RESTART = 60 };

typedef struct {
    em_round *round;
    bool needs_smoothness, needs_curvature, pins_intercept, accelerated, lazy;
} recipe;

static recipe recipe_of(em_erm_method method)
{
    const em_primal_round_table *primal = em_primal_rounds();
    const em_dual_round_table *dual = em_dual_rounds();
    const recipe recipes[] = {
        [EM_ERM_SGD] = {primal->sgd, .lazy = true},
        [EM_ERM_SVRG] = {primal->svrg, .needs_smoothness = true, .lazy = true},
        [EM_ERM_SAGA] = {primal->saga, .needs_smoothness = true, .lazy = true},
        [EM_ERM_SDCA] = {dual->sdca, .needs_curvature = true, .pins_intercept = true},
        [EM_ERM_APCG] = {dual->apcg, true, true, true, .accelerated = true},
        [EM_ERM_SPDC] = {dual->spdc, true, true, true, .accelerated = true},
        [EM_ERM_KATYUSHA] = {primal->katyusha, .needs_smoothness = true, .pins_intercept = true,
                             .accelerated = true}};
    return recipes[method];
}

typedef struct {
    em_fit *fit;
    recipe method;
    bool halving;
    em_stage stage;
    double smoothing, curvature;
    double natural_c; /* the loss's c, or a smoothing in the units of y */
    double *y, *center;
    em_normal normal; /* only with no penalty */
} schedule;

/* Sets the stage's problem around the present pair, and returns the passes to spend on it. */
static double begin_stage(schedule *run)
{
    const em_model *model = run->fit->model;
    em_stage *stage = &run->stage;
    em_model *own = &stage->model;
    double n = (double)model->n;
    if (run->smoothing > 0) {
        own->c = run->smoothing;
        em_combine(model->n, 1, model->y, run->halving ? 0 : -own->c, stage->u, run->y);
        own->y = run->y;
    }
    own->l2 = model->l2 + run->curvature;
    bool moves = run->curvature > 0 && !run->halving;
    memcpy(run->center, moves ? stage->x : model->center, model->d * sizeof *run->center);
    run->center[model->d] = stage->x[model->d];
    own->center = run->center;
    stage->smoothness = stage->longest / (own->c > 0 ? own->c : run->natural_c);
    em_stage_restart(stage);

    if (run->method.accelerated && own->l2 == 0 && !(run->halving && run->smoothing > 0))
        return KATYUSHA_RESTART;
    if (run->smoothing == 0 && run->curvature == 0 && stage->bias == 0)
        return INFINITY;
    double hardness = own->l2 > 0 ? stage->smoothness / (n * own->l2) : run->natural_c / own->c;
    if (run->halving)
        return 6 * (1 + (run->method.accelerated ? sqrt(hardness) : hardness));
    return run->method.accelerated ? fmax(12, 3 * sqrt(hardness)) : 12;
}

/* With no penalty a dual point needs v = 0. This moves u there, each entry by its room to move. */
static em_status certify_corrected(schedule *run)
{
    em_fit *fit = run->fit;
    const em_model *model = fit->model;
    const double *u = model->c > 0 ? fit->at.slope : run->stage.u;
    double *room = fit->at.curvature, *samples = fit->at.z, *step = fit->at.v;
    for (size_t i = 0; i < model->n; i++) {
        if (model->c == 0)
            room[i] = fmax(fmin(u[i] - model->lo[i], model->hi[i] - u[i]), 0);
        samples[i] = model->w[i] * room[i];
    }
    EM_TRY(em_normal_form(fit->ctx, &run->normal, samples, 0));
    if (!em_normal_factor(&run->normal, run->normal.size, NULL))
        return EM_OK;
    for (size_t i = 0; i < model->n; i++)
        samples[i] = -model->w[i] * u[i];
    em_model_adjoint(model, samples, step);
    em_normal_solve(&run->normal, step);
    em_model_predict(model, step, samples);
    for (size_t i = 0; i < model->n; i++)
        samples[i] = u[i] + room[i] * samples[i];
    em_fit_certify(fit, samples);
    return EM_OK;
}

static em_status certify(schedule *run)
{
    em_fit *fit = run->fit;
    em_penalty_confine(fit->model, run->stage.x);
    em_fit_try(fit, run->stage.x);
    if (run->normal.matrix)
        return (size_t)fit->monitor->iterations % (1 + fit->model->d / 16) ? EM_OK
                                                                           : certify_corrected(run);
    if (fit->model->c > 0)
        em_fit_certify_slopes(fit);
    if (fit->model->c == 0 || run->method.needs_curvature)
        em_fit_certify(fit, run->stage.u);
    return EM_OK;
}

static em_status plan(schedule *run)
{
    em_fit *fit = run->fit;
    const em_model *model = fit->model;
    em_context *ctx = fit->ctx;
    em_stage *stage = &run->stage;
    size_t n = model->n;
    run->y = em_new_samples(ctx, n);
    run->center = EM_NEW(ctx, double, model->d + 1);
    bool curved = model->l2 > 0 || run->method.needs_curvature;
    EM_TRY(em_stage_new(fit, run->method.pins_intercept && curved, stage));
    em_stage_measure(stage);
    if (run->method.lazy && model->X.start && !model->ball) {
        stage->current = EM_NEW(ctx, uint32_t, model->d);
        stage->powers = EM_NEW(ctx, double, 2 * n + 1);
        stage->sums = EM_NEW(ctx, double, 2 * n + 1);
    }
    if (em_model_unpenalised(model) && model->d <= MAX_CORRECTED_COLUMNS)
        em_normal_new(ctx, &model->X, model->intercept, &run->normal);

    double size = em_sum_abs(n, model->y) / (double)n, start = run->halving ? 1 : 0.3;
    run->natural_c =
        model->c > 0 ? model->c : (size > 0 ? size : 1) / fmax(-model->lo[0], model->hi[0]);
    if (run->method.needs_smoothness && model->c == 0)
        run->smoothing = start * run->natural_c;
    if (run->method.needs_curvature && model->l2 == 0)
        run->curvature = start * stage->longest / ((double)n * run->natural_c);
    return ctx->status;
}

em_status em_erm_named(em_fit *fit, em_erm_method method, bool halving)
{
    schedule run = {.fit = fit, .method = recipe_of(method), .halving = halving};
    em_stage *stage = &run.stage;
    EM_TRY(plan(&run));
    em_monitor_switch(fit->monitor, em_erm_method_names[method]);
    em_fit_try(fit, fit->x);
    for (;;) {
        for (double left = begin_stage(&run); left > 0; stage->rounds++) {
            double passes = run.method.round(stage, em_fit_passes_left(fit));
            left -= passes;
            EM_TRY(certify(&run));
            if (em_fit_step(fit, passes))
                return fit->ctx->status;
        }
        if (run.smoothing > 0 && !run.method.needs_curvature)
            em_erm_kernels()->evaluate(&stage->model, stage->x, &stage->at);
        if (halving && run.smoothing + run.curvature > 1e-100) {
            run.smoothing /= 2;
            run.curvature /= 2;
        }
    }
}
