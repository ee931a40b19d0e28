/* The certificate of  min over x, max over y of f(x, y).  Any x bounds the value from above and any
 * y from below, so the best of each is kept by itself. A pair z is x and then y. */
#ifndef EM_BRACKET_H
#define EM_BRACKET_H

#include "convex/mirror_prox.h"
#include "convex/monitor.h"

typedef enum { EM_X, EM_Y } em_side;
#define EM_EACH_SIDE(side) for (em_side side = EM_X; (side) <= EM_Y; (side)++)

/* x minimises f, and y its negative. */
static inline double em_side_sign(em_side side)
{
    return side == EM_X ? 1 : -1;
}

static inline em_side em_opponent(em_side side)
{
    return side == EM_X ? EM_Y : EM_X;
}

typedef struct {
    em_monitor *monitor;
    const em_set *sets[2];
    size_t at[2], size; /* where each side starts in a pair, and the length of one */
    double *best;       /* a pair */
    double *reply;      /* a pair of work space */
    /* If set, these are the monitor's scale and floor at most, and both shrink to suit the value.
     */
    double widest_scale, widest_floor;
} em_bracket;

/* Takes scratch. `best` starts as the pair nearest to the origin. */
em_status em_bracket_start(em_monitor *monitor, const em_set *x_set, const em_set *y_set,
                           em_bracket *bracket);

/* Scratch for projections on either set. */
double *em_bracket_work(const em_bracket *bracket);

/* The bounds that the pair z proves. `field` is (grad_x f, -grad_y f), and for all x' and y'
 *     f(x, y') <= level[EM_X] - <field_y, y'>,   f(x', y) >= level[EM_Y] + <field_x, x'>.
 * Offers both to the monitor and returns the gap between them. */
double em_bracket_offer(em_bracket *bracket, const double *z, const double level[2],
                        const double *field);

/* The same for one side, whose point in z does no worse than `bound` against any reply. */
void em_bracket_offer_side(em_bracket *bracket, em_side side, const double *z, double bound);

/* Prox functions for the two sides: entropy where it is wanted and suits, else Euclidean. A side's
 * share is the range R^2 of its prox function, which balances the two. */
em_status em_bracket_blocks(const em_bracket *bracket, bool entropy, em_block blocks[2]);

/* The size of a gradient in the norm dual to the block's. */
double em_block_dual_norm(const em_block *block, size_t count, const double *gradient);

#endif
