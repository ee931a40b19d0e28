#include "erm/newton.h"

#include "base/vector.h"

#include <string.h>

enum { MAX_HALVINGS = 60, MAX_IDLE_STEPS = 12 };

typedef struct {
    em_fit *fit;
    double *x, *next, *gradient, *dx; /* points */
    double *weight, *dual;            /* samples */
    double value;
    double damping; /* a floor under the curvature, which is 0 on the flat parts of a loss */
} newton;

static void build_quadratic(const newton *run)
{
    const em_model *model = run->fit->model;
    const em_evaluation *at = &run->fit->at;
    double least = model->logistic ? 1e-300 : run->damping / model->c;
    for (size_t i = 0; i < model->n; i++)
        run->weight[i] = model->w[i] * (at->curvature[i] > least ? at->curvature[i] : least);
    em_fit_gradient(run->fit, run->x, run->gradient);
}

/* The slopes that the quadratic predicts are a far better dual point than those at x. */
static void certify_prediction(const newton *run)
{
    const em_model *model = run->fit->model;
    em_model_predict(model, run->dx, run->dual);
    for (size_t i = 0; i < model->n; i++)
        run->dual[i] = run->fit->at.slope[i] + run->weight[i] / model->w[i] * run->dual[i];
    em_fit_certify(run->fit, run->dual);
}

static double promised_change(const newton *run)
{
    const em_model *model = run->fit->model;
    double growth = 0;
    for (size_t j = 0; model->l1 > 0 && j < model->d; j++)
        growth += fabs(run->x[j] + run->dx[j]) - fabs(run->x[j]);
    return em_dot(model->d + 1, run->gradient, run->dx) + model->l1 * growth;
}

/* Far from the optimum a certificate is wasted, since Newton's method at best squares the error. */
static bool worth_certifying(const newton *run)
{
    enum { PERIOD = 4 };
    const em_monitor *monitor = run->fit->monitor;
    double promise = promised_change(run);
    return run->fit->model->squared || monitor->rule.history ||
           monitor->iterations % PERIOD == PERIOD - 1 ||
           promise * promise <= 30 * em_monitor_target(monitor) * run->value;
}

/* Moves x, and returns the number of lengths tried; 0 if none descends. */
static int search_line(newton *run)
{
    size_t size = run->fit->model->d + 1;
    double promise = promised_change(run), length = 1;
    for (int tries = 1; tries <= MAX_HALVINGS && em_poll(run->fit->ctx) == EM_OK; tries++) {
        em_combine(size, 1, run->x, length, run->dx, run->next);
        double value = em_fit_try(run->fit, run->next);
        double excess = value - run->value - length * promise;
        if (value <= run->value + 1e-4 * length * promise + 4e-15 * fabs(run->value)) {
            memcpy(run->x, run->next, size * sizeof *run->x);
            run->value = value;
            return tries;
        }
        length *= em_clip(-length * promise / (2 * excess), 0.1, 0.5);
    }
    return 0;
}

em_status em_erm_newton(em_fit *fit, em_direction direction)
{
    const em_model *model = fit->model;
    em_monitor *monitor = fit->monitor;
    size_t size = model->d + 1;
    double *room = EM_NEW(fit->ctx, double, 4 * size + 2 * model->n);
    EM_TRY(fit->ctx->status);
    newton run = {fit,
                  room,
                  room + size,
                  room + 2 * size,
                  room + 3 * size,
                  room + 4 * size,
                  room + 4 * size + model->n,
                  .damping = 1e-3};
    em_monitor_switch(monitor, direction.name);
    memcpy(run.x, fit->x, size * sizeof *run.x);
    run.value = em_fit_try(fit, run.x);
    em_quadratic quadratic = {run.x, run.gradient, run.weight, false};
    for (int idle = 0; idle < MAX_IDLE_STEPS; quadratic.same_weight = model->squared) {
        double value = run.value, gap = em_monitor_gap(monitor);
        build_quadratic(&run);
        double passes = direction.find(fit, direction.state, &quadratic, run.dx);
        if (isnan(passes))
            break;
        /* A quadratic's predicted slopes are those at the next point, but for rounding. */
        bool by_slopes = model->squared && idle == 0 && !em_model_unpenalised(model);
        if (!by_slopes && worth_certifying(&run)) {
            certify_prediction(&run);
            passes++;
        }
        int tries = search_line(&run);
        if (by_slopes)
            em_fit_certify_slopes(fit);
        if (em_fit_step(fit, passes + tries) || tries == 0)
            break;
        run.damping = em_clip(run.damping * (tries == 1 ? 0.1 : 10), 1e-12, 1);
        bool progress =
            run.value < value - 1e-13 * fabs(value) || em_monitor_gap(monitor) < 0.9 * gap;
        idle = progress ? 0 : idle + 1;
    }
    return fit->ctx->status;
}
