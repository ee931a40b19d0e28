/* Newton directions by cyclic coordinate descent on the columns, with Anderson extrapolation. */
#include "erm/newton.h"

#include "base/vector.h"
#include "convex/anderson.h"

#include <string.h>

enum { MAX_SWEEPS = 300, DEPTH = 5 };

typedef struct {
    em_matrix columns;
    em_anderson mixer;
    double *bends;         /* the diagonal of the normal matrix */
    double *state, *mixed; /* x + dx, then weight * (X dx + db) */
    double *moves;         /* of the last sweep */
} descent;

static double objective(const em_model *model, const em_quadratic *quadratic, const double *state)
{
    const double *pull = state + model->d + 1;
    double total = 0;
    for (size_t i = 0; i < model->n; i++)
        total += pull[i] * (pull[i] / quadratic->weight[i]) / 2;
    for (size_t j = 0; j < model->d; j++) {
        double move = state[j] - quadratic->x[j];
        total += move * (quadratic->gradient[j] + model->l2 / 2 * move) +
                 model->l1 * (fabs(state[j]) - fabs(quadratic->x[j]));
    }
    return total + (state[model->d] - quadratic->x[model->d]) * quadratic->gradient[model->d];
}

/* Returns the squared length of its moves, each measured by its curvature. */
static double sweep(const em_model *model, const em_quadratic *quadratic, const descent *run)
{
    size_t d = model->d;
    double *point = run->state, *pull = point + d + 1;
    for (size_t j = 0; j < d; j++) {
        em_row column = em_matrix_row(&run->columns, j);
        double bend = run->bends[j] + model->l2;
        double slope = quadratic->gradient[j] + model->l2 * (point[j] - quadratic->x[j]) +
                       em_erm_kernels()->row_dot(column, pull);
        double to = bend > 0 ? em_soft(bend * point[j] - slope, model->l1) / bend : 0;
        run->moves[j] = (to - point[j]) * sqrt(bend);
        if (to != point[j])
            em_erm_kernels()->add_weighted(column, to - point[j], quadratic->weight, pull);
        point[j] = to;
    }
    if (model->intercept) {
        double move = -(quadratic->gradient[d] + em_sum(model->n, pull)) / run->bends[d];
        em_axpy(model->n, move, quadratic->weight, pull);
        point[d] += move;
        run->moves[d] = move * sqrt(run->bends[d]);
    }
    return em_dot(d + 1, run->moves, run->moves);
}

static void extrapolate(const em_model *model, const em_quadratic *quadratic, descent *run)
{
    if (em_anderson_extrapolate(&run->mixer, run->mixed) &&
        objective(model, quadratic, run->mixed) < objective(model, quadratic, run->state))
        memcpy(run->state, run->mixed, run->mixer.size * sizeof *run->state);
    em_anderson_clear(&run->mixer);
}

static double find(em_fit *fit, void *state, const em_quadratic *quadratic, double *dx)
{
    const em_model *model = fit->model;
    descent *run = state;
    size_t size = model->d + 1;
    if (!quadratic->same_weight) {
        em_erm_kernels()->column_squares(&model->X, quadratic->weight, run->bends);
        run->bends[model->d] = em_sum(model->n, quadratic->weight);
    }
    memcpy(run->state, quadratic->x, size * sizeof *dx);
    em_fill(model->n, 0, run->state + size);
    em_anderson_clear(&run->mixer);
    double enough = 1e-3 * sweep(model, quadratic, run), sweeps = 1;
    double most = fmin(MAX_SWEEPS, em_fit_passes_left(fit));
    /* A sweep always comes last, which leaves exact zeros. */
    for (double moved = INFINITY; moved > enough && sweeps < most && !em_fit_over(fit); sweeps++) {
        em_anderson_push(&run->mixer, run->state, run->moves);
        if (run->mixer.pushes > DEPTH)
            extrapolate(model, quadratic, run);
        moved = sweep(model, quadratic, run);
    }
    em_combine(size, 1, run->state, -1, quadratic->x, dx);
    return sweeps;
}

em_direction em_coordinate_direction(em_context *ctx, const em_model *model)
{
    size_t size = model->d + 1;
    descent *run = EM_NEW(ctx, descent, 1);
    if (run) {
        run->bends = EM_NEW(ctx, double, size);
        run->moves = EM_NEW(ctx, double, size);
        run->state = EM_NEW(ctx, double, size + model->n);
        run->mixed = EM_NEW(ctx, double, size + model->n);
        em_anderson_start(ctx, size + model->n, size, DEPTH, &run->mixer);
        em_matrix_transposed(ctx, &model->X, &run->columns);
    }
    return (em_direction){"coordinate_descent", run, find};
}
