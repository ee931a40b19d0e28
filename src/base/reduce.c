#include "base/reduce.h"

#include "base/elementwise.h"
#include "base/select.h"
#include "base/vector.h"

#include <math.h>
#include <string.h>

size_t em_reduction_needs(em_reduction kind)
{
    return kind == EM_REDUCE_SUM ? 0 : kind == EM_REDUCE_VAR || kind == EM_REDUCE_STD ? 2 : 1;
}

double em_reduce(em_reduction kind, size_t n, const double *x)
{
    switch (kind) {
    case EM_REDUCE_SUM:
        return em_sum(n, x);
    case EM_REDUCE_MEAN:
        return em_sum(n, x) / (double)n;
    case EM_REDUCE_MIN:
        return em_min_entry(n, x);
    case EM_REDUCE_MAX:
        return em_max_entry(n, x);
    case EM_REDUCE_VAR:
        return em_squared_deviation(n, x, em_reduce(EM_REDUCE_MEAN, n, x)) / (double)(n - 1);
    case EM_REDUCE_STD:
        return sqrt(em_reduce(EM_REDUCE_VAR, n, x));
    default:
        return em_select_kernels()->largest_position(n, x, kind == EM_REDUCE_ARGMAX ? 1 : -1);
    }
}

static void apply(em_op op, size_t n, const double *x, const double *y, double *out)
{
    em_elementwise(op, n, (em_operand[]){{x, EM_PER_ENTRY}, {y, EM_PER_ENTRY}}, out);
}

static void divide(size_t n, double *x, double by)
{
    em_elementwise(EM_OP_DIV, n, (em_operand[]){{x, EM_PER_ENTRY}, {&by, EM_CONSTANT}}, x);
}

static void fold_rows(em_op op, double start, size_t rows, size_t cols, const double *A,
                      double *out)
{
    em_fill(cols, start, out);
    for (size_t i = 0; i < rows; i++)
        apply(op, cols, out, A + i * cols, out);
}

static void column_positions(double sign, size_t rows, size_t cols, const double *A, double *best,
                             double *out)
{
    em_fill(cols, 1, out);
    em_fill(cols, -INFINITY, best);
    for (size_t i = 0; i < rows; i++) {
        for (size_t j = 0; j < cols; j++) {
            double entry = sign * A[i * cols + j];
            if (!(entry <= best[j]) && !isnan(best[j])) {
                best[j] = entry;
                out[j] = (double)(i + 1);
            }
        }
    }
}

static void column_means(size_t rows, size_t cols, const double *A, double *out)
{
    fold_rows(EM_OP_ADD, 0, rows, cols, A, out);
    divide(cols, out, (double)rows);
}

static void column_variances(size_t rows, size_t cols, const double *A, double *work, double *out)
{
    double *means = work, *deviation = work + cols;
    column_means(rows, cols, A, means);
    em_fill(cols, 0, out);
    for (size_t i = 0; i < rows; i++) {
        apply(EM_OP_SUB, cols, A + i * cols, means, deviation);
        apply(EM_OP_MUL, cols, deviation, deviation, deviation);
        apply(EM_OP_ADD, cols, out, deviation, out);
    }
    divide(cols, out, (double)(rows - 1));
}

em_status em_reduce_columns(em_context *ctx, em_reduction kind, size_t rows, size_t cols,
                            const double *A, double *out)
{
    const em_scratch *mark = ctx->scratch;
    double *work = EM_NEW(ctx, double, 2 * cols);
    EM_TRY(ctx->status);
    if (kind == EM_REDUCE_SUM)
        fold_rows(EM_OP_ADD, 0, rows, cols, A, out);
    else if (kind == EM_REDUCE_MEAN)
        column_means(rows, cols, A, out);
    else if (kind == EM_REDUCE_MIN)
        fold_rows(EM_OP_MIN, INFINITY, rows, cols, A, out);
    else if (kind == EM_REDUCE_MAX)
        fold_rows(EM_OP_MAX, -INFINITY, rows, cols, A, out);
    else if (kind == EM_REDUCE_ARGMIN || kind == EM_REDUCE_ARGMAX)
        column_positions(kind == EM_REDUCE_ARGMAX ? 1 : -1, rows, cols, A, work, out);
    else
        column_variances(rows, cols, A, work, out);
    if (kind == EM_REDUCE_STD)
        apply(EM_OP_SQRT, cols, out, NULL, out);
    em_release(ctx, mark);
    return EM_OK;
}

void em_cumulative_sum(size_t rows, size_t cols, const double *A, double *out)
{
    if (cols == 1) {
        double total = 0;
        for (size_t i = 0; i < rows; i++)
            out[i] = total += A[i];
    } else if (rows > 0) {
        memcpy(out, A, cols * sizeof *A);
        for (size_t i = 1; i < rows; i++)
            apply(EM_OP_ADD, cols, out + (i - 1) * cols, A + i * cols, out + i * cols);
    }
}
