/* Least squares to full accuracy in every coefficient: refined normal equations where the columns,
 * or else the rows, are well conditioned, and otherwise pivoted QR. */
#include "erm/methods.h"

#include "base/linalg.h"
#include "base/vector.h"
#include "erm/normal.h"

#include <string.h>

enum { MAX_REFINEMENTS = 4 };

/* Cholesky serves if each pivot is above the first, or shows a dependent column by the second. */
static const double SOUND_PIVOT = 1e-3, NULL_PIVOT = 1e-6;

typedef struct squares {
    em_fit *fit;
    /* Writes the step that best cancels the residual of the last evaluation. */
    em_status (*find_step)(struct squares *run, double *dx);
    em_normal normal;
    uint32_t *chosen; /* the independent columns, and then the others */
    double *null;     /* for each of those others, a point that predicts zero */
    double *table;    /* the centred columns, times the root weights and `scale` */
    em_matrix transposed;
    double *means, *scale, *side;
    size_t rank;
} squares;

/* Solves on the independent columns, with zeros on the rest. */
static void solve_chosen(const squares *run, const double *side, double *out)
{
    double *part = run->fit->model->work;
    for (size_t k = 0; k < run->rank; k++)
        part[k] = side[run->chosen[k]];
    em_normal_solve(&run->normal, part);
    em_fill(run->fit->model->d + 1, 0, out);
    for (size_t k = 0; k < run->rank; k++)
        out[run->chosen[k]] = part[k];
}

static em_status step_by_columns(squares *run, double *dx)
{
    em_context *ctx = run->fit->ctx;
    size_t d = run->fit->model->d, count = run->normal.size - run->rank;
    solve_chosen(run, run->fit->at.v, dx);
    if (count == 0)
        return EM_OK;
    double *columns = EM_NEW(ctx, double, (d + 2) * count);
    EM_TRY(ctx->status);
    double *shares = columns + (d + 1) * count;
    em_transpose(count, d + 1, run->null, columns);
    EM_TRY(em_least_squares(ctx, d, count, columns, 1, dx, shares, NULL));
    em_matvec(EM_AS_IS, d + 1, count, -1, columns, shares, 1, dx); /* the shortest such step */
    return EM_OK;
}

/* Whether the columns left out depend on the others exactly, as a full set of dummies does. One
 * mixture of the null points tests them all. */
static bool finds_null_space(squares *run)
{
    const em_model *model = run->fit->model;
    const em_normal *normal = &run->normal;
    size_t count = normal->size - run->rank, size = model->d + 1;
    if (count == 0)
        return true;
    run->null = EM_NEW(run->fit->ctx, double, (count + 1) * size);
    if (!run->null)
        return false;
    double *mixture = run->null + count * size, square = 0;
    for (size_t k = 0; k < count && !em_stop_signal; k++) {
        size_t j = run->chosen[run->rank + k];
        const double *products = normal->matrix + j * normal->size;
        double *point = run->null + k * size, length = sqrt(products[j]);
        solve_chosen(run, products, point);
        for (size_t l = 0; l < run->rank; l++) /* rounding, which small units would magnify */
            if (fabs(point[run->chosen[l]]) < 1e-13 * length * normal->scale[l])
                point[run->chosen[l]] = 0;
        point[j] = -1;
        em_axpy(size, length > 0 ? (2 + sin((double)k)) / length : 0, point, mixture);
    }
    em_model_predict(model, mixture, run->side);
    for (size_t i = 0; i < model->n; i++)
        square += model->w[i] * run->side[i] * run->side[i];
    return square <= 1e-23 * (double)count;
}

static bool factors_columns(squares *run)
{
    const em_model *model = run->fit->model;
    em_normal *normal = &run->normal;
    size_t size = model->d + model->intercept, last = size;
    if (model->n < size ||
        em_normal_new(run->fit->ctx, &model->X, model->intercept, normal) != EM_OK ||
        em_normal_form(run->fit->ctx, normal, model->w, 0) != EM_OK ||
        !em_normal_factor(normal, size, NULL))
        return false;
    for (size_t j = 0; j < size; j++) {
        double pivot = normal->scale[j] > 0 ? normal->factor[j * (size + 1)] : 0;
        run->chosen[pivot > NULL_PIVOT ? run->rank++ : --last] = (uint32_t)j;
    }
    run->find_step = step_by_columns;
    return (run->rank == size || em_normal_factor(normal, run->rank, run->chosen)) &&
           em_normal_least_pivot(normal) > SOUND_PIVOT && finds_null_space(run);
}

/* Centres the columns, and scales them to unit length or leaves their units. */
static void fill_table(const squares *run, bool unit_columns)
{
    const em_model *model = run->fit->model;
    size_t d = model->d;
    em_matrix_to_dense(&model->X, run->table);
    for (size_t i = 0; i < model->n; i++)
        em_axpy(d, -1, run->means, run->table + i * d);
    em_matrix centred = em_dense_view(model->n, d, run->table);
    em_erm_kernels()->column_squares(&centred, model->w, run->scale);
    for (size_t j = 0; j < d; j++)
        run->scale[j] = unit_columns && run->scale[j] > 0 ? 1 / sqrt(run->scale[j]) : 1;
    for (size_t i = 0; i < model->n; i++) {
        double root = sqrt(model->w[i]);
        for (size_t j = 0; j < d; j++)
            run->table[i * d + j] *= root * run->scale[j];
    }
}

