/* BLAS and LAPACK on contiguous row-major data. Each dimension must be below 2^31, and may be 0
 * in a product. Several right-hand sides or vectors are stored one to a row. */
#ifndef EM_LINALG_H
#define EM_LINALG_H

#include "base/context.h"

typedef enum { EM_AS_IS, EM_TRANSPOSED } em_orientation;

/* y = alpha op(A) x + beta y, with A stored as rows by cols. In all three products the output is
 * not read when beta = 0. */
void em_matvec(em_orientation op, size_t rows, size_t cols, double alpha, const double *A,
               const double *x, double beta, double *y);

/* C = alpha op(A) op(B) + beta C, where op(A) is m by k and op(B) is k by n. */
void em_matmul(em_orientation op_a, em_orientation op_b, size_t m, size_t n, size_t k, double alpha,
               const double *A, const double *B, double beta, double *C);

/* G = alpha op(A) op(A)^T + beta G, with A stored as rows by cols: EM_TRANSPOSED gives A^T A.
 * Reads the lower triangle of G and writes both. */
void em_gram(em_orientation op, size_t rows, size_t cols, double alpha, const double *A,
             double beta, double *G);

/* out (cols by rows) = A^T. They must not overlap. */
void em_transpose(size_t rows, size_t cols, const double *A, double *out);
/* The largest entry of A - A^T, for a finite n by n matrix. */
double em_asymmetry(size_t n, const double *A);

/* Replaces the lower triangle of A by L, with L L^T = A, and leaves the rest alone. False if A is
 * not positive definite or not finite; the triangle is then spoilt. */
bool em_cholesky(size_t n, double *A);

/* Replaces each of the `count` rows b of B by (L L^T)^-1 b. */
void em_cholesky_solve(size_t n, const double *L, size_t count, double *B);

/* Replaces the factor L by the whole of (L L^T)^-1. */
void em_cholesky_invert(size_t n, double *L);

/* Fills the first `rank` of the n rows of F so that F^T F is the semidefinite A, to rounding. Reads
 * and spoils the lower triangle of A. */
em_status em_gram_factor(em_context *ctx, size_t n, double *A, double *F, size_t *rank);

/* The rest need finite entries and dimensions of at least 1, and release their scratch. */

/* Replaces each row b of B by A^-1 b, and spoils A. EM_INVALID if A is singular to working
 * precision, whatever the units of its rows and columns. */
em_status em_lu_solve(em_context *ctx, size_t n, double *A, size_t count, double *B);

/* Replaces A by its inverse, and fails as em_lu_solve does. */
em_status em_invert(em_context *ctx, size_t n, double *A);

/* Row i of X (count by cols) is the shortest minimiser of |A x - b| for row i of B (count by
 * rows). `rank` may be NULL. */
em_status em_least_squares(em_context *ctx, size_t rows, size_t cols, const double *A, size_t count,
                           const double *B, double *X, size_t *rank);

/* The eigenvalues, ascending, from the lower triangle of A. A is replaced by the eigenvectors, one
 * to a row, or else spoilt. */
em_status em_eigh(em_context *ctx, size_t n, double *A, double *values, bool want_vectors);

/* A = U diag(s) Vt with k = min(rows, cols) descending values; U is rows by k and Vt is k by cols.
 * Spoils A. Pass NULL for both U and Vt to get the values alone. */
em_status em_svd(em_context *ctx, size_t rows, size_t cols, double *A, double *U, double *s,
                 double *Vt);

#endif
