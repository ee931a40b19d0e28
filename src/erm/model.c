#include "erm/model.h"

#include "base/vector.h"
#include "erm/kernels.h"

double *em_new_samples(em_context *ctx, size_t n)
{
    return EM_NEW(ctx, double, n + EM_LANES);
}

typedef struct {
    double *w, *y, *lo, *hi;
} samples;

static samples give_samples(em_context *ctx, em_model *model)
{
    samples own = {em_new_samples(ctx, model->n), em_new_samples(ctx, model->n),
                   em_new_samples(ctx, model->n), em_new_samples(ctx, model->n)};
    model->w = own.w;
    model->y = own.y;
    model->lo = own.lo;
    model->hi = own.hi;
    return own;
}

em_status em_model_with_columns(em_context *ctx, const em_model *model, em_matrix X, em_model *out)
{
    *out = *model;
    out->X = X;
    out->d = X.cols;
    out->center = EM_NEW(ctx, double, X.cols + 1);
    out->work = EM_NEW(ctx, double, X.cols + 1);
    return ctx->status;
}

static em_status normalise_weights(em_context *ctx, size_t n, const double *given, double *w)
{
    if (!given) {
        em_fill(n, 1 / (double)n, w);
        return EM_OK;
    }
    double largest = em_max_entry(n, given);
    for (size_t i = 0; i < n; i++) {
        if (given[i] < 0)
            return em_fail(ctx, EM_INVALID, "weights[%zu] is negative: %g", i + 1, given[i]);
        w[i] = given[i] / largest;
    }
    if (largest == 0)
        return em_fail(ctx, EM_INVALID, "the weights are all zero");
    em_scale(n, 1 / em_sum(n, w), w, w);
    return EM_OK;
}

em_status em_model_new(em_context *ctx, const em_erm_problem *problem, em_model *model)
{
    em_term any = em_loss_term(problem->loss, 1);
    size_t n = problem->X.rows, d = problem->X.cols;
    double *center = EM_NEW(ctx, double, d + 1);
    *model = (em_model){.X = problem->X,
                        .n = n,
                        .d = d,
                        .c = any.c,
                        .logistic = any.logistic,
                        .squared = problem->loss.kind == EM_LOSS_SQUARED,
                        .intercept = problem->intercept,
                        .l1 = problem->l1,
                        .l2 = problem->l2,
                        .center = center,
                        .ball = problem->ball,
                        .work = EM_NEW(ctx, double, d + 1)};
    if (model->ball)
        model->ball_work = EM_NEW(ctx, double, em_set_work_size(model->ball, 1));
    samples own = give_samples(ctx, model);
    EM_TRY(ctx->status);
    if (problem->center && problem->l2 > 0)
        em_scale(d, 1, problem->center, center);
    em_term by_sign[2] = {em_loss_term(problem->loss, -1), any};
    for (size_t i = 0; i < n; i++) {
        own.y[i] = problem->y[i];
        own.lo[i] = by_sign[own.y[i] > 0].lo;
        own.hi[i] = by_sign[own.y[i] > 0].hi;
    }
    return normalise_weights(ctx, n, problem->weights, own.w);
}

em_status em_model_on_rows(em_context *ctx, const em_model *model, size_t count,
                           const uint32_t *rows, em_model *out)
{
    *out = *model;
    out->n = count;
    samples own = give_samples(ctx, out);
    EM_TRY(em_matrix_rows(ctx, &model->X, count, rows, &out->X));
    for (size_t i = 0; i < count; i++) {
        own.w[i] = model->w[rows[i]];
        own.y[i] = model->y[rows[i]];
        own.lo[i] = model->lo[rows[i]];
        own.hi[i] = model->hi[rows[i]];
    }
    return normalise_weights(ctx, count, own.w, own.w);
}

double em_model_typical_square(const em_model *model)
{
    enum { SAMPLE = 100 };
    double total = 0;
    size_t count = 0;
    for (size_t i = 0; i < model->n; i += model->n / SAMPLE + 1, count++) {
        em_row row = em_matrix_row(&model->X, i);
        total += em_dot(row.count, row.value, row.value);
    }
    return total / (double)count;
}

void em_model_predict(const em_model *model, const double *x, double *z)
{
    em_matrix_apply(&model->X, x, z);
    for (size_t i = 0; model->intercept && i < model->n; i++)
        z[i] += x[model->d];
}

void em_model_adjoint(const em_model *model, const double *u, double *out)
{
    em_matrix_apply_transposed(&model->X, u, out);
    out[model->d] = model->intercept ? em_sum(model->n, u) : 0;
}

double em_penalty(const em_model *model, const double *x)
{
    size_t d = model->d;
    return (model->l1 > 0 ? model->l1 * em_sum_abs(d, x) : 0) +
           (model->l2 > 0 ? model->l2 / 2 * em_squared_distance(d, x, model->center) : 0);
}

/* x = the projection of soft(v + pull * center, threshold) * shrink */
static void shrink_into_ball(const em_model *model, const double *v, double pull, double threshold,
                             double shrink, double *x)
{
    em_erm_kernels()->shrink(model->d, v, pull, model->center, threshold, shrink, x);
    if (model->ball)
        em_project(model->ball, 1, x, x, model->ball_work);
}

void em_penalty_prox(const em_model *model, double step, double *x)
{
    shrink_into_ball(model, x, step * model->l2, step * model->l1, 1 / (1 + step * model->l2), x);
}

double em_penalty_conjugate(const em_model *model, const double *v)
{
    size_t d = model->d;
    if (model->l2 > 0) {
        /* The maximiser, which is the gradient of the conjugate. */
        shrink_into_ball(model, v, model->l2, model->l1, 1 / model->l2, model->work);
        double value = em_dot(d, v, model->work) - em_penalty(model, model->work);
        return isfinite(value) ? value : INFINITY;
    }
    if (!model->ball)
        return em_max_abs(d, v) <= model->l1 ? 0 : INFINITY;
    double norm = 0;
    em_erm_kernels()->shrink(d, v, 0, model->center, model->l1, 1, model->work);
    em_norm(d, 1, em_dual_exponent(model->ball->p), model->work, &norm);
    return model->ball->radius * norm;
}

void em_penalty_confine(const em_model *model, double *x)
{
    if (!model->ball)
        return;
    double norm = 0, radius = model->ball->radius;
    em_norm(model->d, 1, model->ball->p, x, &norm);
    if (norm > radius)
        em_scale(model->d, radius / norm, x, x);
}
