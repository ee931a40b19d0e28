#include "transport/kernels.h"

#include "base/simd.h"

#include <string.h>

/* Runs the statements for each whole vector at j and then for the rest, `count` entries each. */
#define ALONG(n, ...)                                                                              \
    do {                                                                                           \
        size_t j = 0;                                                                              \
        for (const size_t count = EM_WIDTH; j + count <= (n); j += count) {                        \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
        if (j < (n)) {                                                                             \
            const size_t count = (n)-j;                                                            \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    } while (0)
#define GET(x, fill) (count == EM_WIDTH ? em_load((x) + j) : em_load_some((x) + j, count, fill))
#define PUT(x, value)                                                                              \
    (count == EM_WIDTH ? em_store((x) + j, value) : em_store_some((x) + j, count, value))

/* Terms below exp(-NEGLIGIBLE) of the largest cannot change a sum. */
enum { NEGLIGIBLE = 45, SWEPT_ROWS = 4 };

static double least_slack(size_t n, const double *c, const double *g)
{
    em_vec even = em_splat(INFINITY), odd = even;
    ALONG(n, em_vec least = em_min(GET(c, INFINITY) - GET(g, 0), even); even = odd; odd = least);
    return -em_largest(-em_min(even, odd));
}

static void lower_to_slack(size_t n, const double *c, double f, double *g)
{
    ALONG(n, PUT(g, em_min(GET(c, 0) - f, GET(g, 0))));
}

static void least_by_class(size_t n, const double *c, const double *g, double *least, double *where)
{
    enum { PARTS = EM_PRICING_CLASSES / EM_WIDTH };
    em_vec best[PARTS], start[PARTS];
    for (int k = 0; k < PARTS; k++)
        best[k] = em_splat(INFINITY), start[k] = em_splat(0);
    size_t j = 0;
    for (; j + EM_PRICING_CLASSES <= n; j += EM_PRICING_CLASSES) {
#pragma GCC unroll 12
        for (size_t k = 0; k < PARTS; k++) {
            em_vec slack = em_load(c + j + k * EM_WIDTH) - em_load(g + j + k * EM_WIDTH);
            start[k] = em_select(slack < best[k], em_splat((double)j), start[k]);
            best[k] = em_min(slack, best[k]);
        }
    }
    memcpy(least, best, sizeof best);
    memcpy(where, start, sizeof start);
    for (size_t k = 0; k < EM_PRICING_CLASSES; k++) {
        if (j + k < n && c[j + k] - g[j + k] < least[k])
            least[k] = c[j + k] - g[j + k], where[k] = (double)j;
        where[k] += (double)k;
    }
}

static void shift_range(size_t n, int32_t first, int32_t count, int32_t step, int32_t *list)
{
    typedef uint32_t indices __attribute__((vector_size(sizeof(em_vec)), may_alias));
#pragma GCC unroll 4
    for (indices *at = (indices *)list; (int32_t *)at < list + n; at++)
        *at += (indices)(*at - (uint32_t)first < (uint32_t)count) & (uint32_t)step;
}

EM_INLINE em_vec exp_above(em_vec x, double cutoff)
{
    if (!em_which(x >= cutoff))
        return em_splat(0);
    x = em_max(x, em_splat(cutoff));
    return em_keep(x > cutoff, em_exp(x));
}

static double soft_min(size_t n, const double *c, const double *g, double reg, const double *extra,
                       double *mean)
{
    double least = least_slack(n, c, g), rate = 1 / reg;
    em_vec total = {0}, moment = {0};
    ALONG(
        n, em_vec exponent = (least - (GET(c, 0) - GET(g, -INFINITY))) * rate;
        if (em_which(exponent >= -NEGLIGIBLE)) {
            em_vec weight = exp_above(exponent, -NEGLIGIBLE);
            total += weight;
            if (mean)
                moment += weight * (GET(c, 0) + GET(extra, 0));
        });
    double sum = fmax(em_total(total), 1);
    if (mean)
        *mean = em_total(moment) / sum;
    return least - reg * log(sum);
}

static void gibbs(size_t n, const double *c, double f, const double *g, double rate, double cutoff,
                  double *out)
{
    if (c)
        ALONG(n, PUT(out, exp_above(rate * (f - GET(c, 0) + GET(g, -INFINITY)), cutoff)));
    else
        ALONG(n, PUT(out, exp_above(rate * (f + GET(g, -INFINITY)), cutoff)));
}

static void logarithm(size_t n, const double *x, double factor, double shift, double *out)
{
    ALONG(n, PUT(out, shift + factor * em_log(GET(x, 1))));
}

EM_INLINE void sweep_rows(size_t rows, size_t n, const double *K, const double *a, const double *v,
                          double *u, double *t)
{
    em_vec sums[SWEPT_ROWS] = {0};
    ALONG(n, em_vec scaling = GET(v, 0); _Pragma("GCC unroll 4") for (size_t i = 0; i < rows; i++)
                                             sums[i] = em_fma(GET(K + i * n, 0), scaling, sums[i]));
#pragma GCC unroll 4
    for (size_t i = 0; i < rows; i++)
        sums[i] = em_splat(u[i] = a[i] / em_total(sums[i]));
    ALONG(n, em_vec total = GET(t, 0); _Pragma("GCC unroll 4") for (size_t i = 0; i < rows; i++)
                                           total = em_fma(GET(K + i * n, 0), sums[i], total);
          PUT(t, total));
}

static void sweep(size_t rows, size_t cols, const double *K, const double *a, const double *v,
                  double *u, double *t)
{
    memset(t, 0, cols * sizeof *t);
    size_t i = 0;
    for (; i + SWEPT_ROWS <= rows; i += SWEPT_ROWS)
        sweep_rows(SWEPT_ROWS, cols, K + i * cols, a + i, v, u + i, t);
    for (; i < rows; i++)
        sweep_rows(1, cols, K + i * cols, a + i, v, u + i, t);
}

enum { TILE_LINES = 5, TILE_VECTORS = EM_WIDTH == 8 ? 4 : 2, TILE_DEPTH = 32 };

EM_INLINE void add_tile(size_t lines, size_t depth, size_t inner, size_t cols, const double *A,
                        const double *K, double *out)
{
    em_vec sums[TILE_LINES][TILE_VECTORS] = {0};
    for (size_t k = 0; k < depth; k++) {
#pragma GCC unroll 5
        for (size_t l = 0; l < lines; l++)
#pragma GCC unroll 4
            for (size_t v = 0; v < TILE_VECTORS; v++)
                sums[l][v] = em_fma(em_splat(A[l * inner + k]),
                                    em_load(K + k * cols + v * EM_WIDTH), sums[l][v]);
    }
#pragma GCC unroll 5
    for (size_t l = 0; l < lines; l++)
#pragma GCC unroll 4
        for (size_t v = 0; v < TILE_VECTORS; v++)
            em_store(out + l * cols + v * EM_WIDTH,
                     em_load(out + l * cols + v * EM_WIDTH) + sums[l][v]);
}

static void thin_product(size_t lines, size_t inner, size_t cols, const double *A, const double *K,
                         double *out)
{
    size_t width = (size_t)TILE_VECTORS * EM_WIDTH, tiled = cols - cols % width;
    memset(out, 0, lines * cols * sizeof *out);
    for (size_t k = 0; k < inner; k += TILE_DEPTH) {
        size_t depth = inner - k < TILE_DEPTH ? inner - k : TILE_DEPTH;
        const double *band = K + k * cols;
        for (size_t j = 0; j < tiled; j += width) {
            size_t l = 0;
            for (; l + TILE_LINES <= lines; l += TILE_LINES)
                add_tile(TILE_LINES, depth, inner, cols, A + l * inner + k, band + j,
                         out + l * cols + j);
            for (; l + 2 <= lines; l += 2)
                add_tile(2, depth, inner, cols, A + l * inner + k, band + j, out + l * cols + j);
            if (l < lines)
                add_tile(1, depth, inner, cols, A + l * inner + k, band + j, out + l * cols + j);
        }
        for (size_t l = 0; l < lines; l++) {
            double *rest = out + l * cols + tiled;
            ALONG(cols - tiled, em_vec sum = GET(rest, 0);
                  for (size_t i = 0; i < depth; i++) sum =
                      em_fma(em_splat(A[l * inner + k + i]), GET(band + i * cols + tiled, 0), sum);
                  PUT(rest, sum));
        }
    }
}

static void rescale(size_t n, double factor, const double *v, double *row)
{
    ALONG(n, PUT(row, GET(row, 0) * (factor * GET(v, 0))));
}

static void add_products(size_t n, const double *x, const double *y, double *out)
{
    ALONG(n, PUT(out, em_fma(GET(x, 0), GET(y, 0), GET(out, 0))));
}

static void divide(size_t n, const double *x, const double *y, double *out)
{
    ALONG(n, PUT(out, GET(x, 0) / GET(y, 1)));
}

static void root(size_t n, const double *x, double *out)
{
    ALONG(n, PUT(out, em_sqrt(GET(x, 0))));
}

static void clip(size_t n, double limit, double *x)
{
    ALONG(n, PUT(x, em_max(em_min(GET(x, 0), em_splat(limit)), em_splat(-limit))));
}

static double entropy(size_t n, const double *x)
{
    em_vec total = {0};
    ALONG(n, em_vec mass = GET(x, 0); total -= mass * em_log(em_max(mass, em_splat(1e-300))));
    return em_total(total);
}

static double distance(size_t n, const double *x, const double *y)
{
    em_vec total = {0};
    ALONG(n, total += em_abs(GET(x, 0) - GET(y, 0)));
    return em_total(total);
}

static void add_squares(size_t n, double x, const double *y, double *out)
{
    ALONG(n, em_vec apart = x - GET(y, 0); PUT(out, GET(out, 0) + apart * apart));
}

const em_transport_table EM_KERNELS(em_transport_kernels) = {.least_slack = least_slack,
                                                             .lower_to_slack = lower_to_slack,
                                                             .least_by_class = least_by_class,
                                                             .shift_range = shift_range,
                                                             .soft_min = soft_min,
                                                             .gibbs = gibbs,
                                                             .logarithm = logarithm,
                                                             .sweep = sweep,
                                                             .thin_product = thin_product,
                                                             .rescale = rescale,
                                                             .add_products = add_products,
                                                             .divide = divide,
                                                             .root = root,
                                                             .clip = clip,
                                                             .entropy = entropy,
                                                             .distance = distance,
                                                             .add_squares = add_squares};
