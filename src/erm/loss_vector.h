/* The losses on a vector of predictions, for *.simd.c files. */
#ifndef EM_ERM_LOSS_VECTOR_H
#define EM_ERM_LOSS_VECTOR_H

#include "base/simd.h"

/* log(1 + x) for x >= -1, finite even at -1, and faster than em_log1p. */
EM_INLINE em_vec log_one_plus(em_vec x)
{
    em_vec sum = em_max(1 + x, em_splat(1e-300));
    return em_log(sum) + (x - (sum - 1)) / sum;
}

typedef struct {
    em_vec value, slope, curvature;
} local_loss;

EM_INLINE local_loss logistic_loss(em_vec z, em_vec y)
{
    em_vec t = -y * z, small = em_exp(-em_abs(t)), share = 1 / (1 + small);
    return (local_loss){em_max(em_splat(0), t) + log_one_plus(small),
                        -y * em_select(t > 0, share, small * share), small * share * share};
}

EM_INLINE local_loss piecewise_loss(em_vec error, double c, em_vec lo, em_vec hi)
{
    if (c == 0) {
        em_vec slope = em_keep(error > 0, hi) + em_keep(error < 0, lo);
        return (local_loss){slope * error, slope, em_splat(0)};
    }
    em_vec unclipped = error * (1 / c), slope = em_min(hi, em_max(lo, unclipped));
    return (local_loss){slope * (error - c / 2 * slope), slope,
                        em_keep((unclipped > lo) & (unclipped < hi), em_splat(1 / c))};
}

#endif
