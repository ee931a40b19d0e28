/* Newton directions by cyclic coordinate descent, with Anderson extrapolation. The columns are
 * held in single precision, weighted and of unit length. The intercept follows every move, so the
 * columns act as if centred. */
#include "erm/newton.h"

#include "base/random.h"
#include "base/vector.h"
#include "convex/anderson.h"
#include "erm/single.h"

#include <string.h>

enum { MAX_SWEEPS = 300, DEPTH = 5 };

/* What a sweep costs, beside a pass over the data in double precision. */
static const double SWEEP_PASSES = 0.4;

typedef struct {
    const em_model *model;
    const em_quadratic *quadratic;
    em_matrix sparse; /* the transpose, if X is sparse */
    float *columns;
    double *roots, mass;     /* of the weights; their sum */
    double *lengths, *means; /* of each column, weighted; the means are 0 with no intercept */
    double unit;             /* of the residual, which keeps it within a float's range */
    float *residual;         /* roots * X dx / unit */
    double shift;            /* means . dx */
    bool *resting;           /* at zero, and well inside its threshold when last visited */
    uint32_t *order;
    em_rng rng;
    em_anderson mixer;
    double *state, *mixed; /* x + dx, then the shift and the residual */
    double *moves;         /* of the last sweep */
} descent;

static em_single_column column_of(const descent *run, size_t j)
{
    size_t stride = em_single_padded(run->model->n);
    if (!run->sparse.start)
        return (em_single_column){stride, NULL, run->columns + j * stride};
    em_row column = em_matrix_row(&run->sparse, j);
    return (em_single_column){column.count, column.index, run->columns + run->sparse.start[j]};
}

static void narrow_columns(descent *run)
{
    enum { BAND = 16 }; /* dense rows read together, so that whole cache lines are written */
    const em_model *model = run->model;
    size_t n = model->n, d = model->d, stride = em_single_padded(n);
    double *scale = run->moves;
    for (size_t j = 0; j < d; j++)
        scale[j] = run->lengths[j] > 0 ? 1 / run->lengths[j] : 0;
    const em_matrix *T = &run->sparse;
    for (size_t j = 0; T->start && j < d; j++)
        for (size_t k = T->start[j]; k < T->start[j + 1]; k++)
            run->columns[k] = (float)(T->value[k] * run->roots[T->index[k]] * scale[j]);
    for (size_t top = 0; !T->start && top < n; top += BAND)
        for (size_t j = 0, bottom = top + BAND < n ? top + BAND : n; j < d; j++)
            for (size_t i = top; i < bottom; i++)
                run->columns[j * stride + i] =
                    (float)(model->X.value[i * d + j] * run->roots[i] * scale[j]);
}

static void weigh_columns(descent *run, const double *weight)
{
    const em_model *model = run->model;
    for (size_t i = 0; i < model->n; i++)
        run->roots[i] = sqrt(weight[i]);
    run->mass = em_sum(model->n, weight);
    em_erm_kernels()->column_squares(&model->X, weight, run->lengths);
    if (model->intercept)
        em_matrix_apply_transposed(&model->X, weight, run->means);
    for (size_t j = 0; j < model->d; j++) {
        run->lengths[j] = sqrt(run->lengths[j]);
        run->means[j] /= run->mass;
    }
    narrow_columns(run);
}

static double objective(const descent *run, const double *state)
{
    const em_model *model = run->model;
    const double *x = run->quadratic->x, *gradient = run->quadratic->gradient;
    const double *residual = state + model->d + 1, shift = state[model->d];
    double total = run->unit * run->unit * em_dot(model->n, residual, residual) / 2 -
                   shift * (run->mass * shift / 2 + gradient[model->d]);
    for (size_t j = 0; j < model->d; j++) {
        double move = state[j] - x[j];
        total +=
            move * (gradient[j] + model->l2 / 2 * move) + model->l1 * (fabs(state[j]) - fabs(x[j]));
    }
    return total;
}

/* Returns the squared length of its moves, each measured by its curvature. A fixed order is slow on
 * columns that share a direction, but extrapolation needs one; so it changes only on waking. */
