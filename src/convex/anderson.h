/* Anderson acceleration of a fixed-point iteration x -> T(x). The caller guards it: where the
 * extrapolated point is worse, go on from T(x) and clear the history. */
#ifndef EM_ANDERSON_H
#define EM_ANDERSON_H

#include "base/context.h"

typedef struct {
    size_t size, residual_size, depth;
    size_t pushes;
    double *image, *residual;                 /* the last pushed */
    double *image_changes, *residual_changes; /* rings of `depth` rows */
    double *gram, *overlaps, *factor, *shares;
} em_anderson;

/* Takes scratch. The image may carry anything linear in T(x) too, so the two sizes may differ. */
em_status em_anderson_start(em_context *ctx, size_t size, size_t residual_size, size_t depth,
                            em_anderson *mixer);

void em_anderson_clear(em_anderson *mixer);

/* Records the image T(x) and the residual T(x) - x, weighted as the caller likes. */
void em_anderson_push(em_anderson *mixer, const double *image, const double *residual);

/* The mix of recent images whose residual is least. False, with `out` untouched, if there is none
 * yet. */
bool em_anderson_extrapolate(em_anderson *mixer, double *out);

#endif