static void set_side(const squares *run)
{
    const em_model *model = run->fit->model;
    const em_evaluation *at = &run->fit->at;
    for (size_t i = 0; i < model->n; i++)
        run->side[i] = -sqrt(model->w[i]) * (at->slope[i] + at->v[model->d]);
}

/* From a step on the table's columns to one on the model's. */
static void restore_units(const squares *run, double *dx)
{
    size_t d = run->fit->model->d;
    for (size_t j = 0; j < d; j++)
        dx[j] *= run->scale[j];
    dx[d] = run->fit->at.v[d] - em_dot(d, run->means, dx);
}

static em_status step_by_rows(squares *run, double *dx)
{
    const em_model *model = run->fit->model;
    set_side(run);
    em_normal_solve(&run->normal, run->side);
    em_matvec(EM_TRANSPOSED, model->n, model->d, 1, run->table, run->side, 0, dx);
    restore_units(run, dx);
    return EM_OK;
}

/* For a table whose `scale` is all ones. Centring takes the root weights out of the table's range;
 * adding them back changes no step. */
static bool factors_rows(squares *run)
{
    const em_model *model = run->fit->model;
    em_normal *normal = &run->normal;
    size_t n = model->n;
    em_context *ctx = run->fit->ctx;
    em_matrix rows = em_dense_view(n, model->d, run->table);
    if (em_matrix_transposed(ctx, &rows, &run->transposed) != EM_OK ||
        em_normal_new(ctx, &run->transposed, false, normal) != EM_OK ||
        em_normal_form(ctx, normal, run->scale, 0) != EM_OK)
        return false;
    double trace = 0;
    for (size_t i = 0; i < n; i++) {
        run->side[i] = sqrt(model->w[i]);
        trace += normal->matrix[i * (n + 1)];
    }
    for (size_t i = 0; model->intercept && i < n; i++)
        em_axpy(n, trace / (double)n * run->side[i], run->side, normal->matrix + i * n);
    run->find_step = step_by_rows;
    return em_normal_factor(normal, n, NULL) && em_normal_least_pivot(normal) > SOUND_PIVOT;
}

static em_status step_by_qr(squares *run, double *dx)
{
    em_context *ctx = run->fit->ctx;
    set_side(run);
    EM_TRY(em_least_squares(ctx, run->fit->model->n, run->fit->model->d, run->table, 1, run->side,
                            dx, &run->rank));
    restore_units(run, dx);
    return EM_OK;
}

static bool is_negligible(size_t size, const double *dx, const double *x)
{
    for (size_t j = 0; j < size; j++)
        if (!(fabs(dx[j]) <= 1e-10 * fabs(x[j])))
            return false;
    return true;
}

/* From the origin, so that with unscaled columns every step lies in the row space. The value
 * settles before the coefficients do, so a second step is always found. */
static em_status refine(squares *run)
{
    em_fit *fit = run->fit;
    size_t size = fit->model->d + 1;
    double *x = EM_NEW(fit->ctx, double, 2 * size);
    EM_TRY(fit->ctx->status);
    double *dx = x + size;
    em_fit_try(fit, x);
    EM_TRY(run->find_step(run, x));
    bool kept = em_fit_try(fit, x) <= fit->monitor->value;
    for (int k = 0; k < MAX_REFINEMENTS; k++) {
        EM_TRY(em_poll(fit->ctx));
        EM_TRY(run->find_step(run, dx));
        bool settled = k == 0 && kept && is_negligible(size, dx, x);
        if (settled)
            em_fit_certify_slopes(fit);
        if (!settled || !em_monitor_converged(fit->monitor)) {
            em_axpy(size, 1, dx, x);
            em_model_predict(fit->model, dx, run->side);
            em_axpy(fit->model->n, 1, fit->at.slope, run->side);
            em_fit_certify(fit, run->side);
            em_fit_prefer(fit, x);
        }
        if (em_fit_step(fit, 4))
            break;
    }
    return EM_OK;
}

static em_status solve_on_table(squares *run)
{
    em_fit *fit = run->fit;
    const em_model *model = fit->model;
    run->table = EM_NEW(fit->ctx, double, (model->n * model->d));
    run->means = EM_NEW(fit->ctx, double, model->d);
    run->scale = EM_NEW(fit->ctx, double, model->d);
    EM_TRY(fit->ctx->status);
    if (model->intercept)
        em_matrix_apply_transposed(&model->X, model->w, run->means);
    if (model->n <= model->d) {
        fill_table(run, false);
        if (factors_rows(run))
            EM_TRY(refine(run));
        if (em_fit_over(fit))
            return fit->ctx->status;
    }
    em_monitor_switch(fit->monitor, "qr");
    run->find_step = step_by_qr;
    fill_table(run, true);
    EM_TRY(refine(run));
    if (run->rank == model->d)
        return EM_OK;
    fill_table(run, false);
    return refine(run);
}

em_status em_erm_least_squares(em_fit *fit)
{
    const em_model *model = fit->model;
    squares run = {.fit = fit,
                   .chosen = EM_NEW(fit->ctx, uint32_t, model->d + 1),
                   .side = EM_NEW(fit->ctx, double, model->n)};
    EM_TRY(fit->ctx->status);
    em_monitor_switch(fit->monitor, "cholesky");
    if (!factors_columns(&run))
        return solve_on_table(&run);
    for (size_t j = 0; j < model->d; j++)
        fit->column_norms[j] = sqrt(run.normal.matrix[j * (run.normal.size + 1)]);
    fit->knows_norms = true;
    EM_TRY(refine(&run));
    return em_fit_over(fit) ? fit->ctx->status : solve_on_table(&run);
}
