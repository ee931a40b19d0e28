/* What depends on pairs of columns and on no sample. The scans over all pairs are shared among
 * tasks: each takes the columns whose rank is `part` modulo `parts`. */
#ifndef EM_OVERFIT_PAIRS_H
#define EM_OVERFIT_PAIRS_H

#include "base/cpu.h"
#include "overfit/class.h"
#include "overfit/tails.h"

typedef struct {
    size_t part, parts;
} em_share;

/* The mean of (a - b)^2 over the objects. */
double em_mean_square(const em_class *class, size_t a, size_t b);

/* The largest mean square and the largest variance of a - b, for columns up to each level. If
 * `anchored`, b is the first best column. */
em_status em_diameters(em_context *ctx, const em_class *class, bool anchored, em_share share,
                       double *mean_square, double *variance);

/* The variance proxy of Tolstikhin's Theorem 1. */
em_status em_sigma2(em_context *ctx, const em_class *class, size_t train, em_share share,
                    double *sigma2);

/* Vorontsov's splitting-connectivity bound, for binary columns that are all distinct. */
em_status em_connectivity_bound(em_context *ctx, const em_class *class, const em_gap *gap,
                                em_share share, double *bound);

typedef struct {
    /* The sum over the objects of max(alpha a^2 - price, beta b^2). */
    double (*better_side)(size_t objects, double alpha, const double *a, double beta,
                          const double *b, double price);
} em_pair_kernels;
EM_DECLARE_KERNELS(em_pair_kernels, em_pairing)

#endif
