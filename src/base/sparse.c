#include "base/sparse.h"

#include "base/linalg.h"
#include "base/quicksort.h"
#include "base/sparse_kernels.h"

#include <string.h>

double em_matrix_entry(const em_matrix *a, size_t i, size_t j)
{
    em_row row = em_matrix_row(a, i);
    if (!a->start)
        return row.value[j];
    size_t low = 0, high = row.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (row.index[middle] < j)
            low = middle + 1;
        else
            high = middle;
    }
    return low < row.count && row.index[low] == j ? row.value[low] : 0;
}

void em_matrix_apply(const em_matrix *a, const double *x, double *out)
{
    em_matrix_kernels()->apply(a, x, out);
}

void em_matrix_apply_transposed(const em_matrix *a, const double *u, double *out)
{
    em_matrix_kernels()->apply_transposed(a, u, out);
}

void em_matrix_to_dense(const em_matrix *a, double *out)
{
    for (size_t i = 0; i < a->rows; i++) {
        em_row row = em_matrix_row(a, i);
        double *to = memset(out + i * a->cols, 0, a->cols * sizeof *out);
        for (size_t k = 0; k < row.count; k++)
            to[em_row_column(row, k)] = row.value[k];
    }
}

em_sparse em_sparse_new(em_context *ctx, size_t rows, size_t cols, size_t entries)
{
    return (em_sparse){rows, cols, EM_NEW(ctx, size_t, rows + 1), EM_NEW(ctx, uint32_t, entries),
                       EM_NEW(ctx, double, entries)};
}

/* A counting sort in three moves: count row r in start[r + 1]; turn that into the row's first free
 * place; then take places with start[r + 1]++, which leaves `start` right. */
static void counts_to_places(em_sparse *a)
{
    size_t total = 0;
    for (size_t r = 1; r <= a->rows; r++) {
        size_t count = a->start[r];
        a->start[r] = total;
        total += count;
    }
}

void em_sparse_transpose(const em_matrix *a, em_sparse *out)
{
    const em_matrix from = *a;
    const em_sparse to = *out;
    memset(to.start, 0, (to.rows + 1) * sizeof *to.start);
    enum { AHEAD = 16 };
    size_t entries = from.start[from.rows];
    for (size_t k = 0; k < entries; k++)
        to.start[from.index[k] + 1]++;
    counts_to_places(out);
    /* Memory reaches the cache far sooner in order than through scattered writes. */
    memset(to.index, 0, from.start[from.rows] * sizeof *to.index);
    memset(to.value, 0, from.start[from.rows] * sizeof *to.value);
    for (size_t i = 0; i < from.rows; i++) {
        for (size_t k = from.start[i], end = from.start[i + 1]; k < end; k++) {
            if (k + 2 * (size_t)AHEAD < entries) {
                size_t soon = to.start[from.index[k + AHEAD] + 1];
                __builtin_prefetch(to.start + from.index[k + 2 * (size_t)AHEAD] + 1, 1);
                __builtin_prefetch(to.index + soon, 1);
                __builtin_prefetch(to.value + soon, 1);
            }
            double value = from.value[k];
            size_t place = to.start[from.index[k] + 1]++;
            to.index[place] = (uint32_t)i;
            to.value[place] = value;
        }
    }
}

static em_status check_positions(em_context *ctx, const char *name, size_t count,
                                 const double *position, size_t limit)
{
    for (size_t k = 0; k < count; k++)
        if (!(position[k] >= 1 && position[k] <= (double)limit) ||
            position[k] != (double)(int64_t)position[k])
            return em_fail(ctx, EM_INVALID, "%s[%zu] is %.15g, not a whole number from 1 to %zu",
                           name, k + 1, position[k], limit);
    return EM_OK;
}

/* A column above an entry's number, in 62 bits, which order as a double's do. */
typedef uint64_t entry_key __attribute__((may_alias));
enum { ORDER_BITS = 31 };

