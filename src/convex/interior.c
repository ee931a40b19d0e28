#include "convex/interior.h"

#include "base/vector.h"

#include <math.h>

enum { MAX_ITERATIONS = 300 };
static const double TO_BOUNDARY = 0.99;

typedef struct {
    double primal, dual;
} steps;

static double longest_step(size_t count, const double *at, const double *direction, double share)
{
    double fastest = share;
    for (size_t k = 0; k < count; k++)
        if (-direction[k] > fastest * at[k])
            fastest = -direction[k] / at[k];
    return share / fastest;
}

/* Up to 1, and at most `share` of the way to the boundary. */
static steps longest_steps(const em_interior *problem, const double *d_primal, const double *d_dual,
                           double share)
{
    steps step = {longest_step(problem->pairs, problem->primal, d_primal, share),
                  longest_step(problem->pairs, problem->dual, d_dual, share)};
    if (problem->equal_steps)
        step.primal = step.dual = fmin(step.primal, step.dual);
    return step;
}

static void aim_corrector(const em_interior *problem, const double *d_primal, const double *d_dual,
                          double *target)
{
    size_t n = problem->pairs;
    steps step = longest_steps(problem, d_primal, d_dual, 1);
    double now = em_dot(n, problem->primal, problem->dual);
    double predicted = now + step.primal * em_dot(n, d_primal, problem->dual) +
                       step.dual * em_dot(n, problem->primal, d_dual) +
                       step.primal * step.dual * em_dot(n, d_primal, d_dual);
    double centre = pow(fmin(fmax(predicted / now, 0), 1), 3) * now / (double)n;
    /* After a very short predictor, its second-order term is mostly error. */
    double trust = fmin(1, 10 * fmin(step.primal, step.dual));
    for (size_t k = 0; k < n; k++)
        target[k] = centre - trust * d_primal[k] * d_dual[k];
}

em_status em_interior_point(em_context *ctx, const em_interior *problem)
{
    const em_scratch *mark = ctx->scratch;
    size_t n = problem->pairs;
    double *target = EM_NEW(ctx, double, 3 * n);
    EM_TRY(ctx->status);
    double *d_primal = target + n, *d_dual = target + 2 * n;
    for (int k = 0; k < MAX_ITERATIONS && em_poll(ctx) == EM_OK; k++) {
        if (!problem->factor(problem->data))
            break;
        em_fill(n, 0, target);
        problem->solve(problem->data, target, d_primal, d_dual);
        aim_corrector(problem, d_primal, d_dual, target);
        problem->solve(problem->data, target, d_primal, d_dual);
        steps step = longest_steps(problem, d_primal, d_dual, TO_BOUNDARY);
        if (em_first_nonfinite(2 * n, d_primal, false) < 2 * n ||
            fmax(step.primal, step.dual) < 1e-12)
            break;
        em_axpy(n, step.primal, d_primal, problem->primal);
        em_axpy(n, step.dual, d_dual, problem->dual);
        if (problem->advance(problem->data, step.primal, step.dual))
            break;
    }
    em_release(ctx, mark);
    return ctx->status;
}
