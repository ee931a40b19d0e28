/* regression and absreg: a draw is k normal features a, then the response <a, xs> + s z.
 * parameters.vector is xs. */
#include "base/linalg.h"
#include "families/lanes.h"
#include "families/linear_model.h"

#include <string.h>

enum { TILE_ROWS = EM_WIDTH == 8 ? 4 : 2, TILE_COLS = 4 };
#define EACH_IN_TILE(i, count) _Pragma("GCC unroll 4") for (size_t(i) = 0; (i) < (count); (i)++)

static em_status init(em_problem *problem)
{
    size_t size = problem->parameters.k + 1;
    problem->law = (em_law){EM_NORMAL, 0};
    problem->draw_size = size;
    problem->summary_size = size * (size + 1) / 2;
    return EM_OK;
}

static void prepare(const em_problem *problem, size_t count, double *draws)
{
    size_t k = problem->parameters.k;
    for (size_t j = 0; j < count; j++, draws += (k + 1) * EM_LANES) {
        em_lanes signal;
        dot_plain(k, problem->parameters.vector, draws, (double *)signal);
        EM_EACH_PART (v)
            AT(draws, k, v) = em_fma(em_splat(problem->parameters.s), AT(draws, k, v), signal[v]);
    }
}

EM_INLINE void residual(const em_problem *problem, const double *x, const double *draw, double *out)
{
    dot_lanes(problem->parameters.k, draw, x, out);
    EM_EACH_PART (v)
        PART(out, v) -= AT(draw, problem->parameters.k, v);
}

static double squared_error(const em_problem *problem, const double *x, double *error)
{
    double square = 0;
    for (size_t i = 0; i < problem->d; i++) {
        double difference = i < problem->parameters.k ? x[i] - problem->parameters.vector[i] : 0;
        square += difference * difference;
        if (error)
            error[i] = difference;
    }
    return square;
}

static const double *squared_gradient(const em_problem *problem, const double *x,
                                      const double *draw, double *scale, double *buffer)
{
    size_t k = problem->parameters.k;
    residual(problem, x, draw, scale);
    if (k == problem->d)
        return draw;
    memcpy(buffer, draw, k * sizeof(em_lanes));
    memset(buffer + k * EM_LANES, 0, (problem->d - k) * sizeof(em_lanes));
    return buffer;
}

static void squared_loss(const em_problem *problem, const double *x, const double *draw,
                         double *value)
{
    residual(problem, x, draw, value);
    EM_EACH_PART (v)
        PART(value, v) *= 0.5 * PART(value, v);
}

static double squared_excess(const em_problem *problem, const double *x, double *gradient)
{
    return 0.5 * squared_error(problem, x, gradient);
}

/* The summary is the lower triangle of the draws' Gram matrix, while that is small. */
static bool folds_for(const em_problem *problem, const em_goal *goal)
{
    return problem->parameters.k <= 128 && em_is_ridge(goal);
}

/* Adds to `rows` by `cols` entries of the triangle from (i, j) on, which stay in registers. */
EM_INLINE void fold_tile(size_t size, size_t count, const double *draws, size_t i, size_t rows,
                         size_t j, size_t cols, double *summary)
{
    for (int v = 0; v < EM_PARTS; v++) {
        em_vec sums[TILE_ROWS][TILE_COLS];
        EACH_IN_TILE(r, rows)
        EACH_IN_TILE(c, cols)
        sums[r][c] = AT(summary, (i + r) * (i + r + 1) / 2 + j + c, v);
        for (size_t at = 0; at < count * size; at += size)
            EACH_IN_TILE(r, rows)
        EACH_IN_TILE(c, cols)
        sums[r][c] = em_fma(AT(draws, at + i + r, v), AT(draws, at + j + c, v), sums[r][c]);
        EACH_IN_TILE(r, rows)
        EACH_IN_TILE(c, cols)
        AT(summary, (i + r) * (i + r + 1) / 2 + j + c, v) = sums[r][c];
    }
}

static void fold_gram(const em_problem *problem, size_t count, const double *draws, double *summary)
{
    size_t size = problem->draw_size;
    for (size_t i = 0; i < size; i += TILE_ROWS) {
        size_t tiled = 0;
        for (; i + TILE_ROWS <= size && tiled + TILE_COLS <= i + 1; tiled += TILE_COLS)
            fold_tile(size, count, draws, i, TILE_ROWS, tiled, TILE_COLS, summary);
        for (size_t row = i; row < i + TILE_ROWS && row < size; row++) {
            size_t j = tiled;
            for (; j + 3 <= row; j += 4)
                fold_tile(size, count, draws, row, 1, j, 4, summary);
            if (j + 2 == row)
                fold_tile(size, count, draws, row, 1, j, 3, summary);
            else if (j + 1 == row)
                fold_tile(size, count, draws, row, 1, j, 2, summary);
            else if (j == row)
                fold_tile(size, count, draws, row, 1, j, 1, summary);
        }
    }
}

