/* The choice of method. Iterative methods are fast on well-conditioned data, and factorisations
 * are sure on any. So an iterative method gets as long as the factorisations would take, and then
 * hands over. */
#include "erm/methods.h"

#include "base/vector.h"
#include "erm/newton.h"

enum {
    MAX_FACTORED = 5000, /* the side of the largest matrix to factor */
    LEAST_USEFUL_PASSES = 25
};

/* Rough nanoseconds for a product with X and one with its transpose. */
static double pass_cost(const em_model *model)
{
    return (model->X.start ? 1.2 : 0.3) * (double)em_matrix_entries(&model->X) +
           4 * (double)(model->n + model->d) + 50;
}

/* Likewise for a normal matrix of the given side, summed over `terms` rows, and its factor. */
static double factor_cost(const em_model *model, size_t side, size_t terms)
{
    if (side > MAX_FACTORED)
        return INFINITY;
    double entries = (double)em_matrix_entries(&model->X), size = (double)side;
    return entries * entries / (double)terms * (model->X.start ? 0.7 : 0.02) +
           size * size * (4 + size / 100);
}

static bool is_centred(const em_model *model)
{
    return em_max_abs(model->d, model->center) > 0;
}

static bool prefers_row_space(const em_model *model)
{
    return model->l1 == 0 && !model->ball && model->d > model->n + model->n / 2 && model->l2 > 0 &&
           model->n <= MAX_FACTORED && !is_centred(model);
}

/* What the sure method would cost, in passes. */
static double direct_passes(const em_model *model)
{
    bool interior = model->ball || model->c == 0;
    double steps = interior ? 14 : model->squared ? 1 : 6, pass = pass_cost(model);
    double n = (double)model->n, overhead = interior ? 4 * pass + 40 * n : 2 * pass;
    if (prefers_row_space(model))
        return (factor_cost(model, model->n, model->d) + steps * (n * n * n / 30 + overhead)) /
               pass;
    return steps * (factor_cost(model, model->d, model->n) + overhead) / pass;
}

static void attempt(em_fit *fit, em_erm_routine *method, double passes)
{
    if (passes < LEAST_USEFUL_PASSES || em_fit_over(fit))
        return;
    const em_scratch *mark = fit->ctx->scratch;
    fit->pass_limit = fit->monitor->passes + passes;
    method(fit);
    fit->pass_limit = INFINITY;
    em_release(fit->ctx, mark);
}

static em_status factored_newton(em_fit *fit)
{
    em_normal normal;
    EM_TRY(em_normal_new(fit->ctx, &fit->model->X, fit->model->intercept, &normal));
    return em_erm_newton(fit, em_factored_direction(fit->model, &normal));
}

static em_status iterative_newton(em_fit *fit)
{
    em_direction direction = fit->model->l1 > 0 ? em_coordinate_direction(fit->ctx, fit->model)
                                                : em_conjugate_direction(fit->ctx, fit->model);
    EM_TRY(fit->ctx->status);
    return em_erm_newton(fit, direction);
}

static bool suits_least_squares(const em_model *model)
{
    double dense = (double)model->n * (double)model->d;
    return model->squared && em_model_unpenalised(model) &&
           (model->n <= MAX_FACTORED || model->d <= MAX_FACTORED) &&
           dense <= fmax(1e5, 2 * (double)em_matrix_entries(&model->X));
}

static bool is_tall(const em_model *model)
{
    if (model->X.start || model->l1 > 0 || model->n < 3 * em_erm_tall_sample(model))
        return false;
    return !model->squared || direct_passes(model) > 12;
}

/* SDCA needs a few passes for each unit of L / (n l2), judged here from some of the rows. */
static bool suits_dual_ascent(const em_model *model)
{
    enum { SAMPLE = 100 };
    double total = 0, count = 0;
    for (size_t i = 0; i < model->n; i += model->n / SAMPLE + 1, count++) {
        em_row row = em_matrix_row(&model->X, i);
        total += em_dot(row.count, row.value, row.value);
    }
    return model->l1 == 0 && total / count < 10 * (double)model->n * model->c * model->l2;
}

static void try_iterative(em_fit *fit, double passes)
{
    const em_model *model = fit->model;
    if (model->ball) {
        em_erm_routine *method = model->c > 0 ? em_erm_accelerated : em_erm_pdhg;
        double first = fmin(passes, 2000);
        if (model->c > 0 || passes > 1000)
            attempt(fit, method, first);
        double norm = 0;
        em_norm(model->d, 1, model->ball->p, fit->x, &norm);
        if (passes > first && norm < 0.999 * model->ball->radius)
            attempt(fit, em_erm_ignore_ball, passes - first);
        attempt(fit, method, passes - first);
    } else if (model->c == 0) {
        if (model->l2 > 0)
            attempt(fit, em_erm_dual_ascent, fmin(passes / 3, 3000));
        if (passes > 2000)
            attempt(fit, em_erm_multipliers, passes);
    } else if (is_tall(model)) {
        attempt(fit, em_erm_tall, fmax(passes, 40));
    } else if (passes > (model->squared ? 60 : 150)) {
        if (suits_dual_ascent(model))
            attempt(fit, em_erm_dual_ascent, fmin(passes / 2, 100));
        attempt(fit, iterative_newton, passes);
    }
}

em_status em_erm_auto_whole(em_fit *fit)
{
    const em_model *model = fit->model;
    if (suits_least_squares(model))
        attempt(fit, em_erm_least_squares, INFINITY);
    try_iterative(fit, direct_passes(model));
    if (prefers_row_space(model))
        attempt(fit, em_erm_row_space, INFINITY);
    if (model->d > MAX_FACTORED)
        return fit->ctx->status;
    if (model->c > 0 && !model->ball)
        attempt(fit, factored_newton, INFINITY);
    if (!model->squared || model->l1 > 0 || model->ball)
        attempt(fit, em_erm_interior, INFINITY);
    return fit->ctx->status;
}

em_status em_erm_auto(em_fit *fit)
{
    const em_model *model = fit->model;
    bool many_columns = model->d > 150 && (model->d > 500 || model->n < 4 * model->d);
    if (model->l1 > 0 && !model->ball && many_columns && !is_centred(model))
        attempt(fit, em_erm_working_set, INFINITY);
    return em_erm_auto_whole(fit);
}
