#include "saddle/payoff.h"

#include "base/vector.h"

#include <math.h>

enum { REPLY_ROUNDS = 4 };

em_status em_game_start(em_monitor *monitor, em_matrix A, double *linear, const em_set *x_set,
                        const em_set *y_set, em_game *game)
{
    size_t size = A.rows + A.cols;
    *game = (em_game){.rows = {A},
                      .linear = linear,
                      .has_linear = em_max_abs(size, linear) > 0,
                      .field = EM_NEW(monitor->ctx, double, size)};
    EM_TRY(em_matrix_transposed(monitor->ctx, &A, &game->rows[EM_Y]));
    return em_bracket_start(monitor, x_set, y_set, &game->bracket);
}

void em_game_product(const em_game *game, em_side side, const double *w, double *out)
{
    /* Dense rows are added up, which skips the zeros of w; sparse ones are faster gathered. */
    if (game->rows[side].start)
        em_matrix_apply(&game->rows[side], w, out);
    else
        em_matrix_apply_transposed(&game->rows[em_opponent(side)], w, out);
}

void em_game_products_to_field(const em_game *game, double *field)
{
    EM_EACH_SIDE (side) {
        size_t at = game->bracket.at[side];
        double sign = em_side_sign(side);
        em_combine(game->rows[side].rows, sign, field + at, sign, game->linear + at, field + at);
    }
}

void em_game_field(const em_game *game, const double *z, double *field)
{
    const size_t *at = game->bracket.at;
    EM_EACH_SIDE (side)
        em_game_product(game, side, z + at[em_opponent(side)], field + at[side]);
    em_game_products_to_field(game, field);
}

double em_game_offer(em_game *game, const double *z, const double *field)
{
    double level[2];
    EM_EACH_SIDE (side) {
        size_t at = game->bracket.at[side];
        level[side] = em_dot(game->rows[side].rows, game->linear + at, z + at);
    }
    return em_bracket_offer(&game->bracket, z, level, field);
}

double em_game_certify(em_game *game, const double *z)
{
    em_game_field(game, z, game->field);
    return em_game_offer(game, z, game->field);
}

/* A large value of sign times the payoff, found by the two sides raising it in turn. */
static double climb(const em_game *game, double sign, double *z, double *slope)
{
    const em_bracket *bracket = &game->bracket;
    size_t n = bracket->at[EM_Y];
    for (size_t k = 0; k < bracket->size; k++)
        z[k] = em_word_to_uniform(em_hash(0, k)) - 0.5;
    for (int round = 0; round < REPLY_ROUNDS; round++)
        EM_EACH_SIDE (side) {
            size_t at = bracket->at[side], d = bracket->sets[side]->d;
            em_game_product(game, side, z + bracket->at[em_opponent(side)], slope + at);
            em_combine(d, -sign, slope + at, -sign, game->linear + at, slope + at);
            em_lmo(bracket->sets[side], 1, slope + at, z + at);
        }
    return sign * em_dot(n, game->linear, z) - em_dot(bracket->size - n, slope + n, z + n);
}

em_status em_game_range(em_game *game, double *range)
{
    const em_matrix *A = &game->rows[EM_X];
    if (em_game_is_on_simplices(game) && !game->has_linear) {
        size_t entries = em_matrix_entries(A);
        double unstored = entries < A->rows * A->cols ? 0 : NAN;
        *range = fmax(em_max_entry(entries, A->value), unstored) -
                 fmin(em_min_entry(entries, A->value), unstored);
        return EM_OK;
    }
    em_context *ctx = game->bracket.monitor->ctx;
    double *z = EM_NEW(ctx, double, 2 * game->bracket.size);
    EM_TRY(ctx->status);
    double *slope = z + game->bracket.size;
    *range = fmax(climb(game, 1, z, slope) + climb(game, -1, z, slope), 0);
    return EM_OK;
}

double em_game_coupling(const em_game *game, const em_block blocks[2])
{
    em_side outer = blocks[EM_X].mirror.prox == EM_PROX_ENTROPY ? EM_X : EM_Y;
    double largest = 0, squares = 0;
    for (size_t i = 0; i < game->rows[outer].rows; i++) {
        em_row row = em_matrix_row(&game->rows[outer], i);
        double norm = em_block_dual_norm(&blocks[em_opponent(outer)], row.count, row.value);
        largest = fmax(largest, norm);
        squares += norm * norm;
    }
    return blocks[outer].mirror.prox == EM_PROX_ENTROPY ? largest : sqrt(squares);
}

double em_game_passes(const em_game *game, double entries)
{
    return entries / (2 * fmax((double)em_matrix_entries(&game->rows[EM_X]), 1));
}

static double mass(size_t count, const double *w, int power)
{
    return power == 1 ? em_sum_abs(count, w) : em_dot(count, w, w);
}

size_t em_game_draw(em_rng *rng, size_t count, const double *w, int power, double *weight)
{
    double total = mass(count, w, power), left = em_rng_uniform(rng) * total;
    size_t first = 0;
    while (count > 1) {
        size_t half = count / 2;
        double below = mass(half, w + first, power);
        bool is_above = left >= below;
        left -= is_above ? below : 0;
        first += is_above ? half : 0;
        count = is_above ? count - half : half;
    }
    double own = mass(1, w + first, power);
    *weight = own > 0 ? w[first] * (total / own) : 0;
    return first;
}
