#include "erm/forms.h"

#include "base/vector.h"
#include "erm/normal.h"
#include "erm/stage.h"

#include <string.h>

static const double ROUNDING = 1e-10;

typedef struct {
    em_model model;
    em_monitor monitor;
    em_fit fit;
} bench;

static em_status set_up(em_context *ctx, const em_erm_problem *problem, bench *at)
{
    EM_TRY(em_model_new(ctx, problem, &at->model));
    EM_TRY(em_monitor_start(ctx, &(em_stop_rule){0}, &at->monitor));
    return em_fit_start(&at->model, &at->monitor, 0, &at->fit);
}

static double mean_conjugate(bench *at, const double *u)
{
    const em_model *model = &at->model;
    for (size_t i = 0; i < model->n; i++) {
        at->fit.u[i] = model->w[i] > 0 ? u[i] : 0;
        if (at->fit.u[i] < model->lo[i] || at->fit.u[i] > model->hi[i])
            return INFINITY;
    }
    return em_erm_kernels()->conjugate(model, at->fit.u, 1);
}

em_status em_erm_primal(em_context *ctx, const em_erm_problem *problem, const double *x, double b,
                        const double *u, double *slopes, em_erm_values *values)
{
    bench at;
    EM_TRY(set_up(ctx, problem, &at));
    const em_model *model = &at.model;
    memcpy(at.fit.x, x, model->d * sizeof *x);
    at.fit.x[model->d] = b;
    double norm = 0, outside = 0;
    if (model->ball) {
        em_norm(model->d, 1, model->ball->p, x, &norm);
        outside = norm > model->ball->radius * (1 + ROUNDING) ? INFINITY : 0;
    }
    values->primal = em_fit_evaluate(&at.fit, at.fit.x) + outside;
    values->penalty = em_penalty(model, x) + outside;
    memcpy(slopes, at.fit.at.slope, model->n * sizeof *slopes);
    if (u) {
        values->saddle = values->penalty - mean_conjugate(&at, u);
        for (size_t i = 0; i < model->n; i++)
            values->saddle += model->w[i] * u[i] * at.fit.at.z[i];
    }
    return EM_OK;
}

em_status em_erm_dual(em_context *ctx, const em_erm_problem *problem, const double *u,
                      double *value)
{
    bench at;
    EM_TRY(set_up(ctx, problem, &at));
    const em_model *model = &at.model;
    double *pulls = at.fit.pulls, *v = at.fit.last_v;
    for (size_t i = 0; i < model->n; i++)
        pulls[i] = -model->w[i] * u[i];
    em_model_adjoint(model, pulls, v);
    double rounding = ROUNDING * sqrt(-em_dot(model->n, pulls, u));
    const double *norms = em_fit_column_norms(&at.fit);
    for (size_t j = 0; model->l2 == 0 && j < model->d; j++)
        if (fabs(v[j]) <= model->l1 + rounding * norms[j])
            v[j] = em_clip(v[j], -model->l1, model->l1);
    *value = fabs(v[model->d]) > rounding
                 ? -INFINITY
                 : -mean_conjugate(&at, u) - em_penalty_conjugate(model, v);
    return EM_OK;
}

em_status em_erm_penalty_conjugate(em_context *ctx, const em_erm_problem *problem, const double *v,
                                   double *value)
{
    em_model model;
    EM_TRY(em_model_new(ctx, problem, &model));
    *value = em_penalty_conjugate(&model, v);
    return EM_OK;
}

em_status em_erm_l1_max(em_context *ctx, const em_erm_problem *problem, double *l1)
{
    bench at;
    EM_TRY(set_up(ctx, problem, &at));
    size_t n = at.model.n;
    em_erm_problem constant = *problem;
    constant.X = em_dense_view(n, 1, at.fit.pulls); /* a column of zeros */
    constant.l1 = constant.l2 = 0;
    constant.center = NULL;
    constant.ball = NULL;
    em_erm_solution solution = {.x = at.fit.x, .dual = at.fit.u};
    at.monitor.rule = (em_stop_rule){.tol = 1e-13, .max_iterations = 100};
    EM_TRY(em_erm_solve(&constant, &(em_erm_options){0}, &at.monitor, &solution));
    em_fit_certify(&at.fit, solution.dual);
    for (size_t j = 0; j < at.model.d; j++)
        at.fit.last_v[j] += at.model.l2 * at.model.center[j];
    *l1 = em_max_abs(at.model.d, at.fit.last_v) * (1 + ROUNDING);
    return EM_OK;
}

em_status em_erm_longest_row(em_context *ctx, const em_erm_problem *problem, double *length)
{
    bench at;
    em_stage stage;
    EM_TRY(set_up(ctx, problem, &at));
    EM_TRY(em_stage_new(&at.fit, 0, &stage));
    em_stage_measure(&stage);
    *length = stage.longest;
    return EM_OK;
}

em_status em_erm_triangle(em_context *ctx, const em_erm_problem *problem, double *L, double *pivot)
{
    em_model model;
    em_normal normal;
    size_t d = problem->X.cols, size = d + problem->intercept, side = size + 1;
    double *pulls = EM_NEW(ctx, double, problem->X.rows), *last = L + size * side;
    uint32_t *order = EM_NEW(ctx, uint32_t, size);
    EM_TRY(em_model_new(ctx, problem, &model));
    EM_TRY(em_normal_new(ctx, &model.X, model.intercept, &normal));
    EM_TRY(em_normal_form(ctx, &normal, model.w, 0));
    for (size_t k = 0; k < size; k++)
        order[k] = (uint32_t)((k + d) % size);
    *pivot = 0;
    if (!em_normal_factor(&normal, size, order) || em_min_entry(size, normal.scale) == 0)
        return EM_OK;
    for (size_t i = 0; i < model.n; i++)
        pulls[i] = model.w[i] * model.y[i];
    em_model_adjoint(&model, pulls, model.work);
    for (size_t k = 0; k < size; k++) {
        double *row = L + k * side;
        em_scale(k + 1, 1 / normal.scale[k], normal.factor + k * size, row);
        last[k] = (model.work[order[k]] - em_dot(k, row, last)) / row[k];
    }
    double square = em_dot(model.n, pulls, model.y);
    last[size] = sqrt(square - em_dot(size, last, last));
    if (last[size] > 0 && square < INFINITY)
        *pivot = fmin(em_normal_least_pivot(&normal), last[size] / sqrt(square));
    return EM_OK;
}

em_status em_loss_tabulate(em_context *ctx, em_loss loss, double y, em_loss_aspect aspect,
                           double step, size_t count, const double *points, double *out)
{
    const double one = 1;
    bench at;
    EM_TRY(set_up(ctx, &(em_erm_problem){em_dense_view(1, 1, &one), &y, .loss = loss}, &at));
    em_term f = em_model_term(&at.model, 0);
    for (size_t k = 0; k < count; k++) {
        double point = points[k];
        out[k] = aspect == EM_LOSS_VALUE       ? em_fit_evaluate(&at.fit, (double[]){point, 0})
                 : aspect == EM_LOSS_SLOPE     ? em_term_step(f, point, 0, 0)
                 : aspect == EM_LOSS_CONJUGATE ? mean_conjugate(&at, &point)
                                               : point - step * em_term_step(f, point, 0, step);
    }
    return EM_OK;
}
