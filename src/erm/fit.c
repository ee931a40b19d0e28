#include "erm/fit.h"

#include "base/vector.h"

#include <float.h>
#include <string.h>

/* The relative change to a column of the data that the certificate may assume; see `excuse`. */
static const double COLUMN_ROUNDING = 1e-11;

em_status em_fit_start(const em_model *model, em_monitor *monitor, uint64_t seed, em_fit *fit)
{
    em_context *ctx = monitor->ctx;
    size_t n = model->n + EM_LANES, d = model->d + 1;
    double *samples = em_new_samples(ctx, 6 * n), *points = EM_NEW(ctx, double, 5 * d);
    EM_TRY(ctx->status);
    *fit = (em_fit){.ctx = ctx,
                    .model = model,
                    .monitor = monitor,
                    .seed = seed,
                    .pass_limit = INFINITY,
                    .x = points,
                    .u = samples,
                    .at = {samples + n, samples + 2 * n, samples + 3 * n, points + d, NULL},
                    .last_u = samples + 4 * n,
                    .last_v = points + 2 * d,
                    .pulls = samples + 5 * n,
                    .excused_v = points + 3 * d,
                    .column_norms = points + 4 * d};
    monitor->patience = em_monitor_patience((double)(em_matrix_entries(&model->X) + 20 * n));
    em_monitor_lower(monitor, 0);
    return EM_OK;
}

static bool separates(const em_model *model, const double *z)
{
    for (size_t i = 0; i < model->n; i++)
        if (!(model->y[i] * z[i] > 0))
            return false;
    return true;
}

static double evaluate(em_fit *fit, const double *x, const em_evaluation *at)
{
    const em_model *model = fit->model;
    double loss = em_erm_kernels()->evaluate(model, x, at);
    if (model->logistic && em_model_unpenalised(model) && separates(model, fit->at.z))
        fit->unbounded = true;
    return loss + em_penalty(model, x);
}

double em_fit_evaluate(em_fit *fit, const double *x)
{
    return evaluate(fit, x, &fit->at);
}

void em_fit_gradient(const em_fit *fit, const double *x, double *gradient)
{
    const em_model *model = fit->model;
    em_combine(model->d, model->l2, x, -model->l2, model->center, gradient);
    gradient[model->d] = 0;
    em_axpy(model->d + 1, -1, fit->at.v, gradient);
}

void em_fit_offer(em_fit *fit, const double *x, double value)
{
    if (value < INFINITY && em_monitor_upper(fit->monitor, value)) {
        fit->monitor->scale = value;
        memmove(fit->x, x, (fit->model->d + 1) * sizeof *x);
    }
}

double em_fit_try(em_fit *fit, const double *x)
{
    double value = em_fit_evaluate(fit, x);
    em_fit_offer(fit, x, value);
    return value;
}

bool em_fit_prefer(em_fit *fit, const double *x)
{
    double value = em_fit_evaluate(fit, x);
    bool passes = value - fit->monitor->lower <= em_monitor_target(fit->monitor);
    if (passes)
        fit->monitor->value = value;
    em_fit_offer(fit, x, value);
    return passes;
}

const double *em_fit_column_norms(em_fit *fit)
{
    if (!fit->knows_norms) {
        em_erm_kernels()->column_squares(&fit->model->X, fit->model->w, fit->column_norms);
        for (size_t j = 0; j < fit->model->d; j++)
            fit->column_norms[j] = sqrt(fit->column_norms[j]);
        fit->knows_norms = true;
    }
    return fit->column_norms;
}

/* A charge is reckoned at the best x, not at the optimum; a share of the gap covers the difference.
 */
static void offer_dual(em_fit *fit, double scale, double bound, double charge)
{
    bound -= 8 * DBL_EPSILON * fabs(bound) + charge;
    if (charge > 0)
        bound -= 1e-3 * fabs(fit->monitor->value - bound);
    if (bound < INFINITY && em_monitor_lower(fit->monitor, bound))
        em_scale(fit->model->n, scale, fit->last_u, fit->u);
}

/* Tries last_u as it is, and scaled until |v| <= l1, where the penalty's conjugate is at most 0. */
static void bound_from(em_fit *fit, const double *v, double charge)
{
    const em_model *model = fit->model;
    double (*conjugate)(const em_model *, const double *, double) = em_erm_kernels()->conjugate;
    double penalty = em_penalty_conjugate(model, v);
    if (penalty < INFINITY)
        offer_dual(fit, 1, -conjugate(model, fit->last_u, 1) - penalty, charge);
    double scale = model->l1 > 0 ? model->l1 / em_max_abs(model->d, v) : 1;
    if (scale < 1)
        offer_dual(fit, scale, -conjugate(model, fit->last_u, scale), charge);
}

