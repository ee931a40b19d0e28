#include "trace/step.h"

#include "base/simd.h"

#include <string.h>

enum { ROWS = 4 };

EM_INLINE void dot_rows(size_t count, size_t cols, const double *A, const double *x, double *y)
{
    em_vec sums[ROWS] = {0};
    size_t j = 0;
    for (; j + EM_WIDTH <= cols; j += EM_WIDTH) {
#pragma GCC unroll 8
        for (size_t k = 0; k < count; k++)
            sums[k] = em_fma(em_load(A + k * cols + j), em_load(x + j), sums[k]);
    }
#pragma GCC unroll 8
    for (size_t k = 0; k < count; k++) {
        if (j < cols)
            sums[k] = em_fma(em_load_some(A + k * cols + j, cols - j, 0),
                             em_load_some(x + j, cols - j, 0), sums[k]);
        y[k] = em_total(sums[k]);
    }
}

static void as_is(size_t rows, size_t cols, const double *A, const double *x, double *y)
{
    size_t i = 0;
    for (; i + ROWS <= rows; i += ROWS)
        dot_rows(ROWS, cols, A + i * cols, x, y + i);
    for (; i < rows; i++)
        dot_rows(1, cols, A + i * cols, x, y + i);
}

EM_INLINE void add_rows(size_t count, size_t cols, const double *A, const double *x, double *y)
{
    em_vec weights[ROWS];
#pragma GCC unroll 8
    for (size_t k = 0; k < count; k++)
        weights[k] = em_splat(x[k]);
    size_t j = 0;
    for (; j + EM_WIDTH <= cols; j += EM_WIDTH) {
        em_vec sum = em_load(y + j);
#pragma GCC unroll 8
        for (size_t k = 0; k < count; k++)
            sum = em_fma(weights[k], em_load(A + k * cols + j), sum);
        em_store(y + j, sum);
    }
    if (j < cols) {
        em_vec sum = em_load_some(y + j, cols - j, 0);
#pragma GCC unroll 8
        for (size_t k = 0; k < count; k++)
            sum = em_fma(weights[k], em_load_some(A + k * cols + j, cols - j, 0), sum);
        em_store_some(y + j, cols - j, sum);
    }
}

/* From the last row up: a reverse pass finds the end of the matrix still in the nearest cache. */
static void transposed(size_t rows, size_t cols, const double *A, const double *x, double *y)
{
    memset(y, 0, cols * sizeof *y);
    for (; rows >= ROWS; rows -= ROWS)
        add_rows(ROWS, cols, A + (rows - ROWS) * cols, x + rows - ROWS, y);
    while (rows-- > 0)
        add_rows(1, cols, A + rows * cols, x + rows, y);
}

const em_matvec_table EM_KERNELS(em_matvec_kernels) = {as_is, transposed};
