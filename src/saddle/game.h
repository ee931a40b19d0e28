/* Bilinear games:  min over x, max over y of  x'Ay + b'x + c'y. */
#ifndef EM_GAME_H
#define EM_GAME_H

#include "base/sparse.h"
#include "convex/monitor.h"
#include "geometry/set.h"

typedef enum {
    EM_GAME_AUTO,
    EM_GAME_MIRROR_DESCENT,
    EM_GAME_MIRROR_PROX,
    EM_GAME_SAMPLING,
    EM_GAME_VARIANCE_REDUCED,
    EM_GAME_COORDINATE
} em_game_method;

/* In the order of em_game_method, then NULL. */
extern const char *const em_game_methods[];

typedef struct {
    em_matrix A;
    const double *linear[2]; /* b and c; NULL for zeros */
    const em_set *sets[2];   /* bounded */
    em_game_method method;
    bool adaptive; /* mirror prox finds its own step */
    uint64_t seed;
} em_game_input;

/* Writes the best strategies found. The monitor's scale becomes the range of the payoff. */
em_status em_game_solve(const em_game_input *input, em_monitor *monitor, double *x, double *y);

#endif
