/* LAPACK reads a row-major matrix as its transpose, so each call poses the transposed problem. */
#include "base/linalg.h"

#include "base/bundle.h"
#include "base/elementwise.h"
#include "base/qr.h"
#include "base/random.h"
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
    em_bundle_kernels()->transpose(rows, cols, A, out);
}

double em_asymmetry(size_t n, const double *A)
{
    enum { BAND = 8 }; /* columns read together, so that whole cache lines are used */
    double largest[BAND] = {0};
    for (size_t first = 0; first < n; first += BAND) {
        for (size_t i = first; i < n; i++) {
#pragma GCC unroll 8
            for (size_t k = 0; k < BAND; k++) {
                size_t j = first + k < n ? first + k : first;
                double gap = fabs(A[i * n + j] - A[j * n + i]);
                largest[k] = largest[k] > gap ? largest[k] : gap;
            }
        }
    }
    return em_max_entry(BAND, largest);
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

static void scale_columns(size_t rows, size_t cols, const double *factor, double *A)
{
    for (double *row = A; row < A + rows * cols; row += cols)
        em_elementwise(EM_OP_MUL, cols, (em_operand[]){{row, EM_PER_ENTRY}, {factor, EM_PER_ENTRY}},
                       row);
}

/* The LU factors of a matrix whose rows, and then columns, were scaled to largest entries near 1.
 */
typedef struct {
    int n, *pivots;
    double *A, *row_factor, *col_factor, *work;
} lu_factors;

/* Returns the max-row-sum norm of the scaled matrix. */
static double equilibrate(const lu_factors *lu)
{
    size_t n = (size_t)lu->n;
    double norm = 0;
    for (size_t i = 0; i < n; i++) {
        double *row = lu->A + i * n;
        lu->row_factor[i] = unit_factor(em_max_abs(n, row));
        em_scale(n, lu->row_factor[i], row, row);
        em_operand sizes[] = {{lu->work, EM_PER_ENTRY}, {lu->col_factor, EM_PER_ENTRY}};
        em_elementwise(EM_OP_ABS, n, &(em_operand){row, EM_PER_ENTRY}, lu->work);
        em_elementwise(EM_OP_MAX, n, sizes, lu->col_factor);
    }
    for (size_t j = 0; j < n; j++)
        lu->col_factor[j] = unit_factor(lu->col_factor[j]);
    for (size_t i = 0; i < n; i++) {
        scale_columns(1, n, lu->col_factor, lu->A + i * n);
        norm = fmax(norm, em_sum_abs(n, lu->A + i * n));
    }
    return norm;
}

/* LAPACK's estimate of the condition takes many solves. It is needed only if one solve, with an
 * arbitrary right-hand side, comes within a factor of 1e8 or so of showing singularity. */
static bool is_regular(const lu_factors *lu, double norm)
{
    int n = lu->n;
    for (int i = 0; i < n; i++)
        lu->work[i] = em_word_to_uniform(em_hash(0, (uint64_t)i)) - 0.5;
    LAPACKE_dgetrs_work(LAPACK_COL_MAJOR, 'T', n, 1, lu->A, n, lu->pivots, lu->work, n);
    double inverse_condition = 1;
    if (!(norm * em_max_abs((size_t)n, lu->work) < 1e7))
        LAPACKE_dgecon_work(LAPACK_COL_MAJOR, '1', n, lu->A, n, norm, &inverse_condition, lu->work,
                            lu->pivots + n);
    return inverse_condition >= DBL_EPSILON;
}

static em_status factor_lu(em_context *ctx, size_t n, double *A, lu_factors *lu)
{
    const em_scratch *mark = ctx->scratch;
    int size = (int)n, *pivots = EM_NEW(ctx, int, 2 * n);
    double *space = EM_NEW(ctx, double, 6 * n);
    EM_TRY(ctx->status);
    *lu = (lu_factors){size, pivots, A, space, space + n, space + 2 * n};
    double norm = equilibrate(lu);
    if (LAPACKE_dgetrf_work(LAPACK_COL_MAJOR, size, size, A, size, pivots) == 0 &&
        is_regular(lu, norm))
        return EM_OK;
    em_release(ctx, mark);
    return em_fail(ctx, EM_INVALID, "the matrix is singular to working precision");
}

em_status em_lu_solve(em_context *ctx, size_t n, double *A, size_t count, double *B)
{
    const em_scratch *mark = ctx->scratch;
    lu_factors lu = {0};
    EM_TRY(factor_lu(ctx, n, A, &lu));
    scale_columns(count, n, lu.row_factor, B);
    int info =
        LAPACKE_dgetrs_work(LAPACK_COL_MAJOR, 'T', lu.n, (int)count, A, lu.n, lu.pivots, B, lu.n);
    scale_columns(count, n, lu.col_factor, B);
    return finish(ctx, mark, info, "linear solve");
}

em_status em_invert(em_context *ctx, size_t n, double *A)
{
    enum { PANEL = 64 }; /* columns that LAPACK works on together */
    const em_scratch *mark = ctx->scratch;
    lu_factors lu = {0};
    EM_TRY(factor_lu(ctx, n, A, &lu));
    double *work = em_alloc_unset(ctx, PANEL * n, sizeof *work);
    EM_TRY(ctx->status);
    int info = LAPACKE_dgetri_work(LAPACK_COL_MAJOR, lu.n, A, lu.n, lu.pivots, work, PANEL * lu.n);
    scale_columns(n, n, lu.row_factor, A);
    for (size_t i = 0; i < n; i++)
        em_scale(n, lu.col_factor[i], A + i * n, A + i * n);
    return finish(ctx, mark, info, "inversion");
}

typedef struct {
    size_t rows, cols, count;
    const double *A, *B;
} system_rows;

static void row_and_sides(const void *data, size_t i, size_t stride, double *out)
{
    const system_rows *system = data;
    for (size_t j = 0; j < system->cols; j++)
        out[j * stride] = system->A[i * system->cols + j];
    for (size_t k = 0; k < system->count; k++)
        out[(system->cols + k) * stride] = system->B[k * system->rows + i];
}

em_status em_least_squares(em_context *ctx, size_t rows, size_t cols, const double *A, size_t count,
                           const double *B, double *X, size_t *rank)
{
    const em_scratch *mark = ctx->scratch;
    /* Pivoting is slow, so a tall system is first replaced by the triangle of [A B]. */
    bool tall = rows > 2 * (cols + count);
    size_t kept = tall ? cols + count : rows, longer = kept > cols ? kept : cols;
    double *columns = EM_NEW(ctx, double, (kept * cols + count * longer));
    double *values = EM_NEW(ctx, double, kept);
    int found = 0, *pivots = EM_NEW(ctx, int, cols);
    EM_TRY(ctx->status);
    double *sides = columns + kept * cols;
    if (tall) {
        system_rows system = {rows, cols, count, A, B};
        EM_TRY(em_qr_add_rows(ctx, rows, row_and_sides, &system, kept, columns));
    } else {
        em_transpose(rows, cols, A, columns);
        for (size_t i = 0; i < count; i++)
            memcpy(sides + i * longer, B + i * rows, rows * sizeof *B);
    }
    int m = (int)kept, n = (int)cols, ld = (int)longer;
    double cutoff = DBL_EPSILON * (double)(rows > cols ? rows : cols);
    /* Pivoted QR is the faster, except on a wide matrix. */
    int info = cols < 4 * rows ? LAPACKE_dgelsy(LAPACK_COL_MAJOR, m, n, (int)count, columns, m,
                                                sides, ld, pivots, cutoff, &found)
                               : LAPACKE_dgelsd(LAPACK_COL_MAJOR, m, n, (int)count, columns, m,
                                                sides, ld, values, cutoff, &found);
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
