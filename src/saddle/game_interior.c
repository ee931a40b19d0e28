/* The interior-point method for two simplices. Each side's field is a level plus a slack, and the
 * slack is complementary to the strategy. Newton's system is reduced to the shorter side. */
#include "saddle/auto.h"

#include "base/linalg.h"
#include "base/vector.h"
#include "convex/interior.h"

#include <math.h>
#include <string.h>

enum { PATIENCE = 4 }; /* steps without a better gap */

typedef struct {
    const em_stage *stage;
    em_game *game;
    em_side kept, gone;
    size_t n, m;                       /* the sizes of those two sides */
    double *z, *slack, *weight, *pull; /* pairs; weight is z / slack */
    double level[2], d_level[2];
    double *H, *scaled, *for_ones, *spare;
    double least_gap;
    int idle;
} interior_run;

/* H = M diag(w) M' in the lower triangle, where M holds the rows of the kept side. */
static void weighted_gram(interior_run *run, const double *w)
{
    const em_matrix *columns = &run->game->rows[run->gone];
    size_t n = run->n;
    if (!columns->start) {
        for (size_t j = 0; j < run->m; j++)
            em_scale(n, sqrt(w[j]), columns->value + j * n, run->scaled + j * n);
        em_gram(EM_TRANSPOSED, run->m, n, 1, run->scaled, 0, run->H);
        return;
    }
    for (size_t i = 0; i < n; i++)
        memset(run->H + i * n, 0, (i + 1) * sizeof *run->H);
    for (size_t j = 0; j < run->m; j++) {
        em_row column = em_matrix_row(columns, j);
        for (size_t a = 0; a < column.count; a++)
            for (size_t b = 0; b <= a; b++)
                run->H[column.index[a] * n + column.index[b]] +=
                    w[j] * column.value[a] * column.value[b];
    }
}

static bool factor(void *data)
{
    interior_run *run = data;
    const em_bracket *bracket = &run->game->bracket;
    size_t n = run->n;
    for (size_t k = 0; k < bracket->size; k++)
        run->weight[k] = run->z[k] / run->slack[k];
    const double *own = run->weight + bracket->at[run->kept],
                 *w = run->weight + bracket->at[run->gone];
    weighted_gram(run, w);
    double total = em_sum(run->m, w), *center = run->spare, trace = 0;
    em_game_product(run->game, run->kept, w, center);
    for (size_t i = 0; i < n; i++)
        trace += run->H[i * n + i];
    /* Steps add up to 0, so a constant in H changes none; it removes a nearly null direction. */
    em_fill(n, 1, run->for_ones);
    for (size_t i = 0; i < n; i++) {
        double *row = run->H + i * n;
        row[i] = row[i] * (1 + 1e-14) + 1 / own[i];
        em_axpy(i + 1, -center[i] / total, center, row);
        em_axpy(i + 1, trace / (double)(n * n), run->for_ones, row);
    }
    if (!em_cholesky(n, run->H))
        return false;
    em_cholesky_solve(n, run->H, 1, run->for_ones);
    return true;
}

/* step = w (pull + d_level), with the d_level that makes it add up to 0. */
static double balanced_step(size_t count, const double *w, const double *pull, double *step)
{
    double d_level = -em_dot(count, w, pull) / em_sum(count, w);
    for (size_t k = 0; k < count; k++)
        step[k] = w[k] * (pull[k] + d_level);
    return d_level;
}

/* On each side,  d_z / weight + d_field - d_level = target / z - (field - level). */
static void solve(void *data, const double *target, double *d_z, double *d_slack)
{
    interior_run *run = data;
    const em_game *game = run->game;
    size_t n = run->n, m = run->m;
    size_t kept = game->bracket.at[run->kept], gone = game->bracket.at[run->gone];
    double sign = em_side_sign(run->kept);
    for (size_t k = 0; k < n + m; k++)
        run->pull[k] =
            target[k] / run->z[k] - (game->field[k] - run->level[k >= game->bracket.at[EM_Y]]);

    balanced_step(m, run->weight + gone, run->pull + gone, d_z + gone);
    em_game_product(game, run->kept, d_z + gone, d_z + kept);
    em_combine(n, 1, run->pull + kept, -sign, d_z + kept, d_z + kept);
    em_cholesky_solve(n, run->H, 1, d_z + kept);
    run->d_level[run->kept] = -em_sum(n, d_z + kept) / em_sum(n, run->for_ones);
    em_axpy(n, run->d_level[run->kept], run->for_ones, d_z + kept);

    em_game_product(game, run->gone, d_z + kept, run->spare);
    em_axpy(m, sign, run->spare, run->pull + gone);
    run->d_level[run->gone] = balanced_step(m, run->weight + gone, run->pull + gone, d_z + gone);
    for (size_t k = 0; k < n + m; k++)
        d_slack[k] = (target[k] - run->slack[k] * d_z[k]) / run->z[k] - run->slack[k];
}

static bool advance(void *data, double step, double same_step)
{
    (void)same_step;
    interior_run *run = data;
    em_game *game = run->game;
    EM_EACH_SIDE (side) {
        double *own = run->z + game->bracket.at[side];
        size_t d = game->rows[side].rows;
        em_scale(d, 1 / em_sum(d, own), own, own);
        run->level[side] += step * run->d_level[side];
    }
    double gap = em_game_certify(game, run->z);
    run->idle = gap < 0.9 * run->least_gap ? 0 : run->idle + 1;
    run->least_gap = fmin(gap, run->least_gap);
    return em_stage_step(run->stage, 8 * (double)em_matrix_entries(&game->rows[EM_X])) ||
           gap <= run->stage->gap || run->idle == PATIENCE;
}

static void start_at_center(interior_run *run)
{
    em_game *game = run->game;
    EM_EACH_SIDE (side)
        em_fill(game->rows[side].rows, 1 / (double)game->rows[side].rows,
                run->z + game->bracket.at[side]);
    double gap = fmax(em_game_certify(game, run->z), run->stage->gap);
    EM_EACH_SIDE (side) {
        size_t at = game->bracket.at[side], d = game->rows[side].rows;
        run->level[side] = em_min_entry(d, game->field + at) - gap / 2;
        for (size_t k = at; k < at + d; k++)
            run->slack[k] = game->field[k] - run->level[side];
    }
}

em_status em_game_interior(const em_stage *stage)
{
    em_game *game = stage->game;
    em_context *ctx = game->bracket.monitor->ctx;
    const em_scratch *mark = ctx->scratch;
    em_side kept = game->rows[EM_X].rows <= game->rows[EM_Y].rows ? EM_X : EM_Y;
    size_t n = game->rows[kept].rows, m = game->rows[kept].cols;
    interior_run run = {stage, game, kept, em_opponent(kept), n, m, .least_gap = INFINITY};
    double **pairs[] = {&run.z, &run.slack, &run.weight, &run.pull, &run.for_ones, &run.spare};
    for (size_t k = 0; k < sizeof pairs / sizeof *pairs; k++)
        *pairs[k] = EM_NEW(ctx, double, n + m);
    run.H = em_alloc(ctx, n * n, sizeof *run.H);
    run.scaled = em_alloc(ctx, game->rows[kept].start ? 0 : n * m, sizeof *run.scaled);
    EM_TRY(ctx->status);
    start_at_center(&run);
    em_interior_point(ctx,
                      &(em_interior){n + m, run.z, run.slack, &run, factor, solve, advance, true});
    em_release(ctx, mark);
    return ctx->status;
}
