/* Tall data: Newton's method on a sample of the rows gives a start and a curvature estimate, and
 * L-BFGS finishes on all of them. */
#include "erm/methods.h"

#include "base/random.h"
#include "base/vector.h"
#include "convex/lbfgs.h"
#include "erm/newton.h"

#include <string.h>

typedef struct {
    em_fit *fit;
    em_normal normal;
    double passes; /* since the last iteration */
} tall;

size_t em_erm_tall_sample(const em_model *model)
{
    return model->d < 80 ? 1000 + 50 * model->d : model->d < 500 ? 5000 : 10 * model->d;
}

static em_status evaluate(void *data, const double *x, double *value, double *gradient)
{
    tall *run = data;
    const em_model *model = run->fit->model;
    *value = em_fit_try(run->fit, x);
    run->passes++;
    em_combine(model->d, model->l2, x, -model->l2, model->center, gradient);
    gradient[model->d] = 0;
    em_axpy(model->d + 1, -1, run->fit->at.v, gradient);
    return EM_OK;
}

static void precondition(void *data, double *v)
{
    em_normal_solve(&((tall *)data)->normal, v);
}

static bool stop(void *data, const double *x, double value, const double *gradient)
{
    tall *run = data;
    em_fit *fit = run->fit;
    size_t size = fit->model->d + 1;
    double passes = run->passes, *step = fit->model->work;
    run->passes = 0;
    memcpy(step, gradient, size * sizeof *step);
    precondition(run, step);
    if (em_model_unpenalised(fit->model) && em_dot(size, step, gradient) <= 1e-22 * value)
        em_fit_certify_slopes(fit);
    else
        em_fit_certify_if_close(fit, x);
    return em_fit_step(fit, passes);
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
    tall run = {.fit = fit};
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
    em_monitor_switch(fit->monitor, "subsampled_lbfgs");
    run.passes = monitor.passes * (double)sample.n / (double)model->n;
    return em_lbfgs(fit->ctx, &(em_smooth){size, &run, evaluate, precondition, stop}, inner.x);
}
