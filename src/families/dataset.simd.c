#include "families/dataset.h"

#include "base/row.h"
#include "base/vector.h"
#include "erm/loss_vector.h"
#include "families/lanes.h"
#include "families/linear_model.h"

#include <string.h>

enum { BLOCK = 64 };

static em_status init(em_problem *problem)
{
    problem->law = (em_law){EM_INDEX, (double)problem->parameters.dataset->fit.X.rows};
    problem->draw_size = 1;
    problem->work = EM_NEW(problem->ctx, double, problem->d + 1);
    return problem->ctx->status;
}

static void prepare(const em_problem *problem, size_t count, double *draws)
{
    (void)problem;
    for (size_t j = 0; j < count; j++)
        EM_EACH_PART (v)
            AT(draws, j, v) += 1;
}

/* The terms of a negative and of a positive target; only their ranges of slopes differ. */
typedef struct {
    em_term negative, positive;
} terms;

EM_INLINE terms terms_of(const em_erm_problem *fit)
{
    return (terms){em_loss_term(fit->loss, -1), em_loss_term(fit->loss, 1)};
}

EM_INLINE local_loss loss_at(const terms *f, em_vec z, em_vec y)
{
    if (f->positive.logistic)
        return logistic_loss(z, y);
    return piecewise_loss(z - y, f->positive.c,
                          em_select(y > 0, em_splat(f->positive.lo), em_splat(f->negative.lo)),
                          em_select(y > 0, em_splat(f->positive.hi), em_splat(f->negative.hi)));
}

/* Each lane's prediction and target; and its row, in `features` unless that is NULL. */
EM_INLINE void predict(const em_problem *problem, const double *x, const double *draw, double *z,
                       double *y, double *features)
{
    const em_erm_problem *fit = &problem->parameters.dataset->fit;
    if (features && fit->X.start)
        memset(features, 0, problem->d * sizeof(em_lanes));
    for (size_t lane = 0; lane < EM_LANES; lane++) {
        bool valid = draw[lane] >= 1 && draw[lane] <= problem->law.parameter;
        if (!valid)
            em_fail(problem->ctx, EM_INVALID, "xi[1] must be a row from 1 to %zu", fit->X.rows);
        size_t i = valid ? (size_t)(int64_t)draw[lane] - 1 : 0;
        em_row row = em_matrix_row(&fit->X, i);
        y[lane] = fit->y[i];
        z[lane] = fit->intercept ? x[fit->X.cols * EM_LANES + lane] : 0;
        for (size_t k = 0; features && k < row.count; k++)
            features[em_row_column(row, k) * EM_LANES + lane] = row.value[k];
        for (size_t k = 0; !features && k < row.count; k++)
            z[lane] += row.value[k] * x[em_row_column(row, k) * EM_LANES + lane];
    }
    if (features) {
        if (fit->intercept)
            set_lanes(features + fit->X.cols * EM_LANES, 1);
        dot_lanes(problem->d, features, x, z);
    }
}

static const double *gradient(const em_problem *problem, const double *x, const double *draw,
                              double *scale, double *buffer)
{
    const em_erm_problem *fit = &problem->parameters.dataset->fit;
    terms f = terms_of(fit);
    em_lanes z, y;
    predict(problem, x, draw, (double *)z, (double *)y, buffer);
    EM_EACH_PART (v) {
        em_vec slope = loss_at(&f, z[v], y[v]).slope;
        for (size_t j = 0; j < fit->X.cols; j++)
            AT(buffer, j, v) = em_fma(slope, AT(buffer, j, v),
                                      fit->l2 * AT(x, j, v) + fit->l1 * sign_of(AT(x, j, v)));
        if (fit->intercept)
            AT(buffer, fit->X.cols, v) = slope;
    }
    set_lanes(scale, 1);
    return buffer;
}

static void loss(const em_problem *problem, const double *x, const double *draw, double *value)
{
    const em_erm_problem *fit = &problem->parameters.dataset->fit;
    terms f = terms_of(fit);
    em_lanes z, y;
    predict(problem, x, draw, (double *)z, (double *)y, NULL);
    EM_EACH_PART (v) {
        em_vec total = loss_at(&f, z[v], y[v]).value;
        for (size_t j = 0; j < fit->X.cols; j++)
            total += em_abs(AT(x, j, v)) * (fit->l1 + fit->l2 / 2 * em_abs(AT(x, j, v)));
        PART(value, v) = total;
    }
}

