/* The choice of method. Iterative methods are fast on well-conditioned data, and factorisations
 * are sure on any. So an iterative method gets as long as the factorisations would take, and then
 * hands over. */
#include "erm/methods.h"

#include "base/vector.h"
#include "erm/newton.h"

enum { MAX_FACTORED = 5000 }; /* the side of the largest matrix to factor */

/* Rough nanoseconds for a product with X and one with its transpose. */
static double pass_cost(const em_model *model)
{
    return (model->X.start ? 1 : 0.2) * (double)em_matrix_entries(&model->X) +
           4 * (double)(model->n + model->d) + 50;
}

/* Likewise for a normal matrix of the given side, summed over `terms` rows, and its factor. */
static double factor_cost(const em_model *model, size_t side, size_t terms)
{
    if (side > MAX_FACTORED)
        return INFINITY;
    double entries = (double)em_matrix_entries(&model->X), size = (double)side;
    double sum = em_normal_sums_densely(&model->X)
                     ? (double)terms * size * (0.3 + 0.005 * size) + (model->X.start ? entries : 0)
                     : entries * (0.3 + 0.7 * entries / (double)terms);
    return sum + size * size * (3 + size / 120);
}

static bool is_centred(const em_model *model)
{
    return em_max_abs(model->d, model->center) > 0;
}

static bool prefers_row_space(const em_model *model)
{
    return model->l1 == 0 && !model->ball && model->d > model->n + model->n / 2 &&
           model->n <= MAX_FACTORED && !is_centred(model);
}

/* What the sure method would cost, in passes. */
static double direct_passes(const em_model *model)
{
    bool interior = model->ball || model->c == 0;
    double steps = interior ? 14 : model->squared ? 1 : 6, pass = pass_cost(model);
    double n = (double)model->n, overhead = interior ? 4 * pass + 40 * n : 2 * pass;
    if (prefers_row_space(model))
        return (10 * pass + 2 * factor_cost(model, model->n, model->d) +
                steps * (n * n * n / 70 + overhead)) /
               pass;
    return steps * (factor_cost(model, model->d, model->n) + overhead) / pass;
}

static void attempt(em_fit *fit, em_erm_routine *method, double passes)
{
    if (!(passes > 0) || em_fit_over(fit))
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
    normal.single =
        em_normal_sums_densely(normal.X) && fit->model->d > (fit->model->squared ? 150 : 16);
    return em_erm_newton(fit, em_factored_direction(fit->model, &normal));
}

static em_status careful_newton(em_fit *fit)
{
    em_normal normal;
    EM_TRY(em_normal_new(fit->ctx, &fit->model->X, fit->model->intercept, &normal));
    normal.by_qr = fit->model->l1 == 0;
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

/* SDCA needs a few passes for each unit of L / (n l2). */
static bool suits_dual_ascent(const em_model *model)
{
    return em_model_typical_square(model) <
           (model->X.start ? 10 : 2) * (double)model->n * model->c * model->l2;
}

static void try_in_ball(em_fit *fit, double passes)
{
    const em_model *model = fit->model;
    em_erm_routine *method = model->c > 0 ? em_erm_accelerated : em_erm_pdhg;
    double first = fmin(passes, 2000), norm = 0;
    if (model->c == 0 && passes <= 1000)
        return;
    if (model->ball->p == 2 && !is_centred(model) && (model->c == 0 || model->X.start))
        attempt(fit, em_erm_dual_ascent, fmin(passes / 5, 3000));
    attempt(fit, method, first);
    em_norm(model->d, 1, model->ball->p, fit->x, &norm);
    if (norm < (passes > first ? 0.999 : 0.1) * model->ball->radius)
        attempt(fit, em_erm_ignore_ball, passes);
    attempt(fit, method, passes - first);
}

static void try_kinked(em_fit *fit, double passes)
{
    const em_model *model = fit->model;
    bool tall = !model->X.start && model->n > 4 * em_erm_near_kinks_rows(model);
    if (tall) {
        attempt(fit, em_erm_rough_multipliers, fmin(passes / 2, 200));
        attempt(fit, em_erm_near_kinks, INFINITY);
    }
    if (model->l2 > 0)
        attempt(fit, em_erm_dual_ascent, fmin(passes / 3, 3000));
    if (passes > 2000)
        attempt(fit, em_erm_multipliers, passes);
}

static void try_smooth(em_fit *fit, double passes)
{
    const em_model *model = fit->model;
    double hessian = factor_cost(model, model->d, model->n) / pass_cost(model);
    if (is_tall(model)) {
        attempt(fit, em_erm_tall, fmax(passes, 40));
        return;
    }
    if (hessian < (model->squared ? 12 : 4))
        return;
    if (passes > 30 && suits_dual_ascent(model))
        attempt(fit, em_erm_dual_ascent, fmin(passes / 2, 100));
    if (model->l2 > 0 || !model->squared)
        attempt(fit, em_erm_lbfgs, fmin(fmin(hessian, passes), model->X.start ? 60 : 100));
    if (passes > 200)
        attempt(fit, iterative_newton, fmin(2 * hessian, passes));
    for (int k = 0; k < 2 && hessian < INFINITY && !model->squared && !prefers_row_space(model);
         k++)
        attempt(fit, em_erm_frozen_newton, fmax(hessian, 12));
}

static void try_iterative(em_fit *fit, double passes)
{
    const em_model *model = fit->model;
    if (model->ball)
        try_in_ball(fit, passes);
    else if (model->c == 0)
        try_kinked(fit, passes);
    else if (model->l1 == 0)
        try_smooth(fit, passes);
    else if (passes > (model->squared && model->d > 150 ? 14 : 50))
        attempt(fit, iterative_newton, 2 * passes);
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
    /* Newton's method crawls where a smooth loss is nearly kinked, but it can polish. */
    bool smooth = model->c > 0 && !model->ball;
    if (smooth)
        attempt(fit, factored_newton, model->logistic ? 200 : 70);
    if (!model->squared || model->l1 > 0 || model->ball)
        attempt(fit, em_erm_interior, INFINITY);
    if (smooth || model->ball)
        attempt(fit, smooth ? careful_newton : em_erm_ignore_ball, INFINITY);
    return fit->ctx->status;
}

em_status em_erm_auto(em_fit *fit)
{
    const em_model *model = fit->model;
    bool many_columns = model->d > 150 && (model->d > 500 || model->n < 4 * model->d);
    if (model->c == 0) /* each round then starts afresh */
        many_columns &= model->d > 2 * model->n || model->d > 1500;
    else if (model->ball) /* accelerated gradients do well on tall data */
        many_columns &= model->d > model->n;
    if ((model->ball ? model->ball->p == 1 : model->l1 > 0) && many_columns && !is_centred(model))
        attempt(fit, em_erm_working_set, INFINITY);
    return em_erm_auto_whole(fit);
}
