/* LAPACK reads a row-major matrix as its transpose, so each call poses the transposed problem. */
#include "base/linalg.h"

#include "base/vector.h"

#include <cblas.h>
#include <float.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

static CBLAS_TRANSPOSE blas_op(em_orientation op)
{
    return op == EM_TRANSPOSED ? CblasTrans : CblasNoTrans;
}

/* BLAS refuses a leading dimension of 0 even for an empty matrix. */
static int leading(size_t cols)
{
    return cols ? (int)cols : 1;
}

void em_matvec(em_orientation op, size_t rows, size_t cols, double alpha, const double *A,
               const double *x, double beta, double *y)
{
    size_t size = op == EM_TRANSPOSED ? cols : rows;
    if (beta == 0)
        em_fill(size, 0, y);
    else if (beta != 1)
        em_scale(size, beta, y, y);
    cblas_dgemv(CblasRowMajor, blas_op(op), (int)rows, (int)cols, alpha, A, leading(cols), x, 1, 1,
                y, 1);
}

void em_matmul(em_orientation op_a, em_orientation op_b, size_t m, size_t n, size_t k, double alpha,
               const double *A, const double *B, double beta, double *C)
{
    cblas_dgemm(CblasRowMajor, blas_op(op_a), blas_op(op_b), (int)m, (int)n, (int)k, alpha, A,
                leading(op_a == EM_TRANSPOSED ? m : k), B, leading(op_b == EM_TRANSPOSED ? k : n),
                beta, C, leading(n));
}

static void mirror_lower_triangle(size_t n, double *A)
{
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++)
            A[j * n + i] = A[i * n + j];
}

void em_gram(em_orientation op, size_t rows, size_t cols, double alpha, const double *A,
             double beta, double *G)
{
    size_t n = op == EM_TRANSPOSED ? cols : rows, k = op == EM_TRANSPOSED ? rows : cols;
    cblas_dsyrk(CblasRowMajor, CblasLower, blas_op(op), (int)n, (int)k, alpha, A, leading(cols),
                beta, G, leading(n));
    mirror_lower_triangle(n, G);
}

void em_transpose(size_t rows, size_t cols, const double *A, double *out)
{
    enum { BAND = 32 }; /* rows read together, so that whole cache lines are written */
    for (size_t top = 0; top < rows; top += BAND) {
        size_t bottom = top + BAND < rows ? top + BAND : rows;
        for (size_t j = 0; j < cols; j++)
            for (size_t i = top; i < bottom; i++)
                out[j * rows + i] = A[i * cols + j];
    }
}

bool em_cholesky(size_t n, double *A)
{
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', (int)n, A, leading(n)) != 0)
        return false;
    for (size_t i = 0; i < n; i++)
        if (!isfinite(A[i * n + i]))
            return false;
    return true;
}

void em_cholesky_solve(size_t n, const double *L, size_t count, double *B)
{
    int ld = leading(n);
    if (count == 1) { /* dpotrs would pack the whole factor for one vector */
        cblas_dtrsv(CblasRowMajor, CblasLower, CblasNoTrans, CblasNonUnit, (int)n, L, ld, B, 1);
        cblas_dtrsv(CblasRowMajor, CblasLower, CblasTrans, CblasNonUnit, (int)n, L, ld, B, 1);
    } else {
        LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, 'U', (int)n, (int)count, L, ld, B, ld);
    }
}

void em_cholesky_invert(size_t n, double *L)
{
    LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'U', (int)n, L, leading(n));
    mirror_lower_triangle(n, L);
}

/* Ends a LAPACK call: frees the scratch taken since `mark` and turns `info` into a status. */
static em_status finish(em_context *ctx, const em_scratch *mark, int info, const char *what)
{
    em_release(ctx, mark);
    if (info == LAPACK_WORK_MEMORY_ERROR)
        return em_fail(ctx, EM_NO_MEMORY, "not enough memory for the %s", what);
    return info ? em_fail(ctx, EM_FAILED, "the %s failed (LAPACK code %d)", what, info) : EM_OK;
}

/* The power of two that brings `size` near 1; scaling by it rounds nothing. */
static double unit_factor(double size)
{
    return size >= DBL_MIN ? ldexp(1, -ilogb(size)) : 1 / DBL_MIN;
}

/* Scales the rows of A, then its columns, to largest entries near 1. Returns its max-row-sum norm.
 */
