#include "saddle/auto.h"

#include "base/vector.h"
#include "convex/pdhg.h"

#include <math.h>
#include <string.h>

enum { POWER_STEPS = 12, STEPS_PER_OFFER = 8 };

typedef struct {
    const em_stage *stage;
    em_game *game;
    em_monitor progress; /* holds the limits of this run */
    double *work[2];
} pdhg_run;

static void apply(void *data, const double *x, double *Kx)
{
    em_game_product(((pdhg_run *)data)->game, EM_Y, x, Kx);
}

static void apply_transposed(void *data, const double *y, double *Kty)
{
    em_game_product(((pdhg_run *)data)->game, EM_X, y, Kty);
}

/* On a simplex only directions that add up to 0 matter, and A is often far smaller on those. */
static void apply_along(const em_game *game, em_side side, const double *w, double *out)
{
    const em_set *set = game->bracket.sets[side];
    em_game_product(game, side, w, out);
    double mean = set->kind == EM_SIMPLEX ? em_sum(set->d, out) / (double)set->d : 0;
    for (size_t i = 0; i < set->d; i++)
        out[i] -= mean;
}

static void apply_centered(void *data, const double *x, double *Kx)
{
    apply_along(data, EM_Y, x, Kx);
}

static void apply_centered_transposed(void *data, const double *y, double *Kty)
{
    apply_along(data, EM_X, y, Kty);
}

static void prox(const pdhg_run *run, em_side side, double step, double *point)
{
    const em_game *game = run->game;
    const em_set *set = game->bracket.sets[side];
    if (game->has_linear)
        em_axpy(set->d, -em_side_sign(side) * step, game->linear + game->bracket.at[side], point);
    em_project(set, 1, point, point, run->work[side]);
}

static void prox_x(void *data, double step, double *x)
{
    prox(data, EM_X, step, x);
}

static void prox_y(void *data, double step, double *y)
{
    prox(data, EM_Y, step, y);
}

/* em_pdhg keeps y straight after x, so x is the whole pair. */
static bool stop(void *data, const double *x, const double *y, const double *Kx, const double *Kty)
{
    pdhg_run *run = data;
    em_game *game = run->game;
    const em_matrix *A = &game->rows[EM_X];
    if (run->progress.iterations % STEPS_PER_OFFER == 0) {
        memcpy(game->field, Kty, A->rows * sizeof *Kty);
        memcpy(game->field + (y - x), Kx, A->cols * sizeof *Kx);
        em_game_products_to_field(game, game->field);
        em_game_offer(game, x, game->field);
    }
    return em_stage_pass(run->stage, &run->progress);
}

em_status em_game_pdhg(const em_stage *stage, double *z)
{
    em_game *game = stage->game;
    const em_matrix *A = &game->rows[EM_X];
    em_context *ctx = game->bracket.monitor->ctx;
    if (A->start && em_game_is_on_simplices(game))
        return em_game_balanced_pdhg(stage, z);
    pdhg_run run = {stage, game, .progress = em_stage_monitor(stage)};
    EM_EACH_SIDE (side)
        run.work[side] = EM_NEW(ctx, double, em_set_work_size(game->bracket.sets[side], 1));
    EM_TRY(ctx->status);
    em_bilinear centered = {A->rows, A->cols, game, apply_centered,
                            .apply_transposed = apply_centered_transposed};
    double norm;
    EM_TRY(em_operator_norm(ctx, &centered, POWER_STEPS, &norm));
    em_bilinear problem = {A->rows,
                           A->cols,
                           &run,
                           apply,
                           apply_transposed,
                           prox_x,
                           prox_y,
                           stop,
                           .step = 0.95 / fmax(norm, 1e-9),
                           .rebalance = !em_game_is_on_simplices(game)};
    EM_TRY(em_pdhg(ctx, &problem, z, z + A->rows));
    em_game_certify(game, z);
    return EM_OK;
}
