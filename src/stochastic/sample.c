#include "stochastic/sample.h"

#include "base/linalg.h"
#include "base/vector.h"
#include "convex/black_box.h"
#include "trace/model.h"

#include <math.h>

enum { MOST_STORED = 1 << 23 }; /* doubles */

/* Lanes past the end repeat the first, so that they cannot bring in a NaN. */
static void draw_bundle(em_sample *sample, size_t first, double *draws)
{
    em_draw_sample(sample->problem, &sample->next, sample->plain, draws);
    for (size_t lane = sample->n - first; lane < EM_LANES; lane++)
        for (size_t i = 0; i < sample->problem->draw_size; i++)
            draws[i * EM_LANES + lane] = draws[i * EM_LANES];
}

em_status em_sample_init(const em_problem *problem, em_rng rng, size_t n, em_sample *sample)
{
    em_context *ctx = problem->ctx;
    size_t size = problem->draw_size;
    *sample = (em_sample){.problem = problem, .n = n, .first = rng, .next = rng};
    sample->stored = n <= MOST_STORED / (size + 1);
    sample->draws = em_new_bundle(ctx, size * (sample->stored ? n / EM_LANES + 1 : 1));
    sample->plain = em_new_bundle(ctx, size);
    sample->x = em_new_bundle(ctx, problem->d);
    sample->buffer = em_new_bundle(ctx, problem->d);
    sample->sums = em_new_bundle(ctx, problem->d);
    for (size_t first = 0; sample->stored && first < n && ctx->status == EM_OK; first += EM_LANES) {
        draw_bundle(sample, first, sample->draws + first * size);
        em_poll(ctx);
    }
    return ctx->status;
}

const double *em_sample_bundle(em_sample *sample, size_t first)
{
    if (sample->stored)
        return sample->draws + first * sample->problem->draw_size;
    if (first == 0)
        sample->next = sample->first;
    draw_bundle(sample, first, sample->draws);
    return sample->draws;
}

void em_sample_rows(em_sample *sample, double *rows)
{
    size_t size = sample->problem->draw_size;
    for (size_t first = 0; first < sample->n; first += EM_LANES) {
        const double *draws = em_sample_bundle(sample, first);
        for (size_t lane = 0; lane < EM_LANES && first + lane < sample->n; lane++)
            em_extract(size, draws, lane, rows + (first + lane) * size);
    }
}

em_status em_sample_mean(em_sample *sample, const double *x, double *value, double *gradient)
{
    const em_problem *problem = sample->problem;
    em_model *fused = problem->fused;
    const em_sample_table *kernels = em_sample_kernels();
    _Alignas(64) double loss[EM_LANES], scale[EM_LANES], total[EM_LANES] = {0};
    em_broadcast(problem->d, x, sample->x);
    em_fill(problem->d * EM_LANES, 0, sample->sums);
    for (size_t first = 0; first < sample->n; first += EM_LANES) {
        const double *draws = em_sample_bundle(sample, first);
        if (!fused)
            problem->family->loss(problem, sample->x, draws, loss);
        const double *direction =
            fused ? fused->both(fused, sample->x, first == 0, draws, loss, scale, sample->buffer)
                  : problem->family->gradient(problem, sample->x, draws, scale, sample->buffer);
        for (size_t lane = sample->n - first; lane < EM_LANES; lane++)
            loss[lane] = scale[lane] = 0;
        for (size_t lane = 0; lane < EM_LANES; lane++)
            total[lane] += loss[lane];
        kernels->accumulate(problem->d, scale, direction, sample->sums);
        EM_TRY(problem->ctx->status);
        EM_TRY(em_poll(problem->ctx));
    }
    *value = em_sum(EM_LANES, total) / (double)sample->n;
    for (size_t i = 0; i < problem->d; i++)
        gradient[i] = em_sum(EM_LANES, sample->sums + i * EM_LANES) / (double)sample->n;
    for (size_t i = 0; fused && fused->steady && i < problem->d; i++)
        gradient[i] += fused->steady[i * EM_LANES];
    return EM_OK;
}

em_status em_goal_monitor(em_context *ctx, const em_goal *goal, em_monitor *monitor)
{
    em_stop_rule rule = {.tol = goal->delta > 0 ? 0 : 1e-9, .absolute = goal->delta};
    return em_monitor_start(ctx, &rule, monitor);
}

em_status em_goal_missed(const em_monitor *monitor)
{
    return em_fail(monitor->ctx, EM_FAILED,
                   "ERM cannot be certified: after %.0f passes over the sample the gap is %.3g and "
                   "delta is %.3g. Give the method a larger delta",
                   monitor->passes, em_monitor_gap(monitor), em_monitor_target(monitor));
}

static em_status evaluate(void *sample, const double *x, double *value, double *gradient)
{
    return em_sample_mean(sample, x, value, gradient);
}

/* The sum of g g^T over the gradients of single draws. Near the minimum of a likelihood it is a
 * multiple of the Hessian, and for any loss of a linear model it has the shape of the features. */
static em_status guess_hessian(void *data, const double *x, double *matrix)
{
    enum { BLOCK = 16 * EM_LANES, DRAWS_PER_COORDINATE = 40 };
    em_sample *sample = data;
    const em_problem *problem = sample->problem;
    size_t d = problem->d, n = (size_t)fmin((double)sample->n, DRAWS_PER_COORDINATE * (double)d);
    double *block = EM_NEW(problem->ctx, double, d *BLOCK);
    _Alignas(64) double scale[EM_LANES];
    em_broadcast(d, x, sample->x);
    for (size_t first = 0; first < n && problem->ctx->status == EM_OK; first += EM_LANES) {
        const double *direction = problem->family->gradient(
            problem, sample->x, em_sample_bundle(sample, first), scale, sample->buffer);
        if (first % BLOCK == 0)
            em_fill(d * BLOCK, 0, block);
        for (size_t i = 0; i < d; i++)
            for (size_t lane = 0; lane < EM_LANES; lane++)
                block[i * BLOCK + first % BLOCK + lane] =
                    scale[lane] * direction[i * EM_LANES + lane];
        if ((first + EM_LANES) % BLOCK == 0 || first + EM_LANES >= n)
            em_gram(EM_AS_IS, d, BLOCK, 1, block, 1, matrix);
        em_poll(problem->ctx);
    }
    return problem->ctx->status;
}

em_status em_sample_minimise(em_sample *sample, const em_goal *goal, double *x)
{
    em_context *ctx = sample->problem->ctx;
    em_black_box objective = {&goal->mirror, goal->mu, goal->tilt, sample, .evaluate = evaluate};
    if (sample->n >= 4 * sample->problem->d)
        objective.guess_hessian = guess_hessian;
    em_monitor monitor;
    EM_TRY(em_goal_monitor(ctx, goal, &monitor));
    EM_TRY(em_minimise_black_box(&objective, &monitor, x));
    return isnan(x[0]) || em_monitor_converged(&monitor) ? EM_OK : em_goal_missed(&monitor);
}
