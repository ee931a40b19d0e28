/* The method of Carmon, Jin, Sidford and Tian (2020): in a step each side reads one entry of the
 * payoff and changes one coordinate. */
#include "base/vector.h"
#include "saddle/lazy_point.h"
#include "saddle/payoff.h"

#include <math.h>

/* A side draws a coordinate of its opponent, then an entry of that coordinate's row. Chances go
 * with the square of an entry on a simplex, and with its size on a ball. */
typedef struct {
    em_lazy_point point;
    double sign;
    const em_matrix *sources; /* the opponent's rows */
    const double *linear;
    double *entry_sums, *source_sums, *linear_sums; /* running sums of chances */
} player;

typedef struct {
    size_t index;
    double slope;
} estimate;

static double chance(const player *p, double entry)
{
    return p->point.on_simplex ? entry * entry : fabs(entry);
}

/* Writes the running sums of chances, and returns the estimate's second moment. */
static double accumulate(const player *p, size_t count, const double *entries, double *sums)
{
    double total = 0;
    for (size_t k = 0; k < count; k++)
        sums[k] = total += chance(p, entries[k]);
    return p->point.on_simplex ? total : total * total;
}

/* The first sum above a uniform share of the last, which must be positive. */
static size_t draw(em_rng *rng, size_t count, const double *sums)
{
    double level = em_rng_uniform(rng) * sums[count - 1];
    size_t first = 0;
    for (; count > 1; count -= count / 2)
        first += sums[first + count / 2 - 1] <= level ? count / 2 : 0;
    return first;
}

static em_status start_player(const em_game *game, em_side side, player *p, double *moment)
{
    const em_bracket *bracket = &game->bracket;
    em_context *ctx = bracket->monitor->ctx;
    const em_matrix *sources = &game->rows[em_opponent(side)];
    *p = (player){.sign = em_side_sign(side),
                  .sources = sources,
                  .linear = game->linear + bracket->at[side],
                  .entry_sums = EM_NEW(ctx, double, em_matrix_entries(sources)),
                  .source_sums = EM_NEW(ctx, double, sources->rows),
                  .linear_sums = EM_NEW(ctx, double, sources->cols)};
    EM_TRY(em_lazy_start(ctx, sources->cols, bracket->sets[side]->kind == EM_SIMPLEX, &p->point));
    double largest = 0, total = 0;
    for (size_t j = 0; j < sources->rows; j++) {
        em_row row = em_matrix_row(sources, j);
        double own =
            accumulate(p, row.count, row.value, p->entry_sums + (row.value - sources->value));
        largest = fmax(largest, own);
        p->source_sums[j] = total += own;
    }
    *moment += bracket->sets[em_opponent(side)]->kind == EM_SIMPLEX ? largest : total;
    *moment += accumulate(p, sources->cols, p->linear, p->linear_sums);
    return EM_OK;
}

/* An unbiased estimate of factor times the row, with one nonzero. */
static estimate draw_entry(const player *p, em_rng *rng, em_row row, const double *sums,
                           double factor)
{
    if (row.count == 0 || sums[row.count - 1] == 0)
        return (estimate){0};
    size_t k = draw(rng, row.count, sums);
    double own = chance(p, row.value[k]);
    return (estimate){em_row_column(row, k),
                      own > 0 ? p->sign * factor * row.value[k] * (sums[row.count - 1] / own) : 0};
}

static estimate draw_product(const player *p, const em_lazy_point *opponent, em_rng *rng)
{
    size_t j, count = p->sources->rows;
    double factor = 1;
    if (opponent->on_simplex) {
        j = em_lazy_draw(opponent, rng);
    } else {
        j = draw(rng, count, p->source_sums);
        double own = p->source_sums[j] - (j > 0 ? p->source_sums[j - 1] : 0);
        factor = own > 0 ? em_lazy_entry(opponent, j) * (p->source_sums[count - 1] / own) : 0;
    }
    em_row row = em_matrix_row(p->sources, j);
    return draw_entry(p, rng, row, p->entry_sums + (row.value - p->sources->value), factor);
}

static void move(player *p, double step, estimate e)
{
    double change = -step * e.slope;
    if (change != 0)
        em_lazy_move(&p->point, e.index,
                     p->point.on_simplex && fabs(change) > 1 ? copysign(1, change) : change);
}

static void take_step(player players[2], em_rng *rng, double step)
{
    estimate products[2];
    EM_EACH_SIDE (side) {
        em_lazy_count(&players[side].point, step);
        products[side] = draw_product(&players[side], &players[em_opponent(side)].point, rng);
    }
    EM_EACH_SIDE (side) {
        player *p = &players[side];
        move(p, step, products[side]);
        em_row linear = {p->sources->cols, NULL, p->linear};
        move(p, step, draw_entry(p, rng, linear, p->linear_sums, 1));
    }
}

static void certify_mean(em_game *game, player players[2], double *mean)
{
    EM_EACH_SIDE (side)
        em_lazy_mean(&players[side].point, mean + game->bracket.at[side]);
    em_game_certify(game, mean);
}

em_status em_game_coordinate(em_game *game, em_rng rng)
{
    em_monitor *monitor = game->bracket.monitor;
    double *mean = EM_NEW(monitor->ctx, double, game->bracket.size), moment = 0, range = 0;
    player players[2];
    EM_EACH_SIDE (side) {
        EM_TRY(start_player(game, side, &players[side], &moment));
        range += players[side].point.on_simplex ? log((double)game->rows[side].rows) : 0.5;
    }
    double passes = em_game_passes(game, 2), horizon = em_saddle_horizon(monitor, passes), due = 0;
    monitor->patience = fmax(5e6 * passes, 10);
    do {
        double steps = fmax(horizon, (double)monitor->iterations + 1);
        take_step(players, &rng, sqrt(range / (moment * steps)));
        if (em_saddle_check_is_due(monitor, &due))
            certify_mean(game, players, mean);
    } while (!em_monitor_step(monitor, passes));
    certify_mean(game, players, mean);
    return monitor->ctx->status;
}
