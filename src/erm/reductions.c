/* Methods that solve a related problem by `auto`, and certify its answer on the real one. */
#include "erm/methods.h"

#include "base/vector.h"
#include "erm/normal.h"

#include <cblas.h>
#include <string.h>

/* With X X' = T T', the square T serves as the data: its solution s gives x = X' T'^-1 s. */
em_status em_erm_row_space(em_fit *fit)
{
    const em_model *model = fit->model;
    em_context *ctx = fit->ctx;
    size_t n = model->n;
    double *x = EM_NEW(ctx, double, model->d + 1), *table = EM_NEW(ctx, double, (n * n));
    em_matrix columns;
    em_normal kernel;
    EM_TRY(em_matrix_transposed(ctx, &model->X, &columns));
    EM_TRY(em_normal_new(ctx, &columns, false, &kernel));
    em_fill(model->d, 1, x);
    EM_TRY(em_normal_form(ctx, &kernel, x, 0));
    if (!em_normal_factor(&kernel, n, NULL))
        return EM_OK;
    for (size_t i = 0; i < n; i++)
        if (kernel.scale[i] > 0)
            em_scale(i + 1, 1 / kernel.scale[i], kernel.factor + i * n, table + i * n);

    em_model square;
    em_fit inner;
    double share = (double)(n * n) / (double)(em_matrix_entries(&model->X) + 1);
    em_monitor monitor = em_fit_inner_monitor(fit, fit->monitor->rule.absolute / 2, share);
    monitor.rule.tol = fit->monitor->rule.tol / 2;
    monitor.floor = fit->monitor->floor;
    EM_TRY(em_model_with_columns(ctx, model, em_dense_view(n, n, table), &square));
    EM_TRY(em_fit_start(&square, &monitor, fit->seed, &inner));
    EM_TRY(em_erm_auto_whole(&inner));

    cblas_dtrsv(CblasRowMajor, CblasLower, CblasTrans, CblasNonUnit, (int)n, kernel.factor, (int)n,
                inner.x, 1);
    for (size_t i = 0; i < n; i++)
        inner.x[i] *= kernel.scale[i];
    em_matrix_apply_transposed(&model->X, inner.x, x);
    x[model->d] = inner.x[n];
    em_monitor_switch(fit->monitor, "row_space");
    em_fit_try_pair(fit, x, inner.u);
    em_fit_step(fit, 3 + share * monitor.passes);
    return ctx->status;
}

em_status em_erm_ignore_ball(em_fit *fit)
{
    em_model relaxed = *fit->model;
    relaxed.ball = NULL;
    em_fit inner;
    em_monitor monitor = em_fit_inner_monitor(fit, fit->monitor->rule.absolute, 1);
    monitor.rule.tol = fit->monitor->rule.tol;
    monitor.floor = fit->monitor->floor;
    EM_TRY(em_fit_start(&relaxed, &monitor, fit->seed, &inner));
    EM_TRY(em_erm_auto(&inner));
    em_penalty_confine(fit->model, inner.x);
    em_fit_try(fit, inner.x);
    fit->monitor->floor = monitor.floor;
    if (em_monitor_lower(fit->monitor, monitor.lower))
        memcpy(fit->u, inner.u, relaxed.n * sizeof *fit->u);
    em_monitor_switch(fit->monitor, monitor.method);
    em_fit_step(fit, monitor.passes);
    return fit->ctx->status;
}

/* Solves the loss smoothed by (c / 2) (u - anchor)^2, from the best x, and moves the anchor. */
static em_status multiplier_round(em_fit *fit, const em_model *smooth, double *x, double *anchor,
                                  double *passes)
{
    em_fit inner;
    em_monitor monitor = em_fit_inner_monitor(fit, 0.03 * em_monitor_gap(fit->monitor), 1);
    EM_TRY(em_fit_start(smooth, &monitor, fit->seed++, &inner));
    memcpy(inner.x, x, (smooth->d + 1) * sizeof *x);
    memcpy(inner.u, anchor, smooth->n * sizeof *x);
    EM_TRY(em_erm_auto(&inner));
    memcpy(x, inner.x, (smooth->d + 1) * sizeof *x);
    memcpy(anchor, inner.u, smooth->n * sizeof *x);
    *passes = monitor.passes + 2;
    return EM_OK;
}

static em_status multipliers(em_fit *fit, int rounds)
{
    const em_model *model = fit->model;
    em_context *ctx = fit->ctx;
    double *x = EM_NEW(ctx, double, model->d + 1), *anchor = em_new_samples(ctx, model->n),
           *shifted = em_new_samples(ctx, model->n);
    EM_TRY(ctx->status);
    em_monitor_switch(fit->monitor, "multipliers");
    memcpy(x, fit->x, (model->d + 1) * sizeof *x);
    memcpy(anchor, fit->u, model->n * sizeof *x);
    em_model smooth = *model;
    smooth.y = shifted;
    smooth.c = em_fit_try(fit, x);
    const em_scratch *mark = ctx->scratch;
    double passes = 0, least = 1e-9 * smooth.c;
    for (bool over = em_fit_over(fit); !over;
         over = em_fit_step(fit, passes) || smooth.c < least || --rounds == 0) {
        double gap = em_monitor_gap(fit->monitor);
        em_combine(model->n, 1, model->y, -smooth.c, anchor, shifted);
        EM_TRY(multiplier_round(fit, &smooth, x, anchor, &passes));
        em_release(ctx, mark);
        em_fit_try_pair(fit, x, anchor);
        if (em_monitor_gap(fit->monitor) > 0.3 * gap)
            smooth.c /= 2;
    }
    return ctx->status;
}

em_status em_erm_multipliers(em_fit *fit)
{
    return multipliers(fit, INT32_MAX);
}

em_status em_erm_rough_multipliers(em_fit *fit)
{
    return multipliers(fit, 2);
}
