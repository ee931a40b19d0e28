/* L-BFGS: plain, or starting from one factored Hessian, of all the rows or of a sample of them. */
#include "erm/methods.h"

#include "base/random.h"
#include "base/vector.h"
#include "convex/lbfgs.h"
#include "erm/newton.h"

#include <string.h>

typedef struct {
    em_fit *fit;
    em_normal normal; /* of size 0 if there is none */
    double passes;    /* since the last iteration */
    bool evaluated;   /* the start, which is the fit's best point, was evaluated last */
} descent;

size_t em_erm_tall_sample(const em_model *model)
{
    return model->d < 80 ? 1000 + 50 * model->d : model->d < 500 ? 5000 : 10 * model->d;
}

static em_status evaluate(void *data, const double *x, double *value, double *gradient)
{
    descent *run = data;
    *value = run->evaluated ? run->fit->monitor->value : em_fit_try(run->fit, x);
    run->evaluated = false;
    run->passes++;
    em_fit_gradient(run->fit, x, gradient);
    return EM_OK;
}

static void precondition(void *data, double *v)
{
    em_normal_solve(&((descent *)data)->normal, v);
}

static bool stop(void *data, const double *x, double value, const double *gradient)
{
    descent *run = data;
    em_fit *fit = run->fit;
    size_t size = fit->model->d + 1;
    double passes = run->passes, *step = fit->model->work;
    run->passes = 0;
    if (em_model_unpenalised(fit->model)) {
        memcpy(step, gradient, size * sizeof *step);
        precondition(run, step);
        if (em_dot(size, step, gradient) <= 1e-22 * value)
            em_fit_certify_slopes(fit);
    } else {
        em_fit_certify_if_close(fit, x);
    }
    return em_fit_step(fit, passes);
}

static em_status descend(descent *run, const char *name, const double *start)
{
    em_context *ctx = run->fit->ctx;
    size_t size = run->fit->model->d + 1;
    double *x = EM_NEW(ctx, double, size);
    EM_TRY(ctx->status);
    memcpy(x, start, size * sizeof *x);
    em_monitor_switch(run->fit->monitor, name);
    em_smooth problem = {size, run, evaluate, run->normal.size ? precondition : NULL, stop, 0};
    return em_lbfgs(ctx, &problem, x);
}

em_status em_erm_lbfgs(em_fit *fit)
{
    return descend(&(descent){.fit = fit}, "lbfgs", fit->x);
}

em_status em_erm_frozen_newton(em_fit *fit)
{
    const em_model *model = fit->model;
    descent run = {.fit = fit, .evaluated = true};
    double *weight = fit->pulls;
    em_fit_try(fit, fit->x);
    for (size_t i = 0; i < model->n; i++)
        weight[i] = model->w[i] * (fit->at.curvature[i] + 1e-4 / model->c);
    EM_TRY(em_normal_new(fit->ctx, &model->X, model->intercept, &run.normal));
    run.normal.single = true;
    EM_TRY(em_normal_form(fit->ctx, &run.normal, weight, model->l2));
    if (!em_normal_factor(&run.normal, run.normal.size, NULL))
        return EM_OK;
    return descend(&run, "preconditioned_lbfgs", fit->x);
}

/* One row from each of `count` equal stretches, at random, so that no period in the data bites. */
static em_status sample_rows(const em_fit *fit, size_t count, em_model *sample)
{
    uint32_t *rows = EM_NEW(fit->ctx, uint32_t, count);
    EM_TRY(fit->ctx->status);
    size_t n = fit->model->n;
    for (size_t k = 0; k < count; k++)
        rows[k] = (uint32_t)(k * n / count + em_hash(0, k) % (n / count));
    return em_model_on_rows(fit->ctx, fit->model, count, rows, sample);
}

em_status em_erm_tall(em_fit *fit)
{
    enum { SAMPLE_STEPS = 8 };
    const em_model *model = fit->model;
    size_t size = model->d + 1;
    descent run = {.fit = fit};
    em_model sample;
    em_fit inner;
    em_monitor monitor = em_monitor_inner(fit->monitor, 0, 0);
    monitor.rule.max_iterations = model->squared ? 1 : SAMPLE_STEPS;
    monitor.rule.tol = 1e-4;
    EM_TRY(sample_rows(fit, em_erm_tall_sample(model), &sample));
    EM_TRY(em_fit_start(&sample, &monitor, fit->seed, &inner));
    EM_TRY(em_normal_new(fit->ctx, &sample.X, model->intercept, &run.normal));
    run.normal.single = true;
    memcpy(inner.x, fit->x, size * sizeof *fit->x);
    EM_TRY(em_erm_newton(&inner, em_factored_direction(&sample, &run.normal)));
    if (monitor.iterations == 0 || inner.unbounded)
        return EM_OK;
    run.passes = monitor.passes * (double)sample.n / (double)model->n;
    return descend(&run, "subsampled_lbfgs", inner.x);
}
