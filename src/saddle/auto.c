#include "saddle/auto.h"

#include "base/vector.h"

#include <math.h>
#include <string.h>

bool em_stage_step(const em_stage *stage, double entries)
{
    return em_monitor_step(stage->whole->bracket.monitor, em_game_passes(stage->whole, entries));
}

em_monitor em_stage_monitor(const em_stage *stage)
{
    return em_monitor_inner(stage->whole->bracket.monitor, stage->gap, stage->max_passes);
}

bool em_stage_pass(const em_stage *stage, em_monitor *progress)
{
    return em_stage_step(stage, 2 * (double)em_matrix_entries(stage->game->rows)) ||
           em_monitor_follow(progress, stage->game->bracket.monitor, 1);
}

/* Each method is slow in its own way, so they take turns for as long as the gap narrows. */
static em_status take_turns(em_game *game)
{
    em_monitor *monitor = game->bracket.monitor;
    em_saddle saddle = em_game_as_saddle(game);
    double *z = EM_NEW(monitor->ctx, double, game->bracket.size);
    double steps = 1000 + 10 * (double)game->bracket.size, target = em_monitor_target(monitor);
    em_monitor progress = em_monitor_inner(monitor, target, 0);
    progress.patience =
        fmax(4 * em_monitor_patience((double)em_matrix_entries(game->rows)), 8 * steps);
    size_t kept = game->rows->start ? 0 : em_saddle_interior_size(&saddle);
    steps = kept > 0 ? 50 + 4 * (double)kept : steps; /* about what the interior point costs */
    for (bool has_tried_interior = false; !em_monitor_done(monitor);) {
        double before = em_monitor_gap(monitor);
        memcpy(z, game->bracket.best, game->bracket.size * sizeof *z);
        monitor->method = "pdhg";
        EM_TRY(em_game_pdhg(&(em_stage){game, game, target, steps}, z));
        bool is_slow = em_monitor_gap(monitor) > 0.01 * before;
        if (!has_tried_interior && (is_slow || !game->rows->start)) {
            EM_TRY(em_saddle_interior(&saddle));
            has_tried_interior = true;
        } else if (is_slow) {
            EM_TRY(em_saddle_level(&saddle));
        }
        if (em_monitor_follow(&progress, monitor, steps) && progress.stalled)
            em_monitor_give_up(monitor);
        steps *= 2;
    }
    return monitor->ctx->status;
}

/* The rows of A, and then their negatives. */
static em_status with_negated_rows(em_context *ctx, em_matrix *A)
{
    uint32_t *twice = EM_NEW(ctx, uint32_t, 2 * A->rows);
    EM_TRY(ctx->status);
    for (size_t i = 0; i < A->rows; i++)
        twice[i] = twice[A->rows + i] = (uint32_t)i;
    em_matrix given = *A;
    EM_TRY(em_matrix_rows(ctx, &given, 2 * given.rows, twice, A));
    double *second_half = (double *)A->value + em_matrix_entries(&given);
    em_scale(em_matrix_entries(&given), -1, second_half, second_half);
    return EM_OK;
}

/* A point of the l1 ball is a mix of its corners, so such a side plays on a simplex of twice its
 * size. The bounds of the two games are the same numbers. */
static em_status solve_on_corners(em_game *game)
{
    em_bracket *bracket = &game->bracket;
    em_context *ctx = bracket->monitor->ctx;
    em_matrix A = game->rows[EM_X];
    em_set sets[2];
    double *linear = EM_NEW(ctx, double, 2 * bracket->size), *next = linear;
    EM_TRY(ctx->status);
    EM_EACH_SIDE (side) {
        size_t d = bracket->sets[side]->d, copies = bracket->sets[side]->kind == EM_BALL ? 2 : 1;
        sets[side] = (em_set){EM_SIMPLEX, copies * d, .p = 1, .radius = 1};
        for (size_t k = 0; k < copies; k++, next += d)
            em_scale(d, k == 0 ? 1 : -1, game->linear + bracket->at[side], next);
        if (copies == 2)
            EM_TRY(with_negated_rows(ctx, &A));
        em_matrix rows = A;
        EM_TRY(em_matrix_transposed(ctx, &rows, &A));
    }
    em_game corners;
    EM_TRY(em_game_start(bracket->monitor, A, linear, &sets[EM_X], &sets[EM_Y], &corners));
    EM_TRY(em_game_on_simplices(&corners));
    EM_EACH_SIDE (side) {
        size_t d = bracket->sets[side]->d;
        const double *mix = corners.bracket.best + corners.bracket.at[side];
        em_combine(d, 1, mix, sets[side].d > d ? -1 : 0, mix + sets[side].d - d,
                   bracket->best + bracket->at[side]);
    }
    return EM_OK;
}

static bool has_few_corners(const em_set *set)
{
    return set->kind == EM_SIMPLEX || (set->kind == EM_BALL && set->p == 1);
}

em_status em_game_auto(em_game *game)
{
    const em_set *const *sets = game->bracket.sets;
    game->bracket.monitor->patience = INFINITY; /* each stage judges its own progress */
    if (em_game_is_on_simplices(game))
        return em_game_on_simplices(game);
    return has_few_corners(sets[EM_X]) && has_few_corners(sets[EM_Y]) ? solve_on_corners(game)
                                                                      : take_turns(game);
}
