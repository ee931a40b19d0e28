/* Sorting of doubles: ascending, NaN last. Each function releases its scratch. */
#ifndef EM_SORT_H
#define EM_SORT_H

#include "base/context.h"

/* Afterwards x[first..last] hold what a full sort would put there; 0 and n - 1 sort it all. */
em_status em_sort_range(em_context *ctx, size_t n, double *x, size_t first, size_t last);

/* order[k] = the position, from 1, of the k-th smallest entry. Ties keep their order. */
em_status em_sorting_order(em_context *ctx, size_t n, const double *x, double *order);

/* out[k] = the quantile at levels[k] in [0, 1], linear between the neighbours of position
 * (n - 1) level. Needs n >= 1 and no NaN. */
em_status em_interpolated_quantiles(em_context *ctx, size_t n, const double *x, size_t count,
                                    const double *levels, double *out);

#endif
