/* Dense linear algebra in slabs, for matrices so large that one BLAS call would delay Ctrl-C. Both
 * work on the lower triangle, and return false if they are interrupted. */
#ifndef EM_SLABS_H
#define EM_SLABS_H

#include "base/linalg.h"

/* G = alpha op(A) op(A)^T, as in em_gram. */
bool em_gram_in_slabs(em_orientation op, size_t rows, size_t cols, double alpha, const double *A,
                      double *G);

/* As em_cholesky. */
bool em_cholesky_in_slabs(size_t n, double *A);

#endif
