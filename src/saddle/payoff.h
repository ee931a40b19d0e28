/* The working form of a game, with payoffs and sets of about unit size, and the methods on it.
 * A pass is one product with A and one with its transpose. */
#ifndef EM_PAYOFF_H
#define EM_PAYOFF_H

#include "base/random.h"
#include "base/sparse.h"
#include "saddle/saddle.h"

typedef struct {
    em_matrix rows[2]; /* A and its transpose: a row for each coordinate of the side */
    double *linear;    /* the pair (b, c) */
    bool has_linear;
    em_bracket bracket;
    double *field; /* at the pair last certified */
} em_game;

static inline bool em_game_is_on_simplices(const em_game *game)
{
    return game->bracket.sets[EM_X]->kind == EM_SIMPLEX &&
           game->bracket.sets[EM_Y]->kind == EM_SIMPLEX;
}

/* Keeps the pointers it is given, and takes scratch. */
em_status em_game_start(em_monitor *monitor, em_matrix A, double *linear, const em_set *x_set,
                        const em_set *y_set, em_game *game);

/* A w for EM_X and A'w for EM_Y, where w is the opponent's point. */
void em_game_product(const em_game *game, em_side side, const double *w, double *out);

/* The pair (Ay + b, -A'x - c), from the pair (Ay, A'x), in place. */
void em_game_products_to_field(const em_game *game, double *field);
void em_game_field(const em_game *game, const double *z, double *field);

/* Each offers a feasible pair to the bracket and returns that pair's own gap. */
double em_game_offer(em_game *game, const double *z, const double *field);
double em_game_certify(em_game *game, const double *z);

/* The largest payoff less the smallest: exact for x'Ay on simplices, else as far as rounds of best
 * replies find it. */
em_status em_game_range(em_game *game, double *range);

/* A bound on x'Ay / (|x| |y|) in the norms of the blocks. */
double em_game_coupling(const em_game *game, const em_block blocks[2]);

/* The passes that reading this many entries makes. */
double em_game_passes(const em_game *game, double entries);

/* Draws an index with a chance in proportion to |w|^power, for a power of 1 or 2. Sets `weight` to
 * w[index] over that chance; 0 if w is zero. */
size_t em_game_draw(em_rng *rng, size_t count, const double *w, int power, double *weight);

/* The game as a convex-concave function, with exact best replies. */
em_saddle em_game_as_saddle(em_game *game);

/* The named methods. The last two need simplices or Euclidean balls. */
em_status em_game_mirror_descent(em_game *game);
em_status em_game_mirror_prox(em_game *game, bool adaptive);
em_status em_game_sampling(em_game *game, em_rng rng);
em_status em_game_variance_reduced(em_game *game, em_rng rng);
em_status em_game_coordinate(em_game *game, em_rng rng);

#endif
