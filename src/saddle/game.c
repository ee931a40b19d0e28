/* Brings a game to unit size, solves it, and gives the answer in the caller's units. */
#include "saddle/game.h"

#include "base/vector.h"
#include "saddle/auto.h"

#include <float.h>
#include <math.h>
#include <string.h>

const char *const em_game_methods[] = {
    "auto", "mirror_descent", "mirror_prox", "sampling", "variance_reduced", "coordinate", NULL};

/* The caller's payoff is offset + unit times the working one; a strategy, radius times. */
typedef struct {
    double radius[2], shift, linear_shift[2], offset, unit;
    double offset_error;
} units;

static double power_of_two_near(double size)
{
    return size > 0 ? ldexp(1, ilogb(fmax(size, 0x1p-1000))) : 1;
}

static void shrink(em_context *ctx, const em_set *set, double radius, em_set *out)
{
    *out = *set;
    out->radius /= radius;
    if (set->kind == EM_BOX) {
        double *ends = EM_NEW(ctx, double, 2 * set->d);
        if (!ends)
            return;
        em_scale(set->d, 1 / radius, set->lower, ends);
        em_scale(set->d, 1 / radius, set->upper, ends + set->d);
        out->lower = ends;
        out->upper = ends + set->d;
    } else if (set->kind == EM_PRODUCT) {
        em_set *parts = EM_NEW(ctx, em_set, set->part_count);
        for (size_t k = 0; parts && k < set->part_count; k++)
            shrink(ctx, &set->parts[k], radius, &parts[k]);
        out->parts = parts;
    }
}

/* How far the values lie from `shift`, which becomes their middle if they may be shifted. */
static double spread(size_t count, const double *values, bool may_shift, double *shift)
{
    *shift = 0;
    if (!values || count == 0)
        return 0;
    double low = em_min_entry(count, values), high = em_max_entry(count, values);
    *shift = may_shift ? low / 2 + high / 2 : 0;
    return fmax(high - *shift, *shift - low);
}

static em_status choose_units(em_context *ctx, const em_game_input *input, const em_matrix *A,
                              units *u)
{
    double size = 0, terms = 0;
    bool may_shift = !A->start;
    EM_EACH_SIDE (side) {
        const em_set *set = input->sets[side];
        bool is_simplex = set->kind == EM_SIMPLEX;
        double radius = is_simplex || set->kind == EM_BALL ? set->radius
                                                           : power_of_two_near(em_set_radius(set));
        double *shift = &u->linear_shift[side];
        size = fmax(size, radius * spread(set->d, input->linear[side], is_simplex, shift));
        u->radius[side] = radius;
        u->offset += radius * *shift;
        terms += fabs(radius * *shift);
        may_shift &= is_simplex;
    }
    double area = u->radius[EM_X] * u->radius[EM_Y];
    size = fmax(size, area * spread(em_matrix_entries(A), A->value, may_shift, &u->shift));
    u->offset += area * u->shift;
    u->offset_error =
        terms > 0 || area != 1 ? 2 * DBL_EPSILON * (terms + fabs(area * u->shift)) : 0;
    u->unit = power_of_two_near(size);
    if (!isfinite(size) || !isfinite(u->offset) || !isnormal(area) || !isfinite(area / u->unit))
        return em_fail(ctx, EM_INVALID,
                       "the payoffs are beyond the range of numbers on sets of this size");
    return EM_OK;
}

/* The matrix in the storage that suits its share of nonzeros, and a place for its working values.
 */
static double *store(em_context *ctx, const em_matrix *given, em_matrix *A)
{
    size_t cells = given->rows * given->cols, stored = em_matrix_entries(given), nonzeros = 0;
    for (size_t k = 0; k < stored && nonzeros <= cells / 4; k++)
        nonzeros += given->value[k] != 0;
    *A = *given;
    if (nonzeros > cells / 4) {
        double *values = EM_NEW(ctx, double, cells);
        if (values && given->start) {
            em_matrix_to_dense(given, values);
            *A = em_dense_view(given->rows, given->cols, values);
        }
        return values;
    }
    if (given->start && nonzeros == stored)
        return EM_NEW(ctx, double, stored);
    em_sparse sparse = em_sparse_new(ctx, given->rows, given->cols, nonzeros);
    for (size_t i = 0, count = 0; ctx->status == EM_OK && i < given->rows; i++) {
        em_row row = em_matrix_row(given, i);
        for (size_t k = 0; k < row.count; k++)
            if (row.value[k] != 0) {
                sparse.index[count] = (uint32_t)em_row_column(row, k);
                sparse.value[count++] = row.value[k];
            }
        sparse.start[i + 1] = count;
    }
    *A = em_sparse_view(&sparse);
    return sparse.value;
}

