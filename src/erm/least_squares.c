/* Least squares to full accuracy in every coefficient: refined normal equations where the columns
 * are well conditioned, and else pivoted QR. */
#include "erm/methods.h"

#include "base/linalg.h"
#include "base/vector.h"
#include "erm/normal.h"

#include <string.h>

enum { MAX_REFINEMENTS = 4 };

typedef struct {
    em_fit *fit;
    em_normal normal;
    double *table; /* for QR: the centred columns, times the root weights and `scale` */
    double *means, *scale, *side;
} squares;

static bool factors_well(squares *run)
{
    const em_model *model = run->fit->model;
    em_normal *normal = &run->normal;
    return model->n >= model->d + model->intercept &&
           em_normal_new(run->fit->ctx, &model->X, model->intercept, normal) == EM_OK &&
           em_normal_form(run->fit->ctx, normal, model->w, 0) == EM_OK &&
           em_normal_factor(normal, normal->size, NULL) && em_normal_least_pivot(normal) > 1e-3;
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

/* The step that best cancels the residual of the last evaluation. */
static em_status find_step(const squares *run, double *dx, size_t *rank)
{
    const em_model *model = run->fit->model;
    const em_evaluation *at = &run->fit->at;
    size_t d = model->d;
    if (!run->table) {
        memcpy(dx, at->v, (d + 1) * sizeof *dx);
        em_normal_solve(&run->normal, dx);
        return EM_OK;
    }
    for (size_t i = 0; i < model->n; i++)
        run->side[i] = -sqrt(model->w[i]) * (at->slope[i] + at->v[d]);
    EM_TRY(em_least_squares(run->fit->ctx, model->n, d, run->table, 1, run->side, dx, rank));
    for (size_t j = 0; j < d; j++)
        dx[j] *= run->scale[j];
    dx[d] = at->v[d] - em_dot(d, run->means, dx);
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
static em_status refine(const squares *run, size_t *rank)
{
    em_fit *fit = run->fit;
    size_t size = fit->model->d + 1;
    double *x = EM_NEW(fit->ctx, double, 2 * size);
    EM_TRY(fit->ctx->status);
    double *dx = x + size;
    em_fit_try(fit, x);
    EM_TRY(find_step(run, x, rank));
    bool kept = em_fit_try(fit, x) <= fit->monitor->value;
    for (int k = 0; k < MAX_REFINEMENTS; k++) {
        EM_TRY(em_poll(fit->ctx));
        EM_TRY(find_step(run, dx, rank));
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

em_status em_erm_least_squares(em_fit *fit)
{
    const em_model *model = fit->model;
    em_context *ctx = fit->ctx;
    size_t rank = model->d;
    squares run = {.fit = fit, .side = EM_NEW(ctx, double, model->n)};
    em_monitor_switch(fit->monitor, "cholesky");
    if (factors_well(&run)) {
        for (size_t j = 0; j < model->d; j++)
            fit->column_norms[j] = 1 / run.normal.scale[j];
        fit->knows_norms = em_min_entry(model->d, run.normal.scale) > 0;
        return refine(&run, &rank);
    }
    em_monitor_switch(fit->monitor, "qr");
    run.table = EM_NEW(ctx, double, (model->n * model->d));
    run.means = EM_NEW(ctx, double, model->d);
    run.scale = EM_NEW(ctx, double, model->d);
    EM_TRY(ctx->status);
    if (model->intercept)
        em_matrix_apply_transposed(&model->X, model->w, run.means);
    fill_table(&run, true);
    EM_TRY(refine(&run, &rank));
    if (rank == model->d)
        return EM_OK;
    fill_table(&run, false);
    return refine(&run, &rank);
}