/* Fits `count` rows of k features and a response. Only a regulariser moves the other coordinates.
 */
static em_status fit_rows(const em_problem *problem, const em_goal *goal, em_loss_kind loss,
                          size_t count, const double *rows, double *x)
{
    size_t k = problem->parameters.k, cols = goal->mu > 0 ? problem->d : k;
    double *X = EM_NEW(problem->ctx, double, count *cols), *y = EM_NEW(problem->ctx, double, count);
    EM_TRY(problem->ctx->status);
    for (size_t i = 0; i < count; i++) {
        memcpy(X + i * cols, rows + i * (k + 1), k * sizeof *X);
        y[i] = rows[i * (k + 1) + k];
    }
    em_set ball = *problem->domain;
    ball.d = cols;
    memset(x, 0, problem->d * sizeof *x);
    em_erm_problem fit = {em_dense_view(count, cols, X), y, .loss = {loss, 0}, .ball = &ball};
    return em_fit_linear_model(problem->ctx, fit, goal, x);
}

/* A factor of the Gram matrix has at most k + 1 rows, and the same squared loss as the sample. */
static em_status minimise_gram(const em_problem *problem, const em_goal *goal, size_t n,
                               const double *summary, double *x)
{
    size_t size = problem->draw_size, rank = 0;
    double *gram = EM_NEW(problem->ctx, double, 2 * size * size);
    EM_TRY(problem->ctx->status);
    double *rows = gram + size * size;
    for (size_t i = 0, place = 0; i < size; place += ++i)
        memcpy(gram + i * size, summary + place, (i + 1) * sizeof *gram);
    EM_TRY(em_gram_factor(problem->ctx, size, gram, rows, &rank));
    rank = rank < n ? rank : n;
    for (size_t i = 0; i < rank * size; i++)
        rows[i] *= sqrt((double)rank / (double)n);
    return fit_rows(problem, goal, EM_LOSS_SQUARED, rank, rows, x);
}

static em_status fit_sample(em_sample *sample, const em_goal *goal, em_loss_kind loss, double *x)
{
    const em_problem *problem = sample->problem;
    if (!em_is_ridge(goal) || !sample->stored)
        return em_sample_minimise(sample, goal, x);
    double *rows = EM_NEW(problem->ctx, double, sample->n * problem->draw_size);
    EM_TRY(problem->ctx->status);
    em_sample_rows(sample, rows);
    return fit_rows(problem, goal, loss, sample->n, rows, x);
}

static em_status squared_solve(em_sample *sample, const em_goal *goal, double *x)
{
    return fit_sample(sample, goal, EM_LOSS_SQUARED, x);
}

static em_status absolute_solve(em_sample *sample, const em_goal *goal, double *x)
{
    /* Cutting planes need few passes in few dimensions, so they win on long samples. */
    if (sample->n >= 4 * sample->problem->d * sample->problem->d)
        return em_sample_minimise(sample, goal, x);
    return fit_sample(sample, goal, EM_LOSS_ABSOLUTE, x);
}

const em_family EM_KERNELS(em_regression) = {.init = init,
                                             .prepare = prepare,
                                             .gradient = squared_gradient,
                                             .loss = squared_loss,
                                             .excess = squared_excess,
                                             .folds_for = folds_for,
                                             .fold = fold_gram,
                                             .minimise = minimise_gram,
                                             .solve = squared_solve};

static const double *absolute_gradient(const em_problem *problem, const double *x,
                                       const double *draw, double *scale, double *buffer)
{
    const double *direction = squared_gradient(problem, x, draw, scale, buffer);
    EM_EACH_PART (v)
        PART(scale, v) = sign_of(PART(scale, v));
    return direction;
}

static void absolute_loss(const em_problem *problem, const double *x, const double *draw,
                          double *value)
{
    residual(problem, x, draw, value);
    EM_EACH_PART (v)
        PART(value, v) = em_abs(PART(value, v));
}

static double absolute_excess(const em_problem *problem, const double *x, double *gradient)
{
    double s = problem->parameters.s, square = squared_error(problem, x, gradient);
    if (square == 0)
        return 0;
    double spread = sqrt(square + s * s), mean_size = sqrt(M_2_PI);
    for (size_t i = 0; gradient && i < problem->d; i++)
        gradient[i] *= mean_size / spread;
    return mean_size * square / (spread + s);
}

const em_family EM_KERNELS(em_absreg) = {.init = init,
                                         .prepare = prepare,
                                         .gradient = absolute_gradient,
                                         .loss = absolute_loss,
                                         .excess = absolute_excess,
                                         .solve = absolute_solve};