static double sweep(descent *run, bool wake)
{
    const em_single_kernel_table *kernels = em_single_kernels();
    const em_model *model = run->model;
    const double *x = run->quadratic->x, *gradient = run->quadratic->gradient;
    double *point = run->state, per_unit = 1 / run->unit;
    if (wake)
        em_shuffle_runs(&run->rng, model->d, model->X.start || model->d < 256 ? 1 : 8, run->order);
    for (size_t k = 0; k < model->d; k++) {
        size_t j = run->order[k];
        run->moves[j] = 0;
        if (run->resting[j] && !wake)
            continue;
        em_single_column column = column_of(run, j);
        double length = run->lengths[j], mean = run->means[j], square = length * length;
        double bend = em_clip(square - run->mass * mean * mean, 1e-4 * square, square) + model->l2;
        double slope = gradient[j] + model->l2 * (point[j] - x[j]) -
                       mean * (gradient[model->d] + run->mass * run->shift) +
                       run->unit * length * kernels->dot(&column, run->residual);
        double to = em_soft(bend * point[j] - slope, model->l1) * (bend > 0 ? 1 / bend : 0);
        double move = to - point[j];
        run->resting[j] = to == 0 && fabs(slope) < 0.95 * model->l1;
        if (move == 0)
            continue;
        kernels->add(&column, (float)(move * length * per_unit), run->residual);
        run->shift += mean * move;
        run->moves[j] = move * sqrt(bend);
        point[j] = to;
    }
    return em_dot(model->d, run->moves, run->moves);
}

/* Records the last sweep, and says whether it then jumped or tried to. */
static bool extrapolate(descent *run)
{
    size_t n = run->model->n, d = run->model->d;
    run->state[d] = run->shift;
    for (size_t i = 0; i < n; i++)
        run->state[d + 1 + i] = run->residual[i];
    em_anderson_push(&run->mixer, run->state, run->moves);
    if (run->mixer.pushes <= DEPTH)
        return false;
    if (em_anderson_extrapolate(&run->mixer, run->mixed) &&
        objective(run, run->mixed) < objective(run, run->state)) {
        memcpy(run->state, run->mixed, d * sizeof *run->state);
        run->shift = run->mixed[d];
        for (size_t i = 0; i < n; i++)
            run->residual[i] = (float)run->mixed[d + 1 + i];
    }
    em_anderson_clear(&run->mixer);
    return true;
}

/* The share of the first sweep's moves at which to stop. With l1 the gap goes as their root. */
static double forcing(const em_fit *fit, double first)
{
    const em_monitor *monitor = fit->monitor;
    double needed = 0.3 * em_monitor_target(monitor) / em_monitor_gap(monitor);
    double model_error = fit->model->squared ? 0 : sqrt(first / monitor->value);
    return em_clip(fmax(needed * needed, model_error), 1e-4, 0.1);
}

static double find(em_fit *fit, void *state, const em_quadratic *quadratic, double *dx)
{
    const em_model *model = fit->model;
    descent *run = state;
    size_t d = model->d;
    if (!quadratic->same_weight)
        weigh_columns(run, quadratic->weight);
    run->quadratic = quadratic;
    run->unit = sqrt(fit->monitor->value) + 1e-150;
    run->shift = 0;
    memcpy(run->state, quadratic->x, d * sizeof *dx);
    memset(run->residual, 0, model->n * sizeof *run->residual);
    em_anderson_clear(&run->mixer);
    double enough = sweep(run, true), moved = INFINITY;
    int sweeps = 1;
    enough *= forcing(fit, enough);
    double most = fmin(MAX_SWEEPS, em_fit_passes_left(fit) / SWEEP_PASSES);
    /* A sweep always comes last, which leaves exact zeros. */
    for (; moved > enough && sweeps < most && !em_fit_over(fit); sweeps++)
        moved = sweep(run, extrapolate(run));
    em_combine(d, 1, run->state, -1, quadratic->x, dx);
    dx[d] = model->intercept ? -quadratic->gradient[d] / run->mass - run->shift : 0;
    return sweeps * SWEEP_PASSES + (quadratic->same_weight ? 0 : 3);
}

em_direction em_coordinate_direction(em_context *ctx, const em_model *model)
{
    size_t n = model->n, d = model->d, padded = em_single_padded(n);
    descent *run = EM_NEW(ctx, descent, 1);
    if (run) {
        size_t entries = model->X.start ? em_matrix_entries(&model->X) : padded * d;
        *run = (descent){.model = model,
                         .columns = EM_NEW(ctx, float, entries),
                         .order = EM_NEW(ctx, uint32_t, d),
                         .rng = em_rng_seed(0, 0),
                         .roots = EM_NEW(ctx, double, n),
                         .lengths = EM_NEW(ctx, double, d),
                         .means = EM_NEW(ctx, double, d),
                         .residual = EM_NEW(ctx, float, padded),
                         .resting = EM_NEW(ctx, bool, d),
                         .state = EM_NEW(ctx, double, d + 1 + n),
                         .mixed = EM_NEW(ctx, double, d + 1 + n),
                         .moves = EM_NEW(ctx, double, d)};
        for (size_t j = 0; run->order && j < d; j++)
            run->order[j] = (uint32_t)j;
        em_anderson_start(ctx, d + 1 + n, d, DEPTH, &run->mixer);
        if (model->X.start)
            em_matrix_transposed(ctx, &model->X, &run->sparse);
    }
    return (em_direction){"coordinate_descent", run, find};
}
