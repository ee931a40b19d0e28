/* Brings a problem into the form that the methods like, and their answer back. */
#include "erm/erm.h"

#include "base/vector.h"
#include "erm/methods.h"

#include <string.h>

const char *const em_erm_method_names[] = {"auto", "sgd",  "svrg",     "saga", "sdca",
                                           "apcg", "spdc", "katyusha", NULL};

typedef struct {
    em_model model;
    uint32_t *rows;  /* of the problem, for each of the model's; NULL if they are the same */
    double *offsets; /* a point: what was taken from each column, and from y */
} prepared;

static em_status drop_weightless_rows(em_context *ctx, prepared *form)
{
    em_model all = form->model;
    if (em_min_entry(all.n, all.w) > 0)
        return EM_OK;
    form->rows = EM_NEW(ctx, uint32_t, all.n);
    EM_TRY(ctx->status);
    size_t count = 0;
    for (size_t i = 0; i < all.n; i++)
        if (all.w[i] > 0)
            form->rows[count++] = (uint32_t)i;
    return em_model_on_rows(ctx, &all, count, form->rows, &form->model);
}

/* Whether a column, such as a date, is so far from zero that it is nearly the intercept's. */
static bool is_offset(const em_matrix *X, size_t j, double first)
{
    enum { SAMPLE = 64 };
    /* A sparse column is shifted only if it is full, so every row is read. */
    size_t stride = X->start ? 1 : X->rows / SAMPLE + 1;
    for (size_t i = 0; i < X->rows; i += stride)
        if (!(fabs(em_matrix_entry(X, i, j) - first) < fabs(first) / 16))
            return false;
    return true;
}

static em_status shift_columns(em_context *ctx, prepared *form)
{
    em_matrix *X = &form->model.X;
    em_row first = em_matrix_row(X, 0);
    for (size_t k = 0; k < first.count; k++)
        if (is_offset(X, em_row_column(first, k), first.value[k]))
            form->offsets[em_row_column(first, k)] = first.value[k];
    if (em_max_abs(X->cols, form->offsets) == 0)
        return EM_OK;
    double *value = EM_NEW(ctx, double, em_matrix_entries(X));
    EM_TRY(ctx->status);
    for (size_t i = 0, place = 0; i < X->rows; i++) {
        em_row row = em_matrix_row(X, i);
        for (size_t k = 0; k < row.count; k++)
            value[place++] = row.value[k] - form->offsets[em_row_column(row, k)];
    }
    X->value = value;
    return EM_OK;
}

static em_status shift_targets(em_context *ctx, prepared *form)
{
    em_model *model = &form->model;
    double *y = em_new_samples(ctx, model->n), mean = em_dot(model->n, model->w, model->y);
    EM_TRY(ctx->status);
    mean = em_clip(mean, em_min_entry(model->n, model->y), em_max_entry(model->n, model->y));
    for (size_t i = 0; i < model->n; i++)
        y[i] = model->y[i] - mean;
    model->y = y;
    form->offsets[model->d] = mean;
    return EM_OK;
}

static em_status prepare(em_context *ctx, const em_erm_problem *problem, prepared *form)
{
    *form = (prepared){.offsets = EM_NEW(ctx, double, problem->X.cols + 1)};
    EM_TRY(em_model_new(ctx, problem, &form->model));
    EM_TRY(drop_weightless_rows(ctx, form));
    if (!problem->intercept)
        return EM_OK;
    EM_TRY(shift_columns(ctx, form));
    return em_loss_classifies(problem->loss) ? EM_OK : shift_targets(ctx, form);
}

/* What the problem's intercept exceeds the model's by. */
static double intercept_offset(const prepared *form, const double *x)
{
    return form->offsets[form->model.d] - em_dot(form->model.d, form->offsets, x);
}

static void warm_start(const prepared *form, const em_erm_solution *from, em_fit *fit)
{
    const em_model *model = &form->model;
    memcpy(fit->x, from->x, model->d * sizeof *fit->x);
    em_penalty_confine(model, fit->x);
    fit->x[model->d] = model->intercept ? from->intercept - intercept_offset(form, fit->x) : 0;
    for (size_t i = 0; from->dual && i < model->n; i++)
        fit->u[i] = em_clip(from->dual[form->rows ? form->rows[i] : i], model->lo[i], model->hi[i]);
    /* An interior-point method would ignore the start, and any method may blur an optimal zero. */
    if (from->dual && (model->c == 0 || em_max_abs(model->d, fit->x) == 0))
        em_fit_try_pair(fit, fit->x, fit->u);
}

