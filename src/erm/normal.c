#include "erm/normal.h"

#include "base/linalg.h"
#include "base/vector.h"
#include "erm/kernels.h"

#include <cblas.h>
#include <string.h>

enum { BLOCK_ROWS = 256 };

em_status em_normal_new(em_context *ctx, const em_matrix *X, bool intercept, em_normal *normal)
{
    size_t size = X->cols + intercept;
    size_t block = X->start || X->rows < 2 ? 2 : X->rows < BLOCK_ROWS ? X->rows : BLOCK_ROWS;
    *normal = (em_normal){.X = X,
                          .size = size,
                          .matrix = EM_NEW(ctx, double, (size * size)),
                          .factor = EM_NEW(ctx, double, (size * size)),
                          .scale = EM_NEW(ctx, double, size),
                          .block = EM_NEW(ctx, double, (block * size))};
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

/* In single precision the block holds floats, and the sum builds up in the factor's memory. */
static void hold_dense_row(em_normal *normal, size_t place, em_row row, double root)
{
    size_t first = place * normal->size;
    bool intercept = normal->size > row.count;
    if (normal->single) {
        float *line = (float *)normal->block + first;
        em_erm_kernels()->narrow(row.count, root, row.value, line);
        if (intercept)
            line[row.count] = (float)root;
    } else {
        em_scale(row.count, root, row.value, normal->block + first);
        if (intercept)
            normal->block[first + row.count] = root;
    }
}

static void add_block(em_normal *normal, size_t rows)
{
    int size = (int)normal->size;
    if (normal->single)
        cblas_ssyrk(CblasRowMajor, CblasLower, CblasTrans, size, (int)rows, 1,
                    (float *)normal->block, size, 1, (float *)normal->factor, size);
    else
        cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, size, (int)rows, 1, normal->block, size,
                    1, normal->matrix, size);
}

em_status em_normal_form(em_context *ctx, em_normal *normal, const double *weight, double ridge)
{
    const em_matrix *X = normal->X;
    size_t size = normal->size, held = 0;
    double *matrix = normal->matrix;
    memset(normal->single ? normal->factor : matrix, 0, size * size * sizeof *matrix);
    for (size_t i = 0; i < X->rows; i++) {
        EM_TRY(em_poll(ctx));
        if (weight[i] > 0 && X->start)
            add_sparse_row(normal, em_matrix_row(X, i), weight[i]);
        else if (weight[i] > 0)
            hold_dense_row(normal, held++, em_matrix_row(X, i), sqrt(weight[i]));
        if (held == BLOCK_ROWS || (held > 0 && i + 1 == X->rows)) {
            add_block(normal, held);
            held = 0;
        }
    }
    for (size_t j = 0; j < size; j++) {
        for (size_t k = 0; k <= j; k++)
            matrix[k * size + j] = matrix[j * size + k] =
                normal->single ? ((float *)normal->factor)[j * size + k] : matrix[j * size + k];
        matrix[j * size + j] += j < X->cols ? ridge : 0;
    }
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

bool em_normal_factor(em_normal *normal, size_t count, const uint32_t *chosen)
{
    normal->count = count;
    for (size_t k = 0; k < count; k++) {
        double diagonal = normal->matrix[(chosen ? chosen[k] : k) * (normal->size + 1)];
        if (!isfinite(diagonal))
            return false;
        normal->scale[k] = diagonal > 0 ? 1 / sqrt(diagonal) : 0;
    }
    for (int digits = normal->single ? 7 : 15; digits > 0; digits--) {
        copy_scaled(normal, chosen, pow(10, -digits));
        if (em_cholesky(count, normal->factor))
            return true;
    }
    return false;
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
