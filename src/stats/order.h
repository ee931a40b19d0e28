/* Order statistics: which ranks bracket a quantile, and how they vary under resampling. */
#ifndef EM_ORDER_H
#define EM_ORDER_H

#include "base/context.h"

/* The least k with P(Binomial(n, p) <= k) >= level, for 0 < p < 1. */
size_t em_binomial_quantile(size_t n, double p, double level);

/* `values` has `rows` rows of `trials` numbers. Each resample draws trials with replacement, the
 * same ones for every row and for every call with this seed; out[resample][row] is then the row's
 * rank-th smallest. */
em_status em_bootstrap_ranks(em_context *ctx, const double *const *values, size_t rows,
                             size_t trials, size_t rank, size_t resamples, uint64_t seed,
                             double *out);

#endif
