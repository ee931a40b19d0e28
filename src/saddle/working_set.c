/* On two simplices, a few cheap steps show which rows and columns are in play. The game on those
 * alone is solved, by a dense method or by PDHG, and takes in more of them until nothing beats its
 * answer.
 */
#include "saddle/auto.h"

#include "base/vector.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SHORT_SIDE = 128, CHEAP_FACTOR_SIDE = 2000, MAX_FACTOR_SIDE = 6000, MAX_ROUNDS = 200 };
static const double SMALL_GAME = 1e5, QUICK_TABLEAU = 8e5, MAX_TABLEAU = 3e7;

typedef struct {
    double regret;
    uint32_t index;
} candidate;

typedef struct {
    em_game *game;
    double *z;     /* the last pair; game->field belongs to it */
    bool *in_play; /* a pair of flags */
    uint32_t *chosen[2];
    size_t count[2];
    candidate *candidates;
    em_monitor progress; /* of PDHG, with a pass for each step */
    bool dense_failed;
} working_set;

static int by_regret(const void *first, const void *second)
{
    const candidate *a = first, *b = second;
    return a->regret != b->regret ? (a->regret < b->regret ? -1 : 1) : a->index < b->index ? -1 : 1;
}

/* Takes in the best replies to the last pair among those left out. */
static void take_in(working_set *set, em_side side, size_t wanted)
{
    size_t at = set->game->bracket.at[side], d = set->game->rows[side].rows, left = 0;
    bool *in_play = set->in_play + at;
    for (size_t i = 0; i < d; i++)
        if (!in_play[i])
            set->candidates[left++] = (candidate){set->game->field[at + i], (uint32_t)i};
    if (wanted < left)
        qsort(set->candidates, left, sizeof *set->candidates, by_regret);
    for (size_t k = 0; k < wanted && k < left; k++)
        in_play[set->candidates[k].index] = true;
    set->count[side] = 0;
    for (size_t i = 0; i < d; i++)
        if (in_play[i])
            set->chosen[side][set->count[side]++] = (uint32_t)i;
}

static double cells_of(const em_game *game)
{
    return (double)game->rows[EM_X].rows * (double)game->rows[EM_X].cols;
}

static double shorter_side(const em_game *game)
{
    return fmin((double)game->rows[EM_X].rows, (double)game->rows[EM_X].cols);
}

/* A dense method is sure but costly. It waits until PDHG has spent a share of that cost; and where
 * a sparse game would need much more memory, until PDHG has stalled or spent far more. */
static bool wants_dense_method(const working_set *set, const em_game *part)
{
    double k = shorter_side(part), entries = (double)em_matrix_entries(&part->rows[EM_X]);
    if (set->dense_failed || (part->rows[EM_X].start && k > MAX_FACTOR_SIDE))
        return false;
    if (!part->rows[EM_X].start || cells_of(part) <= SMALL_GAME || set->progress.stalled)
        return true;
    double cost_in_steps = k * k * k / (8 * (entries + 2 * (double)part->bracket.size));
    return set->progress.passes >= cost_in_steps * (k <= CHEAP_FACTOR_SIDE ? 0.5 : 4);
}

static bool is_settled(const em_stage *stage)
{
    return em_monitor_gap(stage->game->bracket.monitor) <= stage->gap ||
           em_monitor_done(stage->whole->bracket.monitor);
}

static em_status run_dense_method(working_set *set, em_game *part, double *z)
{
    em_monitor *whole = set->game->bracket.monitor;
    em_stage stage = {part, set->game, em_monitor_target(whole) / 2, 0};
    if (cells_of(part) > QUICK_TABLEAU) {
        whole->method = "interior_point";
        EM_TRY(em_game_interior(&stage));
    }
    /* Rounding or ties can spoil a run of pivots; a perturbed game takes another path. */
    const double nudges[] = {0, 0.01, 0.2};
    for (size_t k = 0; k < 3 && cells_of(part) <= MAX_TABLEAU && !is_settled(&stage); k++) {
        whole->method = "simplex";
        EM_TRY(em_game_tableau(&stage, nudges[k] * fmin(stage.gap, 1e-9), z));
    }
    memcpy(z, part->bracket.best, part->bracket.size * sizeof *z);
    set->dense_failed = !is_settled(&stage);
    if (set->dense_failed)
        em_monitor_switch(&set->progress, "pdhg");
    return EM_OK;
}

