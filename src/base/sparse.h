/* Sparse matrices, and a view that reads dense and sparse matrices alike. */
#ifndef EM_SPARSE_H
#define EM_SPARSE_H

#include "base/array.h"
#include "base/context.h"

/* Compressed rows: row i is entries start[i] .. start[i + 1] - 1, with `index` (the column, from
 * 0) strictly rising. Both dimensions are below 2^31. */
typedef struct {
    size_t rows, cols;
    size_t *start;
    uint32_t *index;
    double *value;
} em_sparse;

/* Owns nothing. Dense, row after row, when `start` is NULL. */
typedef struct {
    size_t rows, cols;
    const size_t *start;
    const uint32_t *index;
    const double *value;
} em_matrix;

/* One row of a view; `index` is NULL when it is dense. base/row.h has the kernels. */
typedef struct {
    size_t count;
    const uint32_t *index;
    const double *value;
} em_row;

static inline em_matrix em_dense_view(size_t rows, size_t cols, const double *value)
{
    return (em_matrix){rows, cols, NULL, NULL, value};
}

static inline em_matrix em_sparse_view(const em_sparse *a)
{
    return (em_matrix){a->rows, a->cols, a->start, a->index, a->value};
}

/* The length of a->value. */
static inline size_t em_matrix_entries(const em_matrix *a)
{
    return a->start ? a->start[a->rows] : a->rows * a->cols;
}

static inline em_row em_matrix_row(const em_matrix *a, size_t i)
{
    if (!a->start)
        return (em_row){a->cols, NULL, a->value + i * a->cols};
    size_t first = a->start[i];
    return (em_row){a->start[i + 1] - first, a->index + first, a->value + first};
}

/* The column of the row's k-th stored entry. */
static inline size_t em_row_column(em_row row, size_t k)
{
    return row.index ? row.index[k] : k;
}

double em_matrix_entry(const em_matrix *a, size_t i, size_t j);

/* out = A x */
void em_matrix_apply(const em_matrix *a, const double *x, double *out);

/* out = A' u. Rows where u is zero cost nothing. */
void em_matrix_apply_transposed(const em_matrix *a, const double *u, double *out);

/* Writes all rows * cols entries. */
void em_matrix_to_dense(const em_matrix *a, double *out);

/* Scratch for a sparse matrix, all zero. Check ctx->status. */
em_sparse em_sparse_new(em_context *ctx, size_t rows, size_t cols, size_t entries);

/* `a` is sparse; `out` has the transposed shape and room for the entries. */
void em_sparse_transpose(const em_matrix *a, em_sparse *out);

/* Fills `out` from `count` entries in any order, with rows and columns from 1, and adds up those
 * in one place. `out` has its shape and room for `count` entries. */
em_status em_sparse_assemble(em_context *ctx, size_t count, const double *row, const double *column,
                             const double *value, em_sparse *out);

/* Copies in scratch, stored as `a` is. `columns` rise strictly; `rows` are any. */
em_status em_matrix_transposed(em_context *ctx, const em_matrix *a, em_matrix *out);
em_status em_matrix_columns(em_context *ctx, const em_matrix *a, size_t count,
                            const uint32_t *columns, em_matrix *out);
em_status em_matrix_rows(em_context *ctx, const em_matrix *a, size_t count, const uint32_t *rows,
                         em_matrix *out);

#endif
