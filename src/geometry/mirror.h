/* Prox functions omega on a set, and the mirror map Q(theta) = argmax <theta, x> - omega(x). */
#ifndef EM_MIRROR_H
#define EM_MIRROR_H

#include "geometry/set.h"

typedef enum { EM_PROX_EUCLID, EM_PROX_ENTROPY, EM_PROX_PNORM, EM_PROX_POWER } em_prox;

typedef struct {
    const em_set *set;
    em_prox prox;
    size_t lanes; /* 1 or EM_LANES, as in set.h */
    double kappa; /* (max omega - min omega) / radius^2 */
    double *work;
} em_mirror;

/* Refuses a prox that does not suit the set. The work space lives in ctx. */
em_status em_mirror_init(em_context *ctx, const em_set *set, em_prox prox, size_t lanes,
                         em_mirror *mirror);

/* x = Q(theta) */
void em_mirror_map(const em_mirror *mirror, const double *theta, double *x);

/* The lazy step, fused for speed: theta += step[lane] * direction, then x = Q(theta). */
void em_mirror_advance(const em_mirror *mirror, const double *step, const double *direction,
                       double *theta, double *x);

/* theta = grad omega(x), so that Q(theta) = x. Entropy needs x strictly inside the set. */
void em_mirror_gradient(const em_mirror *mirror, const double *x, double *theta);

/* value[lane] = omega(x), less its minimum on the set */
void em_mirror_value(const em_mirror *mirror, const double *x, double *value);

#endif
