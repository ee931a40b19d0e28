#include "erm/normal.h"

#include "base/linalg.h"
#include "base/qr.h"
#include "base/vector.h"
#include "erm/kernels.h"
#include "erm/single.h"

#include <math.h>

/* Single precision is trusted only with a diagonal and pivots above these. */
static const double LEAST_SINGLE_DIAGONAL = 1e-25, LEAST_SINGLE_PIVOT = 5e-3;

bool em_normal_sums_densely(const em_matrix *X)
{
    return (double)em_matrix_entries(X) > 0.15 * (double)X->rows * (double)X->cols;
}

em_status em_normal_new(em_context *ctx, const em_matrix *X, bool intercept, em_normal *normal)
{
    size_t size = X->cols + intercept;
    size_t block = !em_normal_sums_densely(X) ? 0 : X->rows < EM_GRAM_ROWS ? X->rows : EM_GRAM_ROWS;
    *normal =
        (em_normal){.ctx = ctx,
                    .X = X,
                    .size = size,
                    .matrix = em_alloc_unset(ctx, size * size, sizeof(double)),
                    .factor = EM_NEW(ctx, double, (size * size)),
                    .scale = EM_NEW(ctx, double, size),
                    .block = em_alloc_unset(ctx, block * em_single_padded(size), sizeof(double)),
                    .spread = EM_NEW(ctx, double, X->start ? block * X->cols : 0)};
    return ctx->status;
}

static void add_sparse_row(em_normal *normal, em_row row, double weight)
{
    size_t size = normal->size;
    double *last = normal->matrix + (size - 1) * size;
    bool intercept = size > normal->X->cols;
    for (size_t k = 0; k < row.count; k++) {
        double scaled = weight * row.value[k], *line = normal->matrix + row.index[k] * size;
        for (size_t l = 0; l <= k; l++)
            line[row.index[l]] += scaled * row.value[l];
        if (intercept)
            last[row.index[k]] += scaled;
    }
    if (intercept)
        last[size - 1] += weight;
}

static em_matrix dense_rows(const em_normal *normal, size_t top, size_t count)
{
    const em_matrix *X = normal->X;
    if (!X->start)
        return em_dense_view(count, X->cols, X->value + top * X->cols);
    em_matrix rows = *X;
    rows.rows = count;
    rows.start += top;
    em_matrix_to_dense(&rows, normal->spread);
    return em_dense_view(count, X->cols, normal->spread);
}

static em_status sum_rows(em_context *ctx, em_normal *normal, const double *weight)
{
    const em_matrix *X = normal->X;
    bool densely = em_normal_sums_densely(X);
    em_fill(normal->size * normal->size, 0, normal->matrix);
    for (size_t i = 0; !normal->by_qr && i < X->rows; i += densely ? EM_GRAM_ROWS : 1) {
        EM_TRY(em_poll(ctx));
        size_t count = X->rows - i < EM_GRAM_ROWS ? X->rows - i : EM_GRAM_ROWS;
        if (densely)
            em_single_kernels()->add_squares(dense_rows(normal, i, count), weight + i,
                                             normal->single, normal->block, normal->size,
                                             normal->matrix);
        else
            add_sparse_row(normal, em_matrix_row(X, i), weight[i]);
    }
    return EM_OK;
}

static void mirror(size_t size, double *matrix)
{
    enum { BAND = 16 };
    for (size_t top = 0; top < size; top += BAND)
        for (size_t k = 0, bottom = top + BAND < size ? top + BAND : size; k < bottom; k++)
            for (size_t j = top > k ? top : k; j < bottom; j++)
                matrix[k * size + j] = matrix[j * size + k];
}

em_status em_normal_form(em_context *ctx, em_normal *normal, const double *weight, double ridge)
{
    size_t size = normal->size;
    normal->weight = weight;
    for (bool sound = false; !sound; normal->single &= sound) {
        EM_TRY(sum_rows(ctx, normal, weight));
        sound = true;
        for (size_t j = 0; j < size; j++) {
            double diagonal = normal->matrix[j * (size + 1)] += j < normal->X->cols ? ridge : 0;
            sound &= !normal->single || (diagonal > LEAST_SINGLE_DIAGONAL && diagonal < INFINITY);
        }
    }
    mirror(size, normal->matrix);
    return EM_OK;
}

