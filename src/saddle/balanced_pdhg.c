/* PDHG on two simplices, in units that give each row and column the same length. The lengths in a
 * sparse game differ widely, and plain steps would all be as short as the longest one needs. */
#include "saddle/auto.h"

#include "base/vector.h"
#include "convex/pdhg.h"
#include "saddle/balance.h"

#include <math.h>

enum { BALANCING_ROUNDS = 4, POWER_STEPS = 20, STEPS_PER_OFFER = 32 };
static const double LARGEST_UNIT = 1e4;

typedef struct {
    const em_stage *stage;
    em_game *game;
    em_monitor progress;
    double *unit, *plain, *linear; /* pairs; `linear` is in the new units */
    double level[2];
    bool centered; /* products lose their part across the simplex */
} balanced_run;

/* Ruiz's method, in the 2-norm. */
static void choose_units(const em_game *game, double *unit, double *squares)
{
    const size_t *at = game->bracket.at;
    em_fill(game->bracket.size, 1, unit);
    for (int round = 0; round < BALANCING_ROUNDS; round++) {
        EM_EACH_SIDE (side)
            for (size_t i = 0; i < game->rows[side].rows; i++) {
                em_row row = em_matrix_row(&game->rows[side], i);
                const double *other = unit + at[em_opponent(side)];
                double sum = 0;
                for (size_t k = 0; k < row.count; k++) {
                    double entry = row.value[k] * other[em_row_column(row, k)];
                    sum += entry * entry;
                }
                squares[at[side] + i] = sum;
            }
        for (size_t k = 0; k < game->bracket.size; k++)
            if (squares[k] > 0)
                unit[k] = fmin(sqrt(unit[k] / sqrt(squares[k])), LARGEST_UNIT);
    }
}

static void product(const balanced_run *run, em_side side, const double *u, double *out)
{
    const em_matrix *rows = &run->game->rows[side];
    const size_t *at = run->game->bracket.at;
    const double *unit = run->unit + at[side];
    em_balance_kernels()->multiply(rows->cols, run->unit + at[em_opponent(side)], u, run->plain);
    em_game_product(run->game, side, run->plain, out);
    em_balance_kernels()->multiply(rows->rows, unit, out, out);
    if (run->centered)
        em_axpy(rows->rows, -em_dot(rows->rows, unit, out) / em_dot(rows->rows, unit, unit), unit,
                out);
}

static void apply(void *data, const double *x, double *Kx)
{
    product(data, EM_Y, x, Kx);
}

static void apply_transposed(void *data, const double *y, double *Kty)
{
    product(data, EM_X, y, Kty);
}

static void prox(balanced_run *run, em_side side, double step, double *u)
{
    size_t at = run->game->bracket.at[side], d = run->game->rows[side].rows;
    if (run->game->has_linear)
        em_axpy(d, -em_side_sign(side) * step, run->linear + at, u);
    run->level[side] = em_balance_kernels()->project(d, run->unit + at, run->level[side], u);
}

static void prox_x(void *data, double step, double *x)
{
    prox(data, EM_X, step, x);
}

static void prox_y(void *data, double step, double *y)
{
    prox(data, EM_Y, step, y);
}

/* Large units magnify rounding, so the strategies are made to add up to 1 again. */
static void certify(const balanced_run *run, const double *u, double *z)
{
    em_balance_kernels()->multiply(run->game->bracket.size, run->unit, u, z);
    EM_EACH_SIDE (side) {
        size_t d = run->game->rows[side].rows;
        double *own = z + run->game->bracket.at[side], sum = em_sum(d, own);
        if (sum > 0)
            em_scale(d, 1 / sum, own, own);
        else
            em_fill(d, 1 / (double)d, own);
    }
    em_game_certify(run->game, z);
}

static bool stop(void *data, const double *x, const double *y, const double *Kx, const double *Kty)
{
    (void)y, (void)Kx, (void)Kty;
    balanced_run *run = data;
    if (run->progress.iterations % STEPS_PER_OFFER == 0)
        certify(run, x, run->plain);
    return em_stage_pass(run->stage, &run->progress);
}

em_status em_game_balanced_pdhg(const em_stage *stage, double *z)
{
    em_game *game = stage->game;
    em_context *ctx = game->bracket.monitor->ctx;
    size_t n = game->bracket.at[EM_Y], size = game->bracket.size;
    const em_scratch *mark = ctx->scratch;
    double *room = EM_NEW(ctx, double, 3 * size), norm;
    EM_TRY(ctx->status);
    balanced_run run = {
        stage, game, em_stage_monitor(stage), room, room + size, room + 2 * size, .centered = true};
    choose_units(game, run.unit, run.plain);
    em_balance_kernels()->multiply(size, run.unit, game->linear, run.linear);
    em_bilinear problem = {n,      size - n, &run,        apply, apply_transposed,
                           prox_x, prox_y,   .stop = stop};
    EM_TRY(em_operator_norm(ctx, &problem, POWER_STEPS, &norm));
    run.centered = false;
    problem.step = 0.95 / fmax(norm, 1e-9);
    for (size_t k = 0; k < size; k++)
        z[k] /= run.unit[k];
    EM_TRY(em_pdhg(ctx, &problem, z, z + n));
    certify(&run, z, z);
    em_release(ctx, mark);
    return EM_OK;
}