static void convert(size_t count, const double *given, double shift, double factor, double *out)
{
    for (size_t k = 0; given && k < count; k++)
        out[k] = (given[k] - shift) * factor;
}

static em_status prepare(const em_game_input *input, em_monitor *monitor, units *u, em_game *game)
{
    em_context *ctx = monitor->ctx;
    em_matrix A;
    double *values = store(ctx, &input->A, &A), *linear = EM_NEW(ctx, double, A.rows + A.cols);
    em_set *sets = EM_NEW(ctx, em_set, 2);
    EM_TRY(ctx->status);
    EM_TRY(choose_units(ctx, input, &A, u));
    convert(em_matrix_entries(&A), A.value, u->shift, u->radius[EM_X] * u->radius[EM_Y] / u->unit,
            values);
    A.value = values;
    EM_EACH_SIDE (side) {
        shrink(ctx, input->sets[side], u->radius[side], &sets[side]);
        convert(sets[side].d, input->linear[side], u->linear_shift[side], u->radius[side] / u->unit,
                linear + side * A.rows);
    }
    EM_TRY(ctx->status);
    return em_game_start(monitor, A, linear, &sets[EM_X], &sets[EM_Y], game);
}

static em_status run_method(const em_game_input *input, em_game *game)
{
    em_rng rng = em_rng_seed(input->seed, 0);
    switch (input->method) {
    case EM_GAME_MIRROR_DESCENT:
        return em_game_mirror_descent(game);
    case EM_GAME_MIRROR_PROX:
        return em_game_mirror_prox(game, input->adaptive);
    case EM_GAME_SAMPLING:
        return em_game_sampling(game, rng);
    case EM_GAME_VARIANCE_REDUCED:
        return em_game_variance_reduced(game, rng);
    case EM_GAME_COORDINATE:
        return em_game_coordinate(game, rng);
    default:
        return em_game_auto(game);
    }
}

/* The gap widens by the rounding of the bounds, and the floor with it. */
static void restore_units(const units *u, double rounding, em_monitor *monitor)
{
    double value = u->offset + u->unit * monitor->value;
    double lost = fabs((value - u->offset) - u->unit * monitor->value);
    double error = lost + u->offset_error + u->unit * rounding;
    double gap = u->unit * em_monitor_gap(monitor) + error;
    monitor->value = value;
    monitor->lower = gap > 0 ? nextafter(value - gap, -INFINITY) : value;
    monitor->scale = fmin(monitor->scale * u->unit, DBL_MAX);
    monitor->floor =
        u->unit * monitor->floor + error + 4 * DBL_EPSILON * fabs(value) + 4 * DBL_TRUE_MIN;
    for (size_t k = 0; k < monitor->history.count; k++) {
        em_history_row *row = &monitor->history.rows[k];
        row->value = u->offset + u->unit * row->value;
        row->gap = u->unit * row->gap + error;
    }
}

em_status em_game_solve(const em_game_input *input, em_monitor *monitor, double *x, double *y)
{
    units u = {0};
    em_game game;
    EM_TRY(prepare(input, monitor, &u, &game));
    EM_TRY(em_game_range(&game, &monitor->scale));
    const em_bracket *bracket = &game.bracket;
    em_game_certify(&game, bracket->best);
    double size = fmax(monitor->scale, fmax(fabs(monitor->value), fabs(monitor->lower)));
    double rounding = DBL_EPSILON * size * (2 + log2((double)bracket->size));
    monitor->method = em_game_methods[input->method];
    monitor->floor = 4 * rounding;
    monitor->patience = em_monitor_patience((double)em_matrix_entries(&game.rows[EM_X]));
    if (!em_monitor_converged(monitor))
        EM_TRY(run_method(input, &game));
    em_scale(input->A.rows, u.radius[EM_X], bracket->best, x);
    em_scale(input->A.cols, u.radius[EM_Y], bracket->best + input->A.rows, y);
    restore_units(&u, rounding, monitor);
    return em_monitor_finish(monitor);
}
