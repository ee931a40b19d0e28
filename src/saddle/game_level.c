/* A side's worst payoff is a convex function of its own strategy, and a best reply gives its slope.
 */
#include "saddle/auto.h"

#include "base/vector.h"
#include "convex/black_box.h"

#include <string.h>

typedef struct {
    em_game *game;
    em_side side;
    em_monitor own;
    double *z;
} one_side;

static em_status worst_case(void *data, const double *point, double *value, double *slope)
{
    one_side *run = data;
    em_game *game = run->game;
    em_side side = run->side, other = em_opponent(side);
    size_t at = game->bracket.at[side], other_at = game->bracket.at[other];
    size_t d = game->rows[side].rows, other_d = game->rows[other].rows;
    double sign = em_side_sign(side), *reply = run->z + other_at, *cost = game->field + other_at;
    memcpy(run->z + at, point, d * sizeof *point);
    em_game_product(game, other, point, cost);
    em_combine(other_d, -sign, cost, -sign, game->linear + other_at, cost);
    em_lmo(game->bracket.sets[other], 1, cost, reply);
    em_game_product(game, side, reply, slope);
    em_combine(d, sign, slope, sign, game->linear + at, slope);
    *value = sign * em_dot(d, game->linear + at, point) - em_dot(other_d, cost, reply);
    memcpy(game->field + at, slope, d * sizeof *slope);
    em_game_offer(game, run->z, game->field);
    if (em_monitor_step(game->bracket.monitor, 1))
        run->own.rule.max_iterations = 1;
    return EM_OK;
}

em_status em_game_level(em_game *game)
{
    em_monitor *monitor = game->bracket.monitor;
    size_t size = game->bracket.size;
    double *room = EM_NEW(monitor->ctx, double, 3 * size);
    em_block blocks[2];
    EM_TRY(monitor->ctx->status);
    EM_TRY(em_bracket_blocks(&game->bracket, false, blocks));
    double *start = room + size, *zeros = room + 2 * size;
    monitor->method = "level";
    for (em_side side = EM_X; side <= EM_Y && !em_monitor_done(monitor); side++) {
        one_side run = {game, side, em_monitor_inner(monitor, em_monitor_target(monitor) / 2, 0),
                        room};
        memcpy(start, game->bracket.best, size * sizeof *start);
        em_black_box problem = {&blocks[side].mirror, 0, zeros, &run, worst_case};
        EM_TRY(em_minimise_black_box(&problem, &run.own, start + game->bracket.at[side]));
    }
    return monitor->ctx->status;
}