/* Runs are kept short: a part that lacks a row can be far harder than the game itself. */
static em_status run_pdhg(working_set *set, em_game *part, double *z)
{
    em_monitor *whole = set->game->bracket.monitor, *progress = &set->progress;
    if (progress->stalled)
        em_monitor_give_up(whole);
    double gap = fmax(em_monitor_target(whole) / 2, em_monitor_gap(whole) / 100);
    int64_t before = whole->iterations;
    whole->method = "pdhg";
    EM_TRY(em_game_pdhg(&(em_stage){part, set->game, gap, 600 + progress->passes / 2}, z));
    progress->patience = 30 * (double)part->bracket.size + 1e4;
    em_monitor_follow(progress, whole, (double)(whole->iterations - before));
    return EM_OK;
}

/* A sparse copy of the rows loses its other columns in place, to spare the memory of a second. */
static em_status matrix_in_play(const working_set *set, em_matrix *A)
{
    em_context *ctx = set->game->bracket.monitor->ctx;
    em_matrix rows;
    EM_TRY(em_matrix_rows(ctx, set->game->rows, set->count[EM_X], set->chosen[EM_X], &rows));
    if (!rows.start)
        return em_matrix_columns(ctx, &rows, set->count[EM_Y], set->chosen[EM_Y], A);
    em_sparse own = {rows.rows, set->count[EM_Y], (size_t *)rows.start, (uint32_t *)rows.index,
                     (double *)rows.value};
    uint32_t *place = EM_NEW(ctx, uint32_t, rows.cols); /* from 1 */
    EM_TRY(ctx->status);
    for (uint32_t k = 0; k < own.cols; k++)
        place[set->chosen[EM_Y][k]] = k + 1;
    for (size_t i = 0, k = 0, kept = 0; i < own.rows; own.start[++i] = kept)
        for (; k < own.start[i + 1]; k++)
            if (place[own.index[k]] > 0) {
                own.index[kept] = place[own.index[k]] - 1;
                own.value[kept++] = own.value[k];
            }
    *A = em_sparse_view(&own);
    return EM_OK;
}

/* Solves the game on the rows and columns in play, and certifies that pair in the whole game. */
static em_status solve_in_play(working_set *set)
{
    em_game *game = set->game, part;
    em_context *ctx = game->bracket.monitor->ctx;
    const em_scratch *mark = ctx->scratch;
    size_t n = set->count[EM_X], m = set->count[EM_Y];
    em_matrix A;
    EM_TRY(matrix_in_play(set, &A));
    double *z = EM_NEW(ctx, double, n + m), *linear = EM_NEW(ctx, double, n + m);
    EM_TRY(ctx->status);
    em_set sets[2];
    EM_EACH_SIDE (side) {
        sets[side] = *game->bracket.sets[side];
        sets[side].d = set->count[side];
        for (size_t k = 0; k < set->count[side]; k++) {
            size_t place = game->bracket.at[side] + set->chosen[side][k];
            z[side * n + k] = set->z[place];
            linear[side * n + k] = game->linear[place];
        }
    }
    em_monitor monitor = em_monitor_inner(game->bracket.monitor, 0, 0);
    EM_TRY(em_game_start(&monitor, A, linear, &sets[EM_X], &sets[EM_Y], &part));
    EM_TRY(wants_dense_method(set, &part) ? run_dense_method(set, &part, z)
                                          : run_pdhg(set, &part, z));
    em_fill(game->bracket.size, 0, set->z);
    EM_EACH_SIDE (side)
        for (size_t k = 0; k < set->count[side]; k++)
            set->z[game->bracket.at[side] + set->chosen[side][k]] = z[side * n + k];
    em_release(ctx, mark);
    em_game_certify(game, set->z);
    return EM_OK;
}

