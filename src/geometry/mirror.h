/* Prox functions omega on a set, and the mirror map Q(theta) = argmax <theta, x> - omega(x). */
#ifndef EM_MIRROR_H
#define EM_MIRROR_H

#include "geometry/set.h"

typedef enum { EM_PROX_EUCLID, EM_PROX_ENTROPY, EM_PROX_PNORM, EM_PROX_POWER } em_prox;

typedef struct em_mirror em_mirror;
struct em_move;
typedef void em_mirror_kernel(const em_mirror *mirror, const struct em_move *move,
                              const double *theta, double *x);

struct em_mirror {
    const em_set *set;
    em_prox prox;
    size_t lanes; /* 1 or EM_LANES, as in set.h */
    double kappa; /* (max omega - min omega) / radius^2 */
    double *work;
    double q, power, weight; /* of a ball: the dual exponent, and r and C of the `power` prox */
    em_mirror_kernel *kernel;
    em_mirror *parts; /* of a product; a part that the prox does not suit is Euclidean */
};

/* The kappa of em_mirror, for the radius em_set_radius(set); 1/2 if that is 0 or infinite. */
em_status em_prox_kappa(em_context *ctx, const em_set *set, em_prox prox, double *kappa);

/* Refuses a prox that does not suit the set. The work space lives in ctx. */
em_status em_mirror_init(em_context *ctx, const em_set *set, em_prox prox, size_t lanes,
                         em_mirror *mirror);

/* x = Q(theta); x may be theta. */
void em_mirror_map(const em_mirror *mirror, const double *theta, double *x);

/* The lazy step, fused for speed: theta += step[lane] * direction, then x = Q(theta). */
void em_mirror_advance(const em_mirror *mirror, const double *step, const double *direction,
                       double *theta, double *x);

/* theta = grad omega(x), so that Q(theta) = x. Entropy needs x strictly inside the set. */
void em_mirror_gradient(const em_mirror *mirror, const double *x, double *theta);

/* value[lane] = omega(x), less its minimum on the set */
void em_mirror_value(const em_mirror *mirror, const double *x, double *value);

#endif
