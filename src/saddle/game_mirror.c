/* Mirror descent and mirror prox on a game, and mirror descent from one sampled row and column. */
#include "saddle/payoff.h"

#include "base/vector.h"

#include <math.h>

typedef struct {
    em_game *game;
    em_rng rng;
} sampler;

static double evaluate(void *data, const double *z, double *field)
{
    const em_game *game = data;
    size_t n = game->bracket.at[EM_Y];
    em_game_field(game, z, field);
    return em_dot(n, z, field) + em_dot(game->bracket.size - n, z + n, game->linear + n);
}

static void reply(void *data, em_side side, double *z)
{
    em_game *game = data;
    size_t at = game->bracket.at[side];
    double sign = em_side_sign(side), *cost = game->field + at;
    em_game_product(game, side, z + game->bracket.at[em_opponent(side)], cost);
    em_combine(game->rows[side].rows, sign, cost, sign, game->linear + at, cost);
    em_lmo(game->bracket.sets[side], 1, cost, z + at);
}

em_saddle em_game_as_saddle(em_game *game)
{
    return (em_saddle){&game->bracket,           game, evaluate, 1, .reply = reply,
                       .is_linear = {true, true}};
}

static double estimate(void *data, const double *z, double *field)
{
    sampler *s = data;
    const em_game *game = s->game;
    em_fill(game->bracket.size, 0, field);
    EM_EACH_SIDE (side) {
        const em_matrix *rows = &game->rows[side];
        double weight, *sum = field + game->bracket.at[em_opponent(side)];
        size_t drawn = em_game_draw(&s->rng, rows->rows, z + game->bracket.at[side], 1, &weight);
        em_row row = em_matrix_row(rows, drawn);
        for (size_t k = 0; k < row.count; k++)
            sum[em_row_column(row, k)] = weight * row.value[k];
    }
    em_game_products_to_field(game, field);
    return 0;
}

static void certify(void *data, const double *z)
{
    em_game_certify(((sampler *)data)->game, z);
}

static em_status descend(const em_game *game, const em_saddle *saddle)
{
    em_block blocks[2];
    EM_TRY(em_bracket_blocks(&game->bracket, true, blocks));
    double coupling = em_game_coupling(game, blocks), bound[2];
    EM_EACH_SIDE (side) {
        const em_mirror *other = &blocks[em_opponent(side)].mirror;
        double reach = other->prox == EM_PROX_ENTROPY ? 1 : em_set_radius2(other->set);
        bound[side] = coupling * reach + em_block_dual_norm(&blocks[side], game->rows[side].rows,
                                                            game->linear + game->bracket.at[side]);
    }
    return em_saddle_mirror_descent(saddle, blocks, bound);
}

em_status em_game_mirror_descent(em_game *game)
{
    em_saddle saddle = em_game_as_saddle(game);
    return descend(game, &saddle);
}

em_status em_game_sampling(em_game *game, em_rng rng)
{
    double size = (double)game->bracket.size, passes = em_game_passes(game, size);
    game->bracket.monitor->patience = passes * fmax(2e8 / (size + 100), 2e4);
    return descend(game, &(em_saddle){&game->bracket, &(sampler){game, rng}, estimate, passes,
                                      .certify = certify});
}

em_status em_game_mirror_prox(em_game *game, bool adaptive)
{
    em_block blocks[2];
    EM_TRY(em_bracket_blocks(&game->bracket, true, blocks));
    double smoothness =
        em_game_coupling(game, blocks) * sqrt(blocks[EM_X].share * blocks[EM_Y].share);
    /* Where the sides are not coupled, any step will do. */
    em_prox_options options = {.step = 1 / fmax(smoothness, 1e-6), .adaptive = adaptive};
    em_saddle saddle = em_game_as_saddle(game);
    return em_saddle_mirror_prox(&saddle, blocks, options);
}