static double equilibrate(size_t n, double *A, double *row_factor, double *col_factor)
{
    double norm = 0;
    for (size_t i = 0; i < n; i++) {
        double *row = A + i * n;
        row_factor[i] = unit_factor(em_max_abs(n, row));
        em_scale(n, row_factor[i], row, row);
        for (size_t j = 0; j < n; j++)
            col_factor[j] = fabs(row[j]) > col_factor[j] ? fabs(row[j]) : col_factor[j];
    }
    for (size_t j = 0; j < n; j++)
        col_factor[j] = unit_factor(col_factor[j]);
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < n; j++)
            A[i * n + j] *= col_factor[j];
        norm = fmax(norm, em_sum_abs(n, A + i * n));
    }
    return norm;
}

static void scale_columns(size_t rows, size_t cols, const double *factor, double *A)
{
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < cols; j++)
            A[i * cols + j] *= factor[j];
}

em_status em_lu_solve(em_context *ctx, size_t n, double *A, size_t count, double *B)
{
    const em_scratch *mark = ctx->scratch;
    int size = (int)n, *pivots = EM_NEW(ctx, int, 2 * n);
    double *row_factor = EM_NEW(ctx, double, 6 * n);
    EM_TRY(ctx->status);
    double *col_factor = row_factor + n, *work = col_factor + n;
    double norm = equilibrate(n, A, row_factor, col_factor), inverse_condition = 0;
    if (LAPACKE_dgetrf_work(LAPACK_COL_MAJOR, size, size, A, size, pivots) == 0)
        LAPACKE_dgecon_work(LAPACK_COL_MAJOR, '1', size, A, size, norm, &inverse_condition, work,
                            pivots + n);
    if (!(inverse_condition >= DBL_EPSILON)) {
        em_release(ctx, mark);
        return em_fail(ctx, EM_INVALID, "the matrix is singular to working precision");
    }
    scale_columns(count, n, row_factor, B);
    int info =
        LAPACKE_dgetrs_work(LAPACK_COL_MAJOR, 'T', size, (int)count, A, size, pivots, B, size);
    scale_columns(count, n, col_factor, B);
    return finish(ctx, mark, info, "linear solve");
}

em_status em_least_squares(em_context *ctx, size_t rows, size_t cols, const double *A, size_t count,
                           const double *B, double *X, size_t *rank)
{
    const em_scratch *mark = ctx->scratch;
    size_t longer = rows > cols ? rows : cols;
    double *columns = EM_NEW(ctx, double, (rows * cols));
    double *sides = EM_NEW(ctx, double, (count * longer));
    int found = 0, *pivots = EM_NEW(ctx, int, cols);
    EM_TRY(ctx->status);
    em_transpose(rows, cols, A, columns);
    for (size_t i = 0; i < count; i++)
        memcpy(sides + i * longer, B + i * rows, rows * sizeof *B);
    int info =
        LAPACKE_dgelsy(LAPACK_COL_MAJOR, (int)rows, (int)cols, (int)count, columns, (int)rows,
                       sides, (int)longer, pivots, DBL_EPSILON * (double)longer, &found);
    for (size_t i = 0; i < count; i++)
        memcpy(X + i * cols, sides + i * longer, cols * sizeof *X);
    if (rank)
        *rank = (size_t)found;
    return finish(ctx, mark, info, "least-squares solve");
}

em_status em_eigh(em_context *ctx, size_t n, double *A, double *values, bool want_vectors)
{
    mirror_lower_triangle(n, A); /* LAPACK reduces its own lower triangle the faster */
    int info =
        LAPACKE_dsyevd(LAPACK_COL_MAJOR, want_vectors ? 'V' : 'N', 'L', (int)n, A, (int)n, values);
    return finish(ctx, ctx->scratch, info, "eigendecomposition");
}

em_status em_svd(em_context *ctx, size_t rows, size_t cols, double *A, double *U, double *s,
                 double *Vt)
{
    int info = LAPACKE_dgesdd(LAPACK_COL_MAJOR, U ? 'S' : 'N', (int)cols, (int)rows, A, (int)cols,
                              s, Vt, (int)cols, U, (int)(rows < cols ? rows : cols));
    return finish(ctx, ctx->scratch, info, "singular value decomposition");
}

em_status em_gram_factor(em_context *ctx, size_t n, double *A, double *F, size_t *rank)
{
    lapack_int *pivots = EM_NEW(ctx, lapack_int, n), found = 0;
    double *work = EM_NEW(ctx, double, 2 * n);
    EM_TRY(ctx->status);
    LAPACKE_dpstrf_work(LAPACK_COL_MAJOR, 'U', (lapack_int)n, A, (lapack_int)n, pivots, &found, -1,
                        work);
    *rank = (size_t)found;
    for (size_t i = 0; i < *rank; i++)
        for (size_t j = 0; j < n; j++)
            F[i * n + (size_t)pivots[j] - 1] = j < i ? 0 : A[j * n + i];
    return EM_OK;
}
