/* The method of Carmon, Jin, Sidford and Tian (2019): mirror prox whose first half-step is a run of
 * cheap steps, each estimating only how the gradient has changed since the centre. */
#include "saddle/payoff.h"

#include "base/vector.h"

#include <math.h>
#include <string.h>

typedef struct {
    em_game *game;
    em_rng rng;
    em_block blocks[2];
    double alpha, step; /* the pull of the centre, and the inner step */
    double *center, *center_theta, *center_field, *z, *theta, *field, *moved, *middle;
} reduced_run;

static bool is_simplex(const reduced_run *run, em_side side)
{
    return run->blocks[side].mirror.prox == EM_PROX_ENTROPY;
}

/* Adds to the opponent's field one row, drawn by how far the side has moved from the centre. */
static void add_correction(reduced_run *run, em_side side)
{
    const em_game *game = run->game;
    em_side other = em_opponent(side);
    double weight, *field = run->field + game->bracket.at[other];
    size_t drawn =
        em_game_draw(&run->rng, game->rows[side].rows, run->moved + game->bracket.at[side],
                     is_simplex(run, side) ? 1 : 2, &weight);
    double limit = is_simplex(run, other) && !is_simplex(run, side) ? 1 / run->step : INFINITY;
    weight *= em_side_sign(other);
    em_row row = em_matrix_row(&game->rows[side], drawn);
    for (size_t k = 0; k < row.count; k++) {
        double term = weight * row.value[k];
        field[em_row_column(row, k)] += fabs(term) > limit ? copysign(limit, term) : term;
    }
}

static void prox(const reduced_run *run, double step, const double *field, double *theta, double *z)
{
    EM_EACH_SIDE (side) {
        size_t at = run->game->bracket.at[side];
        em_block_step(&run->blocks[side], theta + at, step, field + at, theta + at, z + at);
    }
}

/* Sets `middle`, the mean of the inner points. */
static void run_inner_steps(reduced_run *run, int64_t steps)
{
    size_t d = run->game->bracket.size, bytes = d * sizeof *run->z;
    double pull = run->step * run->alpha / 2;
    memcpy(run->z, run->center, bytes);
    memcpy(run->theta, run->center_theta, bytes);
    for (int64_t t = 1; t <= steps && em_poll(run->game->bracket.monitor->ctx) == EM_OK; t++) {
        em_combine(d, 1, run->z, -1, run->center, run->moved);
        memcpy(run->field, run->center_field, bytes);
        EM_EACH_SIDE (side)
            add_correction(run, side);
        em_combine(d, 1 / (1 + pull), run->theta, pull / (1 + pull), run->center_theta, run->theta);
        prox(run, run->step / (1 + pull), run->field, run->theta, run->z);
        em_combine(d, 1 - 1 / (double)t, run->middle, 1 / (double)t, run->z, run->middle);
    }
}

em_status em_game_variance_reduced(em_game *game, em_rng rng)
{
    em_monitor *monitor = game->bracket.monitor;
    size_t d = game->bracket.size;
    reduced_run run = {.game = game, .rng = rng};
    double **pairs[] = {&run.center, &run.center_theta, &run.center_field, &run.z,
                        &run.theta,  &run.field,        &run.moved,        &run.middle};
    for (size_t k = 0; k < sizeof pairs / sizeof *pairs; k++)
        *pairs[k] = EM_NEW(monitor->ctx, double, d);
    double *mean = EM_NEW(monitor->ctx, double, d);
    EM_TRY(monitor->ctx->status);
    EM_TRY(em_bracket_blocks(&game->bracket, true, run.blocks));

    double coupling = fmax(em_game_coupling(game, run.blocks), 1e-6);
    double row_passes = em_game_passes(game, (double)d);
    double caution = is_simplex(&run, EM_X) == is_simplex(&run, EM_Y) ? 10 : 24;
    run.alpha = coupling * sqrt(fmin(2 * row_passes, 1));
    run.step = run.alpha / (caution * coupling * coupling);
    double steps = ceil(4 / (run.step * run.alpha));
    run.blocks[EM_X].share = run.blocks[EM_Y].share = 1;
    prox(&run, 0, run.field, run.center_theta, run.center);
    do {
        em_game_field(game, run.center, run.center_field);
        run_inner_steps(&run, (int64_t)steps);
        em_game_field(game, run.middle, run.field);
        prox(&run, 1 / run.alpha, run.field, run.center_theta, run.center);
        double kept = 1 - 1 / ((double)monitor->iterations + 1);
        em_combine(d, kept, mean, 1 - kept, run.middle, mean);
        em_game_certify(game, mean);
    } while (!em_monitor_step(monitor, 2 + steps * row_passes));
    return monitor->ctx->status;
}