/* Rounding keeps v from ever being 0, as feasibility may demand, and a huge column magnifies it. So
 * each entry moves towards feasibility by no more than its rounding, and what that is worth at the
 * best x is returned, to be charged to the gap. */
static double excuse(em_fit *fit)
{
    const em_model *model = fit->model;
    const double *norms = em_fit_column_norms(fit);
    double square = 0, charge = 0;
    for (size_t i = 0; i < model->n; i++)
        square += model->w[i] * fit->last_u[i] * fit->last_u[i];
    double rounding = COLUMN_ROUNDING * sqrt(square);
    for (size_t j = 0; j < model->d; j++) {
        double v = fit->last_v[j], size = fabs(v), most = rounding * norms[j];
        double excused = size <= model->l1 || !(most < INFINITY) ? size
                         : size - most > model->l1               ? size - most
                                                                 : model->l1;
        fit->excused_v[j] = copysign(excused, v);
        charge += (size - excused) * fabs(fit->x[j]);
    }
    return charge;
}

static void bound(em_fit *fit)
{
    enum { EXACT_TRIES = 8 }; /* most solves end before they need the column norms */
    bound_from(fit, fit->last_v, 0);
    if (em_monitor_converged(fit->monitor))
        return;
    if (em_model_unpenalised(fit->model) || ++fit->certificates > EXACT_TRIES)
        bound_from(fit, fit->excused_v, excuse(fit));
}

/* Sets last_u to a feasible point near u, and the pulls whose sum is its v. */
static void make_feasible(em_fit *fit, const double *u)
{
    const em_model *model = fit->model;
    double totals[2], factors[2] = {1, 1};
    memmove(fit->last_u, u, model->n * sizeof *u);
    em_erm_kernels()->clip(model, fit->last_u, totals);
    if (model->intercept && totals[0] != totals[1]) {
        int heavier = totals[1] > totals[0];
        factors[heavier] = totals[!heavier] / totals[heavier];
    }
    for (size_t i = 0; i < model->n; i++) {
        fit->last_u[i] *= factors[fit->last_u[i] > 0];
        fit->pulls[i] = -model->w[i] * fit->last_u[i];
    }
}

void em_fit_certify(em_fit *fit, const double *u)
{
    make_feasible(fit, u);
    em_matrix_apply_transposed(&fit->model->X, fit->pulls, fit->last_v);
    bound(fit);
}

void em_fit_try_pair(em_fit *fit, const double *x, const double *u)
{
    make_feasible(fit, u);
    em_evaluation at = {fit->at.z, fit->at.slope, fit->at.curvature, fit->last_v, fit->pulls};
    em_fit_offer(fit, x, evaluate(fit, x, &at));
    bound(fit);
}

void em_fit_certify_slopes(em_fit *fit)
{
    if (fit->model->intercept) {
        em_fit_certify(fit, fit->at.slope);
        return;
    }
    memcpy(fit->last_u, fit->at.slope, fit->model->n * sizeof *fit->u);
    memcpy(fit->last_v, fit->at.v, fit->model->d * sizeof *fit->x);
    bound(fit);
}

void em_fit_certify_if_close(em_fit *fit, const double *x)
{
    enum { PERIOD = 16 };
    const em_model *model = fit->model;
    const em_monitor *monitor = fit->monitor;
    if (monitor->rule.history || monitor->iterations % PERIOD == PERIOD - 1 ||
        em_penalty(model, x) + em_penalty_conjugate(model, fit->at.v) -
                em_dot(model->d, fit->at.v, x) <=
            em_monitor_target(monitor))
        em_fit_certify_slopes(fit);
}

bool em_fit_step(em_fit *fit, double passes)
{
    return em_monitor_step(fit->monitor, passes) || fit->unbounded ||
           fit->monitor->passes >= fit->pass_limit;
}

bool em_fit_over(em_fit *fit)
{
    em_monitor unstalled = *fit->monitor;
    unstalled.stalled = false;
    return fit->unbounded || em_monitor_done(&unstalled);
}

double em_fit_passes_left(const em_fit *fit)
{
    double budget = fit->monitor->rule.max_passes;
    return fmax(fmin(fit->pass_limit, budget > 0 ? budget : INFINITY) - fit->monitor->passes, 1);
}

em_monitor em_fit_inner_monitor(const em_fit *fit, double gap, double share)
{
    double passes = em_fit_passes_left(fit) / share;
    return em_monitor_inner(fit->monitor, gap, passes < INFINITY ? passes : 0);
}
