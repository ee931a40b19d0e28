/* Vector kernels over the rows of a cost, kernel or plan. Nothing needs alignment. */
#ifndef EM_TRANSPORT_KERNELS_H
#define EM_TRANSPORT_KERNELS_H

#include "base/cpu.h"

#include <stddef.h>
#include <stdint.h>

enum { EM_PRICING_CLASSES = 24, EM_INDEX_PADDING = 16 };

typedef struct {
    /* min_j c_j - g_j */
    double (*least_slack)(size_t n, const double *c, const double *g);
    /* g_j = min(g_j, c_j - f) */
    void (*lower_to_slack)(size_t n, const double *c, double f, double *g);
    /* The least c_j - g_j, and its j, in each class of j modulo EM_PRICING_CLASSES. */
    void (*least_by_class)(size_t n, const double *c, const double *g, double *least,
                           double *where);
    /* Adds `step` to the entries from `first` to first + count - 1. The list is aligned, and padded
     * with EM_INDEX_PADDING entries outside that range. */
    void (*shift_range)(size_t n, int32_t first, int32_t count, int32_t step, int32_t *list);
    /* -reg log sum_j exp((g_j - c_j) / reg), where g may hold -inf. Unless `mean` is NULL it gets
     * the mean of c_j + extra_j under those weights. */
    double (*soft_min)(size_t n, const double *c, const double *g, double reg, const double *extra,
                       double *mean);
    /* out_j = exp(rate (f - c_j + g_j)), or 0 where the exponent is below `cutoff`: subnormal
     * numbers are slow. c may be NULL, for zeros. */
    void (*gibbs)(size_t n, const double *c, double f, const double *g, double rate, double cutoff,
                  double *out);
    /* out_j = shift + factor log x_j */
    void (*logarithm)(size_t n, const double *x, double factor, double shift, double *out);
    /* u = a / (K v) and t = K'u, reading K once. */
    void (*sweep)(size_t rows, size_t cols, const double *K, const double *a, const double *v,
                  double *u, double *t);
    /* out = A K, for an A with so few rows that BLAS would spend its time repacking K. */
    void (*thin_product)(size_t lines, size_t inner, size_t cols, const double *A, const double *K,
                         double *out);
    /* row_j *= factor v_j */
    void (*rescale)(size_t n, double factor, const double *v, double *row);
    /* out_j += x_j y_j */
    void (*add_products)(size_t n, const double *x, const double *y, double *out);
    /* out_j = x_j / y_j */
    void (*divide)(size_t n, const double *x, const double *y, double *out);
    /* out_j = sqrt x_j */
    void (*root)(size_t n, const double *x, double *out);
    /* Brings each x_j into [-limit, limit]. */
    void (*clip)(size_t n, double limit, double *x);
    /* -sum_j x_j log x_j */
    double (*entropy)(size_t n, const double *x);
    /* sum_j |x_j - y_j| */
    double (*distance)(size_t n, const double *x, const double *y);
    /* out_j += (x - y_j)^2 */
    void (*add_squares)(size_t n, double x, const double *y, double *out);
} em_transport_table;

EM_DECLARE_KERNELS(em_transport_table, em_transport_kernels)

#endif
