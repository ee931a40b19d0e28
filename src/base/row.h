/* Inline kernels on one row of a dense or sparse matrix, for *.simd.c files. */
#ifndef EM_ROW_H
#define EM_ROW_H

#include "base/simd.h"
#include "base/sparse.h"

EM_INLINE double em_dense_row_dot(size_t count, const double *a, const double *x)
{
    const size_t width = EM_WIDTH;
    em_vec sums[4] = {{0}};
    size_t k = 0;
    for (; k + 4 * width <= count; k += 4 * width)
#pragma GCC unroll 4
        for (size_t s = 0; s < 4; s++)
            sums[s] = em_fma(em_load(a + k + s * width), em_load(x + k + s * width), sums[s]);
    for (; k + width <= count; k += width)
        sums[0] = em_fma(em_load(a + k), em_load(x + k), sums[0]);
    double rest = 0;
    for (; k < count; k++)
        rest += a[k] * x[k];
    return em_total((sums[0] + sums[1]) + (sums[2] + sums[3])) + rest;
}

EM_INLINE double em_row_dot(em_row row, const double *x)
{
    if (!row.index)
        return em_dense_row_dot(row.count, row.value, x);
    double sums[4] = {0};
    size_t k = 0;
    for (; k + 4 <= row.count; k += 4)
#pragma GCC unroll 4
        for (size_t s = 0; s < 4; s++)
            sums[s] += row.value[k + s] * x[row.index[k + s]];
    for (; k < row.count; k++)
        sums[0] += row.value[k] * x[row.index[k]];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* x += factor * row */
EM_INLINE void em_row_add(em_row row, double factor, double *x)
{
    if (row.index) {
#pragma GCC unroll 4
        for (size_t k = 0; k < row.count; k++)
            x[row.index[k]] += factor * row.value[k];
        return;
    }
    size_t k = 0;
#pragma GCC unroll 2
    for (; k + EM_WIDTH <= row.count; k += EM_WIDTH)
        em_store(x + k, em_fma(em_splat(factor), em_load(row.value + k), em_load(x + k)));
    for (; k < row.count; k++)
        x[k] += factor * row.value[k];
}

/* out[r] = row r . x for four consecutive dense rows, which share each load of x. */
EM_INLINE void em_four_rows_dot(const double *rows, size_t cols, const double *x, double *out)
{
    em_vec sums[4] = {{0}};
    size_t k = 0;
    for (; k + EM_WIDTH <= cols; k += EM_WIDTH) {
        em_vec part = em_load(x + k);
#pragma GCC unroll 4
        for (size_t r = 0; r < 4; r++)
            sums[r] = em_fma(em_load(rows + r * cols + k), part, sums[r]);
    }
#pragma GCC unroll 4
    for (size_t r = 0; r < 4; r++) {
        double total = em_total(sums[r]);
        for (size_t j = k; j < cols; j++)
            total += rows[r * cols + j] * x[j];
        out[r] = total;
    }
}

/* x += the sum of factors[r] * rows[r] over four dense rows */
EM_INLINE void em_four_rows_add(const double *const rows[4], const double factors[4], size_t cols,
                                size_t ahead, double *x)
{
    const double *a = rows[0], *b = rows[1], *c = rows[2], *d = rows[3];
    double fa = factors[0], fb = factors[1], fc = factors[2], fd = factors[3];
    size_t k = 0;
    for (; k + EM_WIDTH <= cols; k += EM_WIDTH) {
#pragma GCC unroll 4
        for (size_t r = 0; r < 4; r++)
            if (ahead > 0)
                __builtin_prefetch(rows[r] + ahead + k, 0, 2);
        em_vec first = em_fma(em_splat(fa), em_load(a + k), em_splat(fb) * em_load(b + k));
        em_vec second = em_fma(em_splat(fc), em_load(c + k), em_load(x + k));
        em_store(x + k, first + em_fma(em_splat(fd), em_load(d + k), second));
    }
    for (; k < cols; k++)
        x[k] += (fa * a[k] + fb * b[k]) + (fc * c[k] + fd * d[k]);
}

/* out[i] = row (first + i) . x */
EM_INLINE void em_rows_dot(const em_matrix *a, size_t first, size_t count, const double *x,
                           double *out)
{
    size_t i = 0;
    for (; !a->start && i + 4 <= count; i += 4)
        em_four_rows_dot(a->value + (first + i) * a->cols, a->cols, x, out + i);
    for (; i < count; i++)
        out[i] = em_row_dot(em_matrix_row(a, first + i), x);
}

/* x += the sum of factors[i] * row (first + i), skipping zero factors. If dense rows are already
 * in the cache, memory is idle; a positive `ahead` then asks it for the rows that much later. */
EM_INLINE void em_rows_add(const em_matrix *a, size_t first, size_t count, const double *factors,
                           size_t ahead, double *x)
{
    const double *rows[4];
    double held[4];
    size_t waiting = 0;
    for (size_t i = 0; i < count; i++) {
        if (factors[i] == 0)
            continue;
        em_row row = em_matrix_row(a, first + i);
        if (a->start) {
            em_row_add(row, factors[i], x);
            continue;
        }
        rows[waiting] = row.value;
        held[waiting++] = factors[i];
        if (waiting == 4) {
            em_four_rows_add(rows, held, a->cols, ahead * a->cols, x);
            waiting = 0;
        }
    }
    for (size_t r = 0; r < waiting; r++)
        em_row_add((em_row){a->cols, NULL, rows[r]}, held[r], x);
}

/* Asks for the start of a row that will be read soon. */
EM_INLINE void em_row_prefetch(em_row row)
{
    enum { LINE = 8, MOST = 512 };
    size_t count = row.count < MOST ? row.count : MOST;
    for (size_t k = 0; k < count + LINE; k += 2 * (size_t)LINE) {
        __builtin_prefetch(row.value + k, 0, 0);
        __builtin_prefetch(row.value + k + LINE, 0, 0);
        if (row.index)
            __builtin_prefetch(row.index + k, 0, 0);
    }
}

#endif