/* The number of rows left out that answer the last pair better than all those in play. */
static size_t count_better_replies(const working_set *set, em_side side)
{
    size_t at = set->game->bracket.at[side], count = 0;
    const double *cost = set->game->field + at;
    double least = INFINITY;
    for (size_t k = 0; k < set->count[side]; k++)
        least = fmin(least, cost[set->chosen[side][k]]);
    for (size_t i = 0; i < set->game->rows[side].rows; i++)
        count += cost[i] < least;
    return count;
}

/* The pure strategies whose worst cases are best. In a very sparse game they often solve it. */
static void try_pure_strategies(em_game *game, double *z)
{
    em_fill(game->bracket.size, 0, z);
    EM_EACH_SIDE (side) {
        const em_matrix *rows = &game->rows[side];
        size_t best = 0;
        double least = INFINITY;
        for (size_t i = 0; i < rows->rows; i++) {
            em_row row = em_matrix_row(rows, i);
            double worst = side == EM_X ? em_max_entry(row.count, row.value)
                                        : -em_min_entry(row.count, row.value);
            best = worst < least ? i : best;
            least = fmin(worst, least);
        }
        z[game->bracket.at[side] + best] = 1;
    }
    em_game_certify(game, z);
}

/* Chooses the first rows and columns. With one short side, all of it and a few replies will do. */
static em_status scout(working_set *set)
{
    em_game *game = set->game;
    em_monitor *monitor = game->bracket.monitor;
    size_t n = game->rows[EM_X].rows, m = game->rows[EM_Y].rows, shorter = n < m ? n : m;
    if (shorter <= SHORT_SIDE || cells_of(game) <= SMALL_GAME) {
        EM_EACH_SIDE (side)
            take_in(set, side, 3 * shorter + 32);
        return EM_OK;
    }
    monitor->method = "pdhg";
    EM_TRY(em_game_pdhg(&(em_stage){game, game, 1e-4 * monitor->scale, 300}, set->z));
    EM_EACH_SIDE (side) {
        size_t support = 0, at = game->bracket.at[side];
        for (size_t i = 0; i < game->rows[side].rows; i++)
            support += set->in_play[at + i] = set->z[at + i] > 0;
        take_in(set, side, support / 10 + 16);
    }
    return EM_OK;
}

em_status em_game_on_simplices(em_game *game)
{
    em_monitor *monitor = game->bracket.monitor;
    em_context *ctx = monitor->ctx;
    size_t d = game->bracket.size;
    double *z = EM_NEW(ctx, double, d);
    working_set set = {game,
                       z,
                       EM_NEW(ctx, bool, d),
                       {EM_NEW(ctx, uint32_t, d), EM_NEW(ctx, uint32_t, d)},
                       .candidates = EM_NEW(ctx, candidate, d),
                       .progress = em_monitor_inner(monitor, em_monitor_target(monitor), 0)};
    EM_TRY(ctx->status);
    try_pure_strategies(game, z);
    if (em_monitor_converged(monitor))
        return EM_OK;
    EM_EACH_SIDE (side)
        em_fill(game->rows[side].rows, 1 / (double)game->rows[side].rows,
                z + game->bracket.at[side]);
    em_game_field(game, z, game->field);
    EM_TRY(scout(&set));
    for (size_t round = 0; round < MAX_ROUNDS && !em_monitor_done(monitor); round++) {
        EM_TRY(solve_in_play(&set));
        EM_EACH_SIDE (side) {
            size_t better = count_better_replies(&set, side), count = set.count[side];
            /* A margin that widens keeps the rounds few, whatever the ties. */
            size_t wanted = 2 * better + count * (round + 1) / 32 + 8;
            take_in(&set, side, better == 0 ? 0 : wanted < count ? wanted : count);
        }
    }
    return ctx->status;
}