em_status em_sparse_assemble(em_context *ctx, size_t count, const double *row, const double *column,
                             const double *value, em_sparse *out)
{
    EM_TRY(check_positions(ctx, "i", count, row, out->rows));
    EM_TRY(check_positions(ctx, "j", count, column, out->cols));
    entry_key *keys = em_alloc_unset(ctx, count, sizeof *keys);
    EM_TRY(ctx->status);
    size_t *start = memset(out->start, 0, (out->rows + 1) * sizeof *start);
    for (size_t k = 0; k < count; k++)
        start[(int64_t)row[k]]++;
    counts_to_places(out);
    for (size_t k = 0; k < count; k++)
        keys[start[(int64_t)row[k]]++] = (entry_key)((int64_t)column[k] - 1) << ORDER_BITS | k;
    em_sorting job = {(double *)keys, out->value, 1, &(em_places){0, count}};
    for (size_t i = 0; i < out->rows; i++)
        em_quicksort_kernels()->sort(&job, start[i], start[i + 1]);
    EM_TRY(em_poll(ctx));
    for (size_t k = 0; k < count; k++)
        out->value[k] = value[keys[k] % (UINT64_C(1) << ORDER_BITS)];

    size_t kept = 0;
    for (size_t i = 0, k = 0; i < out->rows; start[++i] = kept) {
        for (size_t first = k, end = start[i + 1]; k < end; k++) {
            uint32_t j = (uint32_t)(keys[k] >> ORDER_BITS);
            if (k > first && j == out->index[kept - 1]) {
                out->value[kept - 1] += out->value[k];
            } else {
                out->index[kept] = j;
                out->value[kept++] = out->value[k];
            }
        }
    }
    return EM_OK;
}

em_status em_matrix_transposed(em_context *ctx, const em_matrix *a, em_matrix *out)
{
    if (a->start) {
        em_sparse copy = em_sparse_new(ctx, a->cols, a->rows, em_matrix_entries(a));
        EM_TRY(ctx->status);
        em_sparse_transpose(a, &copy);
        *out = em_sparse_view(&copy);
        return EM_OK;
    }
    double *value = em_alloc_unset(ctx, em_matrix_entries(a), sizeof *value);
    EM_TRY(ctx->status);
    em_transpose(a->rows, a->cols, a->value, value);
    *out = em_dense_view(a->cols, a->rows, value);
    return EM_OK;
}

static em_status sparse_columns(em_context *ctx, const em_matrix *a, size_t count,
                                const uint32_t *columns, em_matrix *out)
{
    uint32_t *place = EM_NEW(ctx, uint32_t, a->cols); /* from 1; 0 for a column left out */
    EM_TRY(ctx->status);
    for (size_t j = 0; j < count; j++)
        place[columns[j]] = (uint32_t)j + 1;
    size_t most = em_matrix_entries(a) + 1; /* room that stays untouched costs less than counting */
    em_sparse copy = {a->rows, count, EM_NEW(ctx, size_t, a->rows + 1),
                      em_alloc_unset(ctx, most, sizeof *copy.index),
                      em_alloc_unset(ctx, most, sizeof *copy.value)};
    EM_TRY(ctx->status);
    size_t kept = 0;
    for (size_t i = 0; i < a->rows; i++) {
        /* Always writing, and keeping only what is wanted, avoids an unpredictable branch. */
        for (size_t k = a->start[i]; k < a->start[i + 1]; k++) {
            uint32_t to = place[a->index[k]];
            copy.index[kept] = to - 1;
            copy.value[kept] = a->value[k];
            kept += to != 0;
        }
        copy.start[i + 1] = kept;
    }
    *out = em_sparse_view(&copy);
    return EM_OK;
}

em_status em_matrix_columns(em_context *ctx, const em_matrix *a, size_t count,
                            const uint32_t *columns, em_matrix *out)
{
    if (a->start)
        return sparse_columns(ctx, a, count, columns, out);
    double *value = EM_NEW(ctx, double, (a->rows * count));
    EM_TRY(ctx->status);
    for (size_t i = 0; i < a->rows; i++)
        for (size_t j = 0; j < count; j++)
            value[i * count + j] = a->value[i * a->cols + columns[j]];
    *out = em_dense_view(a->rows, count, value);
    return EM_OK;
}

em_status em_matrix_rows(em_context *ctx, const em_matrix *a, size_t count, const uint32_t *rows,
                         em_matrix *out)
{
    size_t entries = 0;
    for (size_t i = 0; i < count; i++)
        entries += em_matrix_row(a, rows[i]).count;
    em_sparse copy = {.rows = count, .cols = a->cols};
    if (a->start)
        copy = em_sparse_new(ctx, count, a->cols, entries);
    else
        copy.value = em_alloc_unset(ctx, entries, sizeof *copy.value);
    EM_TRY(ctx->status);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        em_row row = em_matrix_row(a, rows[i]);
        memcpy(copy.value + kept, row.value, row.count * sizeof *row.value);
        if (copy.start) {
            memcpy(copy.index + kept, row.index, row.count * sizeof *row.index);
            copy.start[i + 1] = kept + row.count;
        }
        kept += row.count;
    }
    *out = em_sparse_view(&copy);
    return EM_OK;
}