/* The mean over all rows of the loss, or of the errors; its gradient is added to `slope`. */
static double mean_metric(const em_population *data, const double *x, double *slope)
{
    const em_erm_problem *fit = &data->fit;
    terms f = terms_of(fit);
    size_t n = fit->X.rows;
    double z[BLOCK] = {0}, b = fit->intercept ? x[fit->X.cols] : 0, total = 0;
    for (size_t first = 0; first < n; first += BLOCK) {
        size_t count = n - first < BLOCK ? n - first : BLOCK;
        em_rows_dot(&fit->X, first, count, x, z);
        em_vec sum = {0};
        for (size_t i = 0; i < count; i += EM_WIDTH) {
            em_vec y =
                em_load_some(fit->y + first + i, count - i < EM_WIDTH ? count - i : EM_WIDTH, NAN);
            em_vec predicted = em_load(z + i) + b;
            local_loss at = {em_keep((predicted > 0) ^ (y > 0), em_splat(1)), {0}, {0}};
            if (data->metric != EM_METRIC_ERROR)
                at = loss_at(&f, predicted, y);
            sum += em_keep(em_abs(y) >= 0, at.value);
            em_store(z + i, at.slope * (1 / (double)n));
        }
        total += em_total(sum);
        if (slope)
            em_rows_add(&fit->X, first, count, z, 0, slope);
        if (slope && fit->intercept)
            slope[fit->X.cols] += em_sum(count, z);
    }
    return total / (double)n;
}

/* |L' (b, x, -1)|^2 / 2 */
static double mean_square(const em_population *data, const double *x, double *sums)
{
    size_t d = data->fit.X.cols, first = data->fit.intercept, side = first + d + 1;
    em_scale(side, -1, data->triangle + (side - 1) * side, sums);
    for (size_t k = 0; k + 1 < side; k++)
        em_axpy(k + 1, k < first ? x[d] : x[k - first], data->triangle + k * side, sums);
    return em_dot(side, sums, sums) / 2;
}

static double excess(const em_problem *problem, const double *x, double *slope)
{
    const em_population *data = problem->parameters.dataset;
    if (slope)
        em_fill(problem->d, 0, slope);
    double value = data->triangle && !slope ? mean_square(data, x, problem->work)
                                            : mean_metric(data, x, slope);
    double l1 = data->fit.l1, l2 = data->fit.l2;
    for (size_t j = 0; data->metric == EM_METRIC_OBJECTIVE && j < data->fit.X.cols; j++) {
        value += fabs(x[j]) * (l1 + l2 / 2 * fabs(x[j]));
        if (slope)
            slope[j] += l2 * x[j] + l1 * ((x[j] > 0) - (x[j] < 0));
    }
    return value - data->reference;
}

/* Fits the distinct rows that were drawn, weighted by their counts. */
static em_status solve(em_sample *sample, const em_goal *goal, double *x)
{
    em_context *ctx = sample->problem->ctx;
    em_erm_problem fit = sample->problem->parameters.dataset->fit;
    if (sample->problem->parameters.dataset->general_set || !em_is_ridge(goal) ||
        (goal->mu > 0 && fit.intercept))
        return em_sample_minimise(sample, goal, x);
    size_t most = sample->n < fit.X.rows ? sample->n : fit.X.rows, count = 0;
    double *counts = EM_NEW(ctx, double, fit.X.rows), *y = EM_NEW(ctx, double, most);
    uint32_t *rows = EM_NEW(ctx, uint32_t, most);
    for (size_t first = 0; first < sample->n && em_poll(ctx) == EM_OK && ctx->status == EM_OK;
         first += EM_LANES) {
        const double *draws = em_sample_bundle(sample, first);
        for (size_t lane = 0; lane < EM_LANES && first + lane < sample->n; lane++)
            counts[(size_t)draws[lane] - 1]++;
    }
    EM_TRY(ctx->status);
    for (size_t i = 0; i < fit.X.rows; i++) {
        if (counts[i] > 0) {
            rows[count] = (uint32_t)i;
            y[count] = fit.y[i];
            counts[count++] = counts[i];
        }
    }
    EM_TRY(em_matrix_rows(ctx, &sample->problem->parameters.dataset->fit.X, count, rows, &fit.X));
    fit.y = y;
    fit.weights = counts;
    return em_fit_linear_model(ctx, fit, goal, x);
}

const em_family EM_KERNELS(em_dataset) = {.init = init,
                                          .prepare = prepare,
                                          .gradient = gradient,
                                          .loss = loss,
                                          .excess = excess,
                                          .solve = solve};
