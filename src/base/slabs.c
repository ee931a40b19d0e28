#include "base/slabs.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>

/* The arithmetic between two looks for Ctrl-C, and the least width at which BLAS is efficient. */
static const size_t SLAB_WORK = 10000000000, LEAST_WIDTH = 48;

static size_t slab_width(size_t n, size_t left)
{
    size_t width = LEAST_WIDTH + SLAB_WORK / (n * n);
    return width < left ? width : left;
}

bool em_gram_in_slabs(em_orientation op, size_t rows, size_t cols, double alpha, const double *A,
                      double *G)
{
    bool flipped = op == EM_TRANSPOSED;
    size_t n = flipped ? cols : rows, inner = flipped ? rows : cols;
    for (size_t at = 0, width = 0; at < inner && !em_stop_signal; at += width) {
        width = slab_width(n, inner - at);
        cblas_dsyrk(CblasRowMajor, CblasLower, flipped ? CblasTrans : CblasNoTrans, (int)n,
                    (int)width, alpha, A + at * (flipped ? cols : 1), (int)cols, at > 0, G, (int)n);
    }
    return !em_stop_signal;
}

bool em_cholesky_in_slabs(size_t n, double *A)
{
    for (size_t left = n, width = 0; left > 0; left -= width, A += width * (n + 1)) {
        width = slab_width(left, left);
        if (em_stop_signal || LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', (int)width, A, (int)n))
            return false;
        if (width == left)
            return isfinite(A[(width - 1) * (n + 1)]); /* a NaN anywhere spreads to this entry */
        double *below = A + width * n;
        cblas_dtrsm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit,
                    (int)(left - width), (int)width, 1, A, (int)n, below, (int)n);
        cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, (int)(left - width), (int)width, -1,
                    below, (int)n, 1, below + width, (int)n);
    }
    return true;
}
