#include "base/bundle.h"

#include "base/simd.h"

#if EM_WIDTH == 8
#define EVENS 0, 2, 4, 6, 8, 10, 12, 14
#define ODDS 1, 3, 5, 7, 9, 11, 13, 15
#elif EM_WIDTH == 4
#define EVENS 0, 2, 4, 6
#define ODDS 1, 3, 5, 7
#else
#define EVENS 0, 2
#define ODDS 1, 3
#endif

/* Unzipping a square's entries log2(width) times transposes it. */
EM_INLINE void transpose_square(const double *from, size_t from_stride, double *to,
                                size_t to_stride)
{
    em_vec rows[EM_WIDTH], next[EM_WIDTH];
#pragma GCC unroll 8
    for (size_t k = 0; k < EM_WIDTH; k++)
        rows[k] = em_load(from + k * from_stride);
#pragma GCC unroll 3
    for (int span = 1; span < EM_WIDTH; span *= 2) {
#pragma GCC unroll 4
        for (size_t k = 0; k < EM_WIDTH / 2; k++) {
            next[k] = __builtin_shufflevector(rows[2 * k], rows[2 * k + 1], EVENS);
            next[k + EM_WIDTH / 2] = __builtin_shufflevector(rows[2 * k], rows[2 * k + 1], ODDS);
        }
#pragma GCC unroll 8
        for (size_t k = 0; k < EM_WIDTH; k++)
            rows[k] = next[k];
    }
#pragma GCC unroll 8
    for (size_t k = 0; k < EM_WIDTH; k++)
        em_store(to + k * to_stride, rows[k]);
}

/* A last square overlaps the one before rather than run past the edge. */
EM_INLINE void transpose(size_t rows, size_t cols, const double *from, double *to)
{
    enum { BAND = 32 }; /* rows read together, so that whole cache lines are written */
    for (size_t first = 0; first < rows; first += BAND) {
        size_t end = first + BAND < rows ? first + BAND : rows;
        if (rows < EM_WIDTH || cols < EM_WIDTH) {
            for (size_t j = 0; j < cols; j++)
#pragma GCC unroll 8
                for (size_t i = first; i < end; i++)
                    to[j * rows + i] = from[i * cols + j];
            continue;
        }
        for (size_t j = 0; j < cols; j += EM_WIDTH) {
            size_t left = j + EM_WIDTH <= cols ? j : cols - EM_WIDTH;
            for (size_t i = first; i < end; i += EM_WIDTH) {
                size_t top = i + EM_WIDTH <= rows ? i : rows - EM_WIDTH;
                transpose_square(from + top * cols + left, cols, to + left * rows + top, rows);
            }
        }
    }
}

static void any_shape(size_t rows, size_t cols, const double *from, double *to)
{
    transpose(rows, cols, from, to);
}

static void from_rows(size_t d, const double *rows, double *bundle)
{
    transpose(EM_LANES, d, rows, bundle);
}

static void to_rows(size_t d, const double *bundle, double *rows)
{
    transpose(d, EM_LANES, bundle, rows);
}

const em_bundle_table EM_KERNELS(em_bundle_kernels) = {from_rows, to_rows, any_shape};