static void write_solution(const prepared *form, const em_fit *fit, size_t rows,
                           em_erm_solution *solution)
{
    const em_model *model = &form->model;
    memcpy(solution->x, fit->x, model->d * sizeof *fit->x);
    solution->intercept = fit->x[model->d] + intercept_offset(form, fit->x);
    if (!solution->dual)
        return;
    em_fill(rows, 0, solution->dual);
    for (size_t i = 0; fit->monitor->lower > 0 && i < model->n; i++)
        solution->dual[form->rows ? form->rows[i] : i] = fit->u[i];
}

static em_status no_minimiser(em_context *ctx, em_erm_solution *solution, const char *why)
{
    solution->unbounded = true;
    return em_fail(ctx, EM_INVALID, "%s", why);
}

static em_status solve(const em_erm_problem *problem, const em_erm_options *options,
                       em_monitor *monitor, em_erm_solution *solution)
{
    em_context *ctx = monitor->ctx;
    prepared form;
    em_fit fit;
    EM_TRY(prepare(ctx, problem, &form));
    const em_model *model = &form.model;
    if (model->logistic && model->intercept &&
        em_min_entry(model->n, model->y) == em_max_entry(model->n, model->y))
        return no_minimiser(ctx, solution,
                            "y holds a single class, which the intercept alone makes separable, "
                            "so the logistic loss has no minimiser");
    EM_TRY(em_fit_start(model, monitor, options->seed, &fit));
    monitor->floor = em_exact_fit_floor(model);
    if (options->warm)
        warm_start(&form, solution, &fit);
    EM_TRY(options->method == EM_ERM_AUTO ? em_erm_auto(&fit)
                                          : em_erm_named(&fit, options->method, options->halving));
    if (!em_monitor_converged(monitor)) {
        em_fit_allow_rounding(&fit);
        em_fit_certify_slopes(&fit);
    }
    if (fit.unbounded)
        return no_minimiser(ctx, solution,
                            "the classes are separable, so the logistic loss has no minimiser; "
                            "add a penalty (l1 or l2) or a domain");
    if (!isfinite(monitor->value))
        return em_fail(ctx, EM_INVALID, "the objective overflows; rescale X or y");
    write_solution(&form, &fit, problem->X.rows, solution);
    return em_monitor_finish(monitor);
}

/* Hashed features leave most columns empty. Their coefficients are zero, and cost nothing. */
static em_status solve_on_used_columns(const em_erm_problem *problem, const em_erm_options *options,
                                       em_monitor *monitor, em_erm_solution *solution)
{
    em_context *ctx = monitor->ctx;
    const em_matrix *X = &problem->X;
    size_t entries = em_matrix_entries(X), count = 0;
    bool *used = EM_NEW(ctx, bool, X->cols);
    uint32_t *columns = EM_NEW(ctx, uint32_t, entries + 1);
    double *whole = solution->x, *x = EM_NEW(ctx, double, entries + 1);
    EM_TRY(ctx->status);
    for (size_t k = 0; k < entries; k++)
        used[X->index[k]] = true;
    for (size_t j = 0; j < X->cols; j++) {
        if (used[j] || j == 0) {
            x[count] = options->warm ? whole[j] : 0;
            columns[count++] = (uint32_t)j;
        }
    }
    em_erm_problem narrow = *problem;
    em_set ball = problem->ball ? *problem->ball : (em_set){0};
    ball.d = count;
    narrow.ball = problem->ball ? &ball : NULL;
    EM_TRY(em_matrix_columns(ctx, X, count, columns, &narrow.X));
    solution->x = x;
    em_status status = solve(&narrow, options, monitor, solution);
    solution->x = whole;
    em_fill(X->cols, 0, whole);
    for (size_t k = 0; k < count; k++)
        whole[columns[k]] = x[k];
    return status;
}

em_status em_erm_solve(const em_erm_problem *problem, const em_erm_options *options,
                       em_monitor *monitor, em_erm_solution *solution)
{
    const em_scratch *mark = monitor->ctx->scratch;
    solution->unbounded = false;
    const em_matrix *X = &problem->X;
    bool hollow = X->start && !problem->center && X->cols > em_matrix_entries(X) / 2;
    em_status status =
        (hollow ? solve_on_used_columns : solve)(problem, options, monitor, solution);
    em_release(monitor->ctx, mark);
    return status;
}
