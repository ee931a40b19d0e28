#include "base/vector.h"
#include "base/simd.h"

/* Four running results hide the latency of an addition. */
enum { CHAINS = 4, STRIDE = CHAINS * EM_WIDTH };

typedef em_vec (*fold_step)(em_vec so_far, em_vec x, em_vec y);
typedef em_vec (*fold_merge)(em_vec a, em_vec b);

/* Folds x and y, both padded with `neutral`, which is also where the result starts. */
EM_INLINE em_vec fold(size_t n, const double *x, const double *y, double neutral, fold_step step,
                      fold_merge merge)
{
    em_vec a = em_splat(neutral);
    size_t i = 0;
    if (n >= STRIDE) {
        em_vec chain[CHAINS] = {a, a, a, a};
        for (; i + STRIDE <= n; i += STRIDE) {
#pragma GCC unroll 4
            for (size_t k = 0; k < CHAINS; k++)
                chain[k] =
                    step(chain[k], em_load(x + i + k * EM_WIDTH), em_load(y + i + k * EM_WIDTH));
        }
        a = merge(merge(chain[0], chain[1]), merge(chain[2], chain[3]));
    }
    for (; i + EM_WIDTH <= n; i += EM_WIDTH)
        a = step(a, em_load(x + i), em_load(y + i));
    if (i < n)
        a = step(a, em_load_some(x + i, n - i, neutral), em_load_some(y + i, n - i, neutral));
    return a;
}

EM_INLINE em_vec add(em_vec a, em_vec b)
{
    return a + b;
}

/* Once `a` is NaN it stays so, since a comparison's mask is itself a NaN. */
EM_INLINE em_vec larger(em_vec a, em_vec b)
{
    return (em_vec)((em_mask)em_max(b, a) | (b != b));
}

EM_INLINE em_vec smaller(em_vec a, em_vec b)
{
    return (em_vec)((em_mask)em_min(b, a) | (b != b));
}

#define STEP(name, result)                                                                         \
    EM_INLINE em_vec name(em_vec a, em_vec x, __attribute__((unused)) em_vec y)                    \
    {                                                                                              \
        return result;                                                                             \
    }
STEP(add_product, em_fma(x, y, a))
STEP(add_squared_difference, em_fma(x - y, x - y, a))
STEP(add_entry, a + x)
STEP(add_size, a + em_abs(x))
STEP(keep_larger_size, larger(a, em_abs(x)))
STEP(keep_larger, larger(a, x))
STEP(keep_smaller, smaller(a, x))

static double dot(size_t n, const double *x, const double *y)
{
    return em_total(fold(n, x, y, 0, add_product, add));
}

static double squared_distance(size_t n, const double *x, const double *y)
{
    return em_total(fold(n, x, y, 0, add_squared_difference, add));
}

static void fill(size_t n, double value, double *out)
{
    size_t i = 0;
    for (; i + EM_WIDTH <= n; i += EM_WIDTH)
        em_store(out + i, em_splat(value));
    em_store_some(out + i, n - i, em_splat(value));
}

static double squared_deviation(size_t n, const double *x, double center)
{
    enum { BLOCK = 256 };
    double centers[BLOCK], total = 0;
    fill(n < BLOCK ? n : BLOCK, center, centers);
    for (size_t i = 0; i < n; i += BLOCK)
        total += squared_distance(n - i < BLOCK ? n - i : BLOCK, x + i, centers);
    return total;
}

/* By halves, so that rounding grows with log n. */
static double sum(size_t n, const double *x)
{
    if (n <= 2048)
        return em_total(fold(n, x, x, 0, add_entry, add));
    size_t half = n / 2 / STRIDE * STRIDE;
    double first = sum(half, x);
    return first + sum(n - half, x + half);
}

static double sum_abs(size_t n, const double *x)
{
    return em_total(fold(n, x, x, 0, add_size, add));
}

EM_INLINE double largest_or_nan(em_vec x)
{
    return em_which(x != x) ? NAN : em_largest(x);
}

static double max_abs(size_t n, const double *x)
{
    return largest_or_nan(fold(n, x, x, 0, keep_larger_size, larger));
}

static double max_entry(size_t n, const double *x)
{
    return largest_or_nan(fold(n, x, x, -INFINITY, keep_larger, larger));
}

static double min_entry(size_t n, const double *x)
{
    return -largest_or_nan(-fold(n, x, x, INFINITY, keep_smaller, smaller));
}

static void axpy(size_t n, double a, const double *x, double *y)
{
    em_vec factor = em_splat(a);
    size_t i = 0;
#pragma GCC unroll 4
    for (; i + EM_WIDTH <= n; i += EM_WIDTH)
        em_store(y + i, em_fma(factor, em_load(x + i), em_load(y + i)));
    for (; i < n; i++)
        y[i] = em_fma(factor, em_splat(x[i]), em_splat(y[i]))[0];
}

static void combine(size_t n, double a, const double *x, double b, const double *y, double *out)
{
    size_t i = 0;
#pragma GCC unroll 2
    for (; i + EM_WIDTH <= n; i += EM_WIDTH)
        em_store(out + i, a * em_load(x + i) + b * em_load(y + i));
    for (; i < n; i++)
        out[i] = a * x[i] + b * y[i];
}

static void scale(size_t n, double a, const double *x, double *out)
{
    size_t i = 0;
#pragma GCC unroll 4
    for (; i + EM_WIDTH <= n; i += EM_WIDTH)
        em_store(out + i, a * em_load(x + i));
    for (; i < n; i++)
        out[i] = a * x[i];
}

/* A block with a finite sum holds only finite entries. */
static size_t first_nonfinite(size_t n, const double *x, bool allow_infinite)
{
    enum { BLOCK = 1024 };
    for (size_t start = 0; start < n; start += BLOCK) {
        size_t count = n - start < BLOCK ? n - start : BLOCK;
        double total = sum_abs(count, x + start);
        if (allow_infinite ? !isnan(total) : isfinite(total))
            continue;
        for (size_t i = start; i < start + count; i++)
            if (allow_infinite ? isnan(x[i]) : !isfinite(x[i]))
                return i;
    }
    return n;
}

const em_vector_table EM_KERNELS(em_vector_kernels) = {
    .dot = dot,
    .squared_distance = squared_distance,
    .squared_deviation = squared_deviation,
    .sum = sum,
    .sum_abs = sum_abs,
    .max_abs = max_abs,
    .max_entry = max_entry,
    .min_entry = min_entry,
    .axpy = axpy,
    .combine = combine,
    .scale = scale,
    .fill = fill,
    .first_nonfinite = first_nonfinite,
};