static void copy_scaled(em_normal *normal, const uint32_t *chosen, double jitter)
{
    size_t count = normal->count;
    const double *scale = normal->scale;
    for (size_t k = 0; k < count; k++) {
        const double *from = normal->matrix + (chosen ? chosen[k] : k) * normal->size;
        double *to = normal->factor + k * count, own = scale[k];
        for (size_t l = 0; l < k; l++)
            to[l] = from[chosen ? chosen[l] : l] * own * scale[l];
        to[k] = 1 + jitter;
    }
}

static bool factor_matrix(em_normal *normal, size_t count, const uint32_t *chosen)
{
    normal->count = count;
    for (size_t k = 0; k < count; k++) {
        double diagonal = normal->matrix[(chosen ? chosen[k] : k) * (normal->size + 1)];
        if (!isfinite(diagonal))
            return false;
        normal->scale[k] = diagonal > 0 ? 1 / sqrt(diagonal) : 0;
    }
    if (normal->single) {
        copy_scaled(normal, chosen, 0);
        return em_cholesky(count, normal->factor) &&
               em_normal_least_pivot(normal) > LEAST_SINGLE_PIVOT;
    }
    for (int digits = 15; digits > 0; digits--) {
        copy_scaled(normal, chosen, pow(10, -digits));
        if (em_cholesky(count, normal->factor))
            return true;
    }
    return false;
}

static void weighted_row(const void *data, size_t i, size_t stride, double *out)
{
    const em_normal *normal = data;
    em_row row = em_matrix_row(normal->X, i);
    double root = sqrt(normal->weight[i]);
    for (size_t k = 0; k < row.count; k++)
        out[em_row_column(row, k) * stride] = root * row.value[k];
    if (normal->size > normal->X->cols)
        out[normal->X->cols * stride] = root;
}

static bool factor_by_qr(em_normal *normal)
{
    const double *weight = normal->weight;
    size_t size = normal->size;
    const double jitter = 1e-28; /* just above the square of QR's own rounding */
    normal->scale[size - 1] = em_sum(normal->X->rows, weight);
    em_erm_kernels()->column_squares(normal->X, weight, normal->scale);
    for (size_t j = 0; j < size; j++)
        normal->matrix[j * (size + 1)] += jitter * normal->scale[j];
    if (!factor_matrix(normal, size, NULL))
        return false;
    for (size_t j = 0; j < size; j++) {
        if (normal->scale[j] > 0) {
            em_scale(j + 1, 1 / normal->scale[j], normal->factor + j * size,
                     normal->factor + j * size);
            normal->scale[j] = 1;
        }
    }
    return em_qr_add_rows(normal->ctx, normal->X->rows, weighted_row, normal, size,
                          normal->factor) == EM_OK;
}

bool em_normal_factor(em_normal *normal, size_t count, const uint32_t *chosen)
{
    return normal->by_qr ? factor_by_qr(normal) : factor_matrix(normal, count, chosen);
}

double em_normal_least_pivot(const em_normal *normal)
{
    double least = 1;
    for (size_t k = 0; k < normal->count; k++)
        least = fmin(least, normal->factor[k * (normal->count + 1)]);
    return least;
}

void em_normal_solve(const em_normal *normal, double *side)
{
    for (size_t k = 0; k < normal->count; k++)
        side[k] *= normal->scale[k];
    em_cholesky_solve(normal->count, normal->factor, 1, side);
    for (size_t k = 0; k < normal->count; k++)
        side[k] *= normal->scale[k];
}

/* Rotations fold the dropped column into the later ones. */
void em_normal_drop(em_normal *normal, size_t k)
{
    size_t count = normal->count;
    double *factor = normal->factor;
    for (size_t j = k + 1; j < count; j++) {
        double *pivot = factor + j * count;
        double length = sqrt(pivot[j] * pivot[j] + pivot[k] * pivot[k]);
        double cosine = pivot[j] / length, sine = pivot[k] / length;
        for (double *row = pivot; sine != 0 && row < factor + count * count; row += count) {
            double kept = row[j];
            row[j] = cosine * kept + sine * row[k];
            row[k] = cosine * row[k] - sine * kept;
        }
        pivot[k] = 0;
    }
    em_fill(k, 0, factor + k * count);
    factor[k * count + k] = 1;
}
