/* Full-gradient methods, which take a ball in their stride. */
#include "erm/methods.h"

#include "base/vector.h"
#include "convex/accelerated.h"
#include "convex/pdhg.h"

#include <string.h>

typedef struct {
    em_fit *fit;
    double value;  /* at the last gradient */
    double passes; /* since the last iteration */
    /* PDHG's dual variable is root * u, with root the square root of the weights. */
    double *root, *samples;
    /* The intercept's column is `bias`, like the others, or it would set every step. */
    double bias, *point;
} first_order;

/* Sets x to the fit's best point, with the intercept in units of `bias`. */
static first_order start(em_fit *fit, double *x, double *point)
{
    size_t d = fit->model->d;
    double bias = em_max_abs(d, em_fit_column_norms(fit));
    first_order run = {.fit = fit, .bias = bias > 0 ? bias : 1, .point = point};
    memcpy(x, fit->x, d * sizeof *x);
    x[d] = fit->x[d] / run.bias;
    return run;
}

static const double *model_point(const first_order *run, const double *x)
{
    size_t d = run->fit->model->d;
    memcpy(run->point, x, d * sizeof *x);
    run->point[d] = run->bias * x[d];
    return run->point;
}

static void prox(void *data, double step, double *x)
{
    em_penalty_prox(((first_order *)data)->fit->model, step, x);
}

static em_status gradient(void *data, const double *x, double *out)
{
    first_order *run = data;
    run->value = em_fit_evaluate(run->fit, model_point(run, x));
    run->passes++;
    em_scale(run->fit->model->d + 1, -1, run->fit->at.v, out);
    out[run->fit->model->d] *= run->bias;
    return EM_OK;
}

static bool stop_accelerated(void *data, const double *x, const double *gradient_at_x)
{
    (void)gradient_at_x;
    first_order *run = data;
    double passes = run->passes;
    run->passes = 0;
    x = model_point(run, x);
    em_fit_offer(run->fit, x, run->value);
    em_fit_certify_if_close(run->fit, x);
    return em_fit_step(run->fit, passes);
}

em_status em_erm_accelerated(em_fit *fit)
{
    const em_model *model = fit->model;
    size_t size = model->d + 1;
    double *x = EM_NEW(fit->ctx, double, 2 * size);
    EM_TRY(fit->ctx->status);
    em_monitor_switch(fit->monitor, "accelerated_gradient");
    first_order run = start(fit, x, x + size);
    double smoothness = run.bias * run.bias / model->c;
    em_composite problem = {size, &run, gradient, prox, stop_accelerated};
    return em_accelerated_gradient(fit->ctx, &problem, &smoothness, x);
}

static void apply(void *data, const double *x, double *out)
{
    const first_order *run = data;
    em_model_predict(run->fit->model, model_point(run, x), out);
    for (size_t i = 0; i < run->fit->model->n; i++)
        out[i] *= run->root[i];
}

static void apply_transposed(void *data, const double *y, double *out)
{
    const first_order *run = data;
    for (size_t i = 0; i < run->fit->model->n; i++)
        run->samples[i] = run->root[i] * y[i];
    em_model_adjoint(run->fit->model, run->samples, out);
    out[run->fit->model->d] *= run->bias;
}

static void prox_dual(void *data, double step, double *y)
{
    const first_order *run = data;
    const em_model *model = run->fit->model;
    for (size_t i = 0; i < model->n; i++)
        y[i] =
            run->root[i] * em_term_step(em_model_term(model, i), 0, y[i] / run->root[i], 1 / step);
}

static bool stop_pdhg(void *data, const double *x, const double *y, const double *Kx,
                      const double *Kty)
{
    enum { PERIOD = 16 };
    (void)Kx, (void)Kty;
    const first_order *run = data;
    em_fit *fit = run->fit;
    if (fit->monitor->iterations % PERIOD != 0)
        return em_fit_step(fit, 1);
    for (size_t i = 0; i < fit->model->n; i++)
        run->samples[i] = y[i] / run->root[i];
    em_fit_try_pair(fit, model_point(run, x), run->samples);
    return em_fit_step(fit, 3);
}

em_status em_erm_pdhg(em_fit *fit)
{
    enum { POWER_STEPS = 30 };
    const em_model *model = fit->model;
    size_t n = model->n, size = model->d + 1;
    double *x = EM_NEW(fit->ctx, double, 2 * size + 3 * n), norm = 0;
    EM_TRY(fit->ctx->status);
    double *y = x + size;
    first_order run = start(fit, x, y + 3 * n);
    run.root = y + n;
    run.samples = y + 2 * n;
    em_monitor_switch(fit->monitor, "pdhg");
    for (size_t i = 0; i < n; i++) {
        run.root[i] = sqrt(model->w[i]);
        y[i] = run.root[i] * fit->u[i];
    }
    em_bilinear problem = {
        size, n, &run, apply, apply_transposed, prox, prox_dual, stop_pdhg, .rebalance = true};
    EM_TRY(em_operator_norm(fit->ctx, &problem, POWER_STEPS, &norm));
    problem.step = norm > 0 ? 0.9 / norm : 1;
    return em_pdhg(fit->ctx, &problem, x, y);
}
