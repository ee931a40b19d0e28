#include "erm/kernels.h"

#include "base/row.h"
#include "base/vector.h"
#include "erm/loss_vector.h"

#include <string.h>

enum { MAX_BLOCK = 128 };

/* Rows that stay in the first cache between their two uses. */
static size_t block_rows(const em_model *model)
{
    enum { CACHED_ENTRIES = 2048 };
    size_t rows = CACHED_ENTRIES / (em_matrix_entries(&model->X) / model->n + 1);
    rows -= rows % EM_LANES;
    return rows < EM_LANES ? EM_LANES : rows > MAX_BLOCK ? MAX_BLOCK : rows;
}

/* Asking early pays if the data overflow the second cache, and a block does not. */
static size_t rows_ahead(const em_model *model)
{
    enum { NEAR_ENTRIES = 1 << 17, LONGEST_ROW = 2048 };
    return model->n * model->d > NEAR_ENTRIES && model->d <= LONGEST_ROW ? block_rows(model) : 0;
}

static double evaluate(const em_model *model, const double *x, const em_evaluation *out)
{
    size_t n = model->n, block = block_rows(model), ahead = rows_ahead(model);
    double b = x[model->d], pull[MAX_BLOCK];
    em_vec total = {0}, intercept_pull = {0};
    memset(out->v, 0, model->d * sizeof *out->v);
    bool origin = x[0] == 0 && em_max_abs(model->d, x) == 0;
    size_t known = origin ? 0 : n;
    memset(out->z + known, 0, (n + EM_LANES - known) * sizeof *out->z);
    for (size_t first = 0; first < n; first += block) {
        size_t count = n - first < block ? n - first : block;
        if (!origin)
            em_rows_dot(&model->X, first, count, x, out->z + first);
        em_vec part = {0};
        for (size_t i = first; i < first + count; i += EM_WIDTH) {
            em_vec z = em_load(out->z + i) + b, y = em_load(model->y + i),
                   w = em_load(model->w + i);
            local_loss f = model->logistic ? logistic_loss(z, y)
                                           : piecewise_loss(z - y, model->c, em_load(model->lo + i),
                                                            em_load(model->hi + i));
            em_store(out->z + i, z);
            em_store(out->slope + i, f.slope);
            em_store(out->curvature + i, f.curvature);
            em_store(pull + (i - first), -w * f.slope);
            part = em_fma(w, f.value, part);
            intercept_pull -= w * f.slope;
        }
        total += part;
        em_rows_add(&model->X, first, count, out->pulls ? out->pulls + first : pull, ahead, out->v);
    }
    out->v[model->d] = model->intercept ? em_total(intercept_pull) : 0;
    return em_total(total);
}

static double conjugate(const em_model *model, const double *u, double scale)
{
    em_vec total = {0};
    for (size_t first = 0; first < model->n; first += MAX_BLOCK) {
        em_vec part = {0};
        for (size_t i = first; i < first + MAX_BLOCK && i < model->n; i += EM_WIDTH) {
            em_vec slope = scale * em_load(u + i), s = em_abs(slope);
            em_vec term = model->logistic
                              ? s * em_log(em_max(s, em_splat(1e-300))) + (1 - s) * log_one_plus(-s)
                              : slope * (em_load(model->y + i) + model->c / 2 * slope);
            part = em_fma(em_load(model->w + i), term, part);
        }
        total += part;
    }
    return em_total(total);
}

static void clip(const em_model *model, double *u, double totals[2])
{
    em_vec negative = {0}, positive = {0};
    for (size_t i = 0; i < model->n; i += EM_WIDTH) {
        em_vec slope =
            em_min(em_load(model->hi + i), em_max(em_load(model->lo + i), em_load(u + i)));
        em_vec pull = em_load(model->w + i) * slope;
        em_store(u + i, slope);
        negative -= em_keep(pull < 0, pull);
        positive += em_keep(pull > 0, pull);
    }
    totals[0] = em_total(negative);
    totals[1] = em_total(positive);
}

static void shrink(size_t d, const double *v, double pull, const double *center, double threshold,
                   double factor, double *out)
{
    size_t j = 0;
    for (; j + EM_WIDTH <= d; j += EM_WIDTH) {
        em_vec sum = em_load(v + j) + pull * em_load(center + j);
        em_store(out + j,
                 (sum - em_min(em_max(sum, em_splat(-threshold)), em_splat(threshold))) * factor);
    }
    for (; j < d; j++)
        out[j] = em_soft(v[j] + pull * center[j], threshold) * factor;
}

static void column_squares(const em_matrix *X, const double *weight, double *out)
{
    memset(out, 0, X->cols * sizeof *out);
    for (size_t i = 0; i < X->rows; i++) {
        em_row row = em_matrix_row(X, i);
        size_t k = 0;
        for (; !row.index && k + EM_WIDTH <= row.count; k += EM_WIDTH) {
            em_vec entries = em_load(row.value + k);
            em_store(out + k, em_fma(weight[i] * entries, entries, em_load(out + k)));
        }
        for (; k < row.count; k++)
            out[em_row_column(row, k)] += weight[i] * row.value[k] * row.value[k];
    }
}

static void curve(const em_model *model, const double *weight, const double *x, double *out)
{
    size_t n = model->n, block = block_rows(model), ahead = rows_ahead(model);
    double pull[MAX_BLOCK], total = 0;
    memset(out, 0, model->d * sizeof *out);
    for (size_t first = 0; first < n; first += block) {
        size_t count = n - first < block ? n - first : block;
        em_rows_dot(&model->X, first, count, x, pull);
        for (size_t i = 0; i < count; i++) {
            pull[i] = weight[first + i] * (pull[i] + x[model->d]);
            total += pull[i];
        }
        em_rows_add(&model->X, first, count, pull, ahead, out);
    }
    out[model->d] = model->intercept ? total : 0;
}

const em_erm_kernel_table EM_KERNELS(em_erm_kernels) = {evaluate, conjugate,      clip,
                                                        shrink,   column_squares, curve};
