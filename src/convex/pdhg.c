#include "convex/pdhg.h"

#include "base/random.h"
#include "base/vector.h"

#include <math.h>
#include <string.h>

em_status em_operator_norm(em_context *ctx, const em_bilinear *problem, int steps, double *norm)
{
    const em_scratch *mark = ctx->scratch;
    double *x = EM_NEW(ctx, double, problem->x_size + problem->y_size);
    EM_TRY(ctx->status);
    double *y = x + problem->x_size;
    for (size_t j = 0; j < problem->x_size; j++)
        x[j] = em_word_to_uniform(em_hash(0, j)) - 0.5;
    *norm = 0;
    for (int k = 0; k < steps && em_poll(ctx) == EM_OK; k++) {
        problem->apply(problem->data, x, y);
        double length = sqrt(em_dot(problem->y_size, y, y));
        if (length == 0)
            break;
        em_scale(problem->y_size, 1 / length, y, y);
        problem->apply_transposed(problem->data, y, x);
        *norm = sqrt(em_dot(problem->x_size, x, x));
        if (*norm == 0)
            break;
        em_scale(problem->x_size, 1 / *norm, x, x);
    }
    em_release(ctx, mark);
    return ctx->status;
}

/* A pair and its products lie in one block from x on, so that they are combined together. */
typedef struct {
    double *x, *y, *Kty, *Kx;
} pair;

static pair pair_at(const em_bilinear *problem, double *block)
{
    size_t n = problem->x_size, m = problem->y_size;
    return (pair){block, block + n, block + n + m, block + 2 * n + m};
}

typedef struct {
    double step, balance;
} step_sizes;

/* One plain step. Returns the squared distance moved, in the norm in which the step contracts;
 * that is negative only if the step is too long for K. */
static double plain_step(const em_bilinear *problem, step_sizes s, pair from, pair to)
{
    size_t n = problem->x_size, m = problem->y_size;
    double x_step = s.step / s.balance, y_step = s.step * s.balance;
    em_combine(n, 1, from.x, -x_step, from.Kty, to.x);
    problem->prox_x(problem->data, x_step, to.x);
    problem->apply(problem->data, to.x, to.Kx);
    em_combine(m, 1, from.y, 2 * y_step, to.Kx, to.y);
    em_axpy(m, -y_step, from.Kx, to.y);
    problem->prox_y(problem->data, y_step, to.y);
    problem->apply_transposed(problem->data, to.y, to.Kty);
    double coupling = 0;
    for (size_t i = 0; i < m; i++)
        coupling += (to.y[i] - from.y[i]) * (to.Kx[i] - from.Kx[i]);
    return s.balance * em_squared_distance(n, to.x, from.x) +
           em_squared_distance(m, to.y, from.y) / s.balance - 2 * s.step * coupling;
}

static double rebalanced(const em_bilinear *problem, double balance, pair anchor, pair next)
{
    double ratio = sqrt(em_squared_distance(problem->y_size, next.y, anchor.y) /
                        em_squared_distance(problem->x_size, next.x, anchor.x));
    return ratio > 0 && ratio < INFINITY ? sqrt(balance * ratio) : balance;
}

static void iterate(em_context *ctx, const em_bilinear *problem, pair now, pair next, pair anchor)
{
    size_t size = 2 * (problem->x_size + problem->y_size);
    step_sizes s = {problem->step, 1};
    double first = 0, last = 0;
    memcpy(anchor.x, now.x, size * sizeof *now.x);
    for (int64_t total = 1, since = 1;; total++, since++) {
        double squared = plain_step(problem, s, now, next), moved = sqrt(fmax(squared, 0));
        if (squared < 0 && s.step > problem->step / 4)
            s.step *= 0.9;
        if (problem->stop(problem->data, next.x, next.y, next.Kx, next.Kty) ||
            em_poll(ctx) != EM_OK)
            return;
        first = since == 1 ? moved : first;
        if (since > 1 && (moved <= 0.2 * first || (moved <= 0.8 * first && moved > last) ||
                          (double)since >= 0.36 * (double)total)) {
            if (problem->rebalance)
                s.balance = rebalanced(problem, s.balance, anchor, next);
            memcpy(now.x, next.x, size * sizeof *now.x);
            memcpy(anchor.x, next.x, size * sizeof *now.x);
            since = 0;
        } else {
            double pull = 1 / ((double)since + 1);
            em_combine(size, 2 * (1 - pull), next.x, pull - 1, now.x, now.x);
            em_axpy(size, pull, anchor.x, now.x);
        }
        last = moved;
    }
}

em_status em_pdhg(em_context *ctx, const em_bilinear *problem, double *x, double *y)
{
    const em_scratch *mark = ctx->scratch;
    size_t size = 2 * (problem->x_size + problem->y_size);
    double *room = EM_NEW(ctx, double, 3 * size);
    EM_TRY(ctx->status);
    pair now = pair_at(problem, room), next = pair_at(problem, room + size);
    memcpy(now.x, x, problem->x_size * sizeof *x);
    memcpy(now.y, y, problem->y_size * sizeof *y);
    problem->apply(problem->data, x, now.Kx);
    problem->apply_transposed(problem->data, y, now.Kty);
    iterate(ctx, problem, now, next, pair_at(problem, room + 2 * size));
    memcpy(x, next.x, problem->x_size * sizeof *x);
    memcpy(y, next.y, problem->y_size * sizeof *y);
    em_release(ctx, mark);
    return ctx->status;
}
