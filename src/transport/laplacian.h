/* Newton systems of transport. With one side's potentials eliminated, the other side's matrix is
 * the Laplacian of a weighted graph. */
#ifndef EM_TRANSPORT_LAPLACIAN_H
#define EM_TRANSPORT_LAPLACIAN_H

#include "base/linalg.h"

/* Puts in L the Cholesky factor of diag(B 1 + ridge) - B, where B = op(W) op(W)' for W stored as
 * rows by cols. The diagonal is summed from the other entries, since a difference would cancel.
 * False if that fails or is interrupted. */
bool em_factor_laplacian(em_orientation op, size_t rows, size_t cols, const double *W,
                         const double *ridge, double *L);

#endif
