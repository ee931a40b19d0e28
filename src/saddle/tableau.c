/* With the payoffs moved into [1, 2] as B, x is the normalised solution of
 *     maximise sum u  subject to  B'u <= 1, u >= 0,
 * and y that of the dual. The pivots follow the steepest edge, with Harris's ratio test. */
#include "saddle/tableau.h"

#include "base/vector.h"
#include "saddle/auto.h"

#include <math.h>
#include <string.h>

static const double TOLERANCE = 1e-13, LEAST_PIVOT = 1e-11;

/* A label is a place in the pair: i for u_i, and n + j for the slack of column j. */
typedef struct {
    size_t rows, cols, padded_rows, stride;
    double *T, *rhs, *cost, *squares, *column, *row;
    size_t *row_label, *col_label;
} tableau;

static size_t padded(size_t count)
{
    return (count + EM_TABLEAU_PADDING - 1) / EM_TABLEAU_PADDING * EM_TABLEAU_PADDING;
}

static void fill(const em_game *game, double nudge, tableau *t)
{
    double low = INFINITY, high = -INFINITY;
    for (size_t j = 0; j < t->rows; j++) {
        em_row given = em_matrix_row(&game->rows[EM_Y], j);
        double *line = t->T + j * t->stride;
        em_fill(t->cols, game->linear[t->cols + j], line);
        em_axpy(t->cols, 1, game->linear, line);
        for (size_t k = 0; k < given.count; k++)
            line[em_row_column(given, k)] += given.value[k];
        low = fmin(low, em_min_entry(t->cols, line));
        high = fmax(high, em_max_entry(t->cols, line));
    }
    double factor = 1 / fmax(high - low, 1e-100);
    for (size_t j = 0; j < t->rows; j++) {
        double *line = t->T + j * t->stride;
        for (size_t i = 0; i < t->cols; i++)
            line[i] = (line[i] - low) * factor + 1;
        t->rhs[j] = 1 + nudge * em_word_to_uniform(em_hash(0, j));
        t->row_label[j] = t->cols + j;
    }
    for (size_t i = 0; i < t->cols; i++) {
        t->cost[i] = -1;
        t->col_label[i] = i;
    }
    em_tableau_kernels()->eliminate(t->padded_rows, t->stride, t->T, t->column, t->row, t->squares);
}

/* Each gives the dimension if there is no candidate. */
static size_t entering_column(const tableau *t)
{
    size_t best = t->cols;
    double steepest = 0;
    for (size_t j = 0; j < t->cols; j++) {
        double gain = t->cost[j] * -fabs(t->cost[j]);
        if (gain > steepest * (1 + t->squares[j]) && t->cost[j] < -TOLERANCE) {
            steepest = gain / (1 + t->squares[j]);
            best = j;
        }
    }
    return best;
}

static size_t leaving_row(const tableau *t)
{
    double longest = INFINITY, largest = LEAST_PIVOT;
    for (size_t i = 0; i < t->rows; i++) {
        double room = (t->rhs[i] > 0 ? t->rhs[i] : 0) + TOLERANCE;
        if (room < longest * t->column[i] && t->column[i] > LEAST_PIVOT)
            longest = room / t->column[i];
    }
    size_t best = t->rows;
    for (size_t i = 0; i < t->rows; i++)
        if (t->rhs[i] <= longest * t->column[i] && t->column[i] > largest) {
            largest = t->column[i];
            best = i;
        }
    return best;
}

/* With its row and column cleared first, one rank-one update gives the whole new tableau. */
static void pivot(tableau *t, size_t i, size_t j)
{
    double *line = t->T + i * t->stride, inverse = 1 / t->column[i];
    double step = fmax(t->rhs[i], 0) * inverse, cost = t->cost[j];
    em_scale(t->cols, inverse, line, t->row);
    t->row[j] = inverse;
    t->column[i] = -1;
    memset(line, 0, t->cols * sizeof *line);
    for (size_t k = 0; k < t->rows; k++)
        t->T[k * t->stride + j] = 0;
    t->rhs[i] = t->cost[j] = 0;
    em_tableau_kernels()->eliminate(t->padded_rows, t->stride, t->T, t->column, t->row, t->squares);
    em_axpy(t->rows, -step, t->column, t->rhs);
    em_axpy(t->cols, -cost, t->row, t->cost);
    size_t entered = t->col_label[j];
    t->col_label[j] = t->row_label[i];
    t->row_label[i] = entered;
}

static bool improve(tableau *t)
{
    size_t j = entering_column(t);
    if (j == t->cols)
        return false;
    for (size_t k = 0; k < t->rows; k++)
        t->column[k] = t->T[k * t->stride + j];
    size_t i = leaving_row(t);
    if (i < t->rows)
        pivot(t, i, j);
    return i < t->rows;
}

static void normalise(size_t count, double *weights)
{
    double total = em_sum(count, weights);
    if (isnormal(total))
        em_scale(count, 1 / total, weights, weights);
    else
        em_fill(count, 1 / (double)count, weights);
}

static void read_pair(const tableau *t, double *z)
{
    em_fill(t->cols + t->rows, 0, z);
    for (size_t i = 0; i < t->rows; i++)
        if (t->row_label[i] < t->cols)
            z[t->row_label[i]] = fmax(t->rhs[i], 0);
    for (size_t j = 0; j < t->cols; j++)
        if (t->col_label[j] >= t->cols)
            z[t->col_label[j]] = fmax(t->cost[j], 0);
    normalise(t->cols, z);
    normalise(t->rows, z + t->cols);
}

em_status em_game_tableau(const em_stage *stage, double nudge, double *z)
{
    em_game *game = stage->game;
    em_context *ctx = game->bracket.monitor->ctx;
    const em_scratch *mark = ctx->scratch;
    size_t rows = game->rows[EM_Y].rows, cols = game->rows[EM_X].rows;
    size_t height = padded(rows), stride = padded(cols);
    tableau t = {rows,
                 cols,
                 height,
                 stride,
                 .T = EM_NEW(ctx, double, height *stride),
                 .rhs = EM_NEW(ctx, double, rows),
                 .cost = EM_NEW(ctx, double, cols),
                 .squares = EM_NEW(ctx, double, stride),
                 .column = EM_NEW(ctx, double, height),
                 .row = EM_NEW(ctx, double, stride),
                 .row_label = EM_NEW(ctx, size_t, rows),
                 .col_label = EM_NEW(ctx, size_t, cols)};
    EM_TRY(ctx->status);
    fill(game, nudge, &t);
    for (size_t pivots = 0; pivots < 20 * (rows + cols) && improve(&t); pivots++)
        if (em_stage_step(stage, 2 * (double)rows * (double)cols))
            break;
    read_pair(&t, z);
    em_game_certify(game, z);
    em_release(ctx, mark);
    return ctx->status;
}
