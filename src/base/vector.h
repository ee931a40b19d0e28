/* Kernels on plain vectors, which need no alignment. An output may be one of the inputs. */
#ifndef EM_VECTOR_H
#define EM_VECTOR_H

#include "base/cpu.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    double (*dot)(size_t n, const double *x, const double *y);
    double (*squared_distance)(size_t n, const double *x, const double *y);
    double (*squared_deviation)(size_t n, const double *x, double center);
    double (*sum)(size_t n, const double *x);
    double (*sum_abs)(size_t n, const double *x);
    double (*max_abs)(size_t n, const double *x);
    double (*max_entry)(size_t n, const double *x);
    double (*min_entry)(size_t n, const double *x);
    void (*axpy)(size_t n, double a, const double *x, double *y);
    void (*combine)(size_t n, double a, const double *x, double b, const double *y, double *out);
    void (*scale)(size_t n, double a, const double *x, double *out);
    void (*fill)(size_t n, double value, double *out);
    size_t (*first_nonfinite)(size_t n, const double *x, bool allow_infinite);
} em_vector_table;

EM_DECLARE_KERNELS(em_vector_table, em_vector_kernels)

static inline double em_dot(size_t n, const double *x, const double *y)
{
    return em_vector_kernels()->dot(n, x, y);
}

/* sum (x_i - y_i)^2 */
static inline double em_squared_distance(size_t n, const double *x, const double *y)
{
    return em_vector_kernels()->squared_distance(n, x, y);
}

/* sum (x_i - center)^2 */
static inline double em_squared_deviation(size_t n, const double *x, double center)
{
    return em_vector_kernels()->squared_deviation(n, x, center);
}

static inline double em_sum(size_t n, const double *x)
{
    return em_vector_kernels()->sum(n, x);
}

static inline double em_sum_abs(size_t n, const double *x)
{
    return em_vector_kernels()->sum_abs(n, x);
}

/* The three extremes are NaN if any entry is. For n = 0 they are 0, -inf and inf. */
static inline double em_max_abs(size_t n, const double *x)
{
    return em_vector_kernels()->max_abs(n, x);
}

static inline double em_max_entry(size_t n, const double *x)
{
    return em_vector_kernels()->max_entry(n, x);
}

static inline double em_min_entry(size_t n, const double *x)
{
    return em_vector_kernels()->min_entry(n, x);
}

/* y += a x */
static inline void em_axpy(size_t n, double a, const double *x, double *y)
{
    em_vector_kernels()->axpy(n, a, x, y);
}

/* out = a x + b y */
static inline void em_combine(size_t n, double a, const double *x, double b, const double *y,
                              double *out)
{
    em_vector_kernels()->combine(n, a, x, b, y, out);
}

/* out = a x */
static inline void em_scale(size_t n, double a, const double *x, double *out)
{
    em_vector_kernels()->scale(n, a, x, out);
}

static inline void em_fill(size_t n, double value, double *out)
{
    em_vector_kernels()->fill(n, value, out);
}

/* The index of the first NaN, or infinity unless that is allowed; n if there is none. */
static inline size_t em_first_nonfinite(size_t n, const double *x, bool allow_infinite)
{
    return em_vector_kernels()->first_nonfinite(n, x, allow_infinite);
}

#endif
