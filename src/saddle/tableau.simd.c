#include "saddle/tableau.h"

#include "base/simd.h"

#include <string.h>

enum { BAND = 4 }; /* rows that share each load of the pivot row and of the squares */

static void eliminate(size_t rows, size_t cols, double *T, const double *column, const double *row,
                      double *squares)
{
    memset(squares, 0, cols * sizeof *squares);
    for (size_t i = 0; i < rows; i += BAND, T += BAND * cols) {
        em_vec factors[BAND];
#pragma GCC unroll 4
        for (size_t r = 0; r < BAND; r++)
            factors[r] = em_splat(-column[i + r]);
        for (size_t j = 0; j < cols; j += EM_WIDTH) {
            em_vec part = em_load(row + j), sum = em_load(squares + j);
#pragma GCC unroll 4
            for (size_t r = 0; r < BAND; r++) {
                em_vec entry = em_fma(factors[r], part, em_load(T + r * cols + j));
                em_store(T + r * cols + j, entry);
                sum = em_fma(entry, entry, sum);
            }
            em_store(squares + j, sum);
        }
    }
}

const em_tableau_table EM_KERNELS(em_tableau_kernels) = {eliminate};
