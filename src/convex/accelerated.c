#include "convex/accelerated.h"

#include "base/vector.h"

#include <math.h>
#include <string.h>

typedef struct {
    double *ahead, *ahead_gradient; /* the extrapolated point */
    double *next, *next_gradient;
} points;

/* Tests gradients, which do not cancel near the optimum as values do. */
static em_status backtrack(const em_composite *problem, const points *at, double *smoothness)
{
    while (*smoothness < INFINITY) {
        em_combine(problem->d, 1, at->ahead, -1 / *smoothness, at->ahead_gradient, at->next);
        problem->prox(problem->data, 1 / *smoothness, at->next);
        EM_TRY(problem->gradient(problem->data, at->next, at->next_gradient));
        double bend = 0, distance = 0;
        for (size_t j = 0; j < problem->d; j++) {
            double move = at->next[j] - at->ahead[j];
            bend += (at->next_gradient[j] - at->ahead_gradient[j]) * move;
            distance += move * move;
        }
        if (bend <= *smoothness * distance || distance == 0)
            break;
        *smoothness = fmax(2 * *smoothness, bend < INFINITY ? bend / distance / 2 : 0);
    }
    return EM_OK;
}

static em_status iterate(em_context *ctx, const em_composite *problem, double *smoothness,
                         double *x)
{
    size_t d = problem->d;
    double *room = EM_NEW(ctx, double, 4 * d);
    EM_TRY(ctx->status);
    points at = {room, room + d, room + 2 * d, room + 3 * d};
    memcpy(at.ahead, x, d * sizeof *x);
    double t = 1, momentum = 0;
    for (bool first = true;; first = false) {
        EM_TRY(em_poll(ctx));
        if (first || momentum > 0)
            EM_TRY(problem->gradient(problem->data, at.ahead, at.ahead_gradient));
        else
            memcpy(at.ahead_gradient, at.next_gradient, d * sizeof *x);
        *smoothness = fmax(0.9 * *smoothness, 1e-300);
        EM_TRY(backtrack(problem, &at, smoothness));
        if (!(*smoothness < INFINITY))
            return EM_OK;
        double uphill = 0;
        for (size_t j = 0; j < d; j++)
            uphill += (at.ahead[j] - at.next[j]) * (at.next[j] - x[j]);
        t = uphill > 0 ? 1 : t;
        double next_t = (1 + sqrt(1 + 4 * t * t)) / 2;
        momentum = (t - 1) / next_t;
        t = next_t;
        em_combine(d, 1 + momentum, at.next, -momentum, x, at.ahead);
        memcpy(x, at.next, d * sizeof *x);
        if (problem->stop(problem->data, x, at.next_gradient))
            return ctx->status;
    }
}

em_status em_accelerated_gradient(em_context *ctx, const em_composite *problem, double *smoothness,
                                  double *x)
{
    const em_scratch *mark = ctx->scratch;
    em_status status = iterate(ctx, problem, smoothness, x);
    em_release(ctx, mark);
    return status;
}
