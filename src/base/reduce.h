/* Reductions of a vector, and of each column of a matrix. */
#ifndef EM_REDUCE_H
#define EM_REDUCE_H

#include "base/context.h"

/* Variance and deviation divide by n - 1. Positions count from 1; the first NaN wins, else the
 * first of equals. */
typedef enum {
    EM_REDUCE_SUM,
    EM_REDUCE_MEAN,
    EM_REDUCE_MIN,
    EM_REDUCE_MAX,
    EM_REDUCE_ARGMIN,
    EM_REDUCE_ARGMAX,
    EM_REDUCE_VAR,
    EM_REDUCE_STD
} em_reduction;

/* The fewest entries for which the reduction has a value. */
size_t em_reduction_needs(em_reduction kind);

double em_reduce(em_reduction kind, size_t n, const double *x);

em_status em_reduce_columns(em_context *ctx, em_reduction kind, size_t rows, size_t cols,
                            const double *A, double *out);

/* Running sums down each column; a vector is one column. */
void em_cumulative_sum(size_t rows, size_t cols, const double *A, double *out);

#endif
