#include "convex/lbfgs.h"

#include "base/vector.h"

#include <math.h>
#include <string.h>

enum { USUAL_DEPTH = 12, MAX_BACKTRACKS = 30 };

/* The last moves and the changes they made to the gradient, in a ring. */
typedef struct {
    size_t d, depth, count;
    double *moves, *changes, bends[EM_MOST_DEPTH];
    double scale; /* of the initial matrix */
} memory;

static void precondition(const em_smooth *problem, double *v)
{
    if (problem->precondition)
        problem->precondition(problem->data, v);
}

static void find_direction(const em_smooth *problem, const memory *past, const double *gradient,
                           double *direction)
{
    size_t d = past->d, oldest = past->count > past->depth ? past->count - past->depth : 0;
    double shares[EM_MOST_DEPTH] = {0};
    em_scale(d, -1, gradient, direction);
    for (size_t k = past->count; k-- > oldest;) {
        size_t slot = k % past->depth;
        shares[slot] = em_dot(d, past->moves + slot * d, direction) / past->bends[slot];
        em_axpy(d, -shares[slot], past->changes + slot * d, direction);
    }
    precondition(problem, direction);
    em_scale(d, past->scale, direction, direction);
    for (size_t k = oldest; k < past->count; k++) {
        size_t slot = k % past->depth;
        double back = em_dot(d, past->changes + slot * d, direction) / past->bends[slot];
        em_axpy(d, shares[slot] - back, past->moves + slot * d, direction);
    }
}

/* Spoils `change`. */
static void remember(const em_smooth *problem, memory *past, const double *move, double *change)
{
    size_t d = past->d, slot = past->count % past->depth;
    double bend = em_dot(d, move, change);
    if (!(bend > 0))
        return;
    past->count++;
    past->bends[slot] = bend;
    memcpy(past->moves + slot * d, move, d * sizeof *move);
    memcpy(past->changes + slot * d, change, d * sizeof *move);
    precondition(problem, change);
    past->scale = bend / em_dot(d, past->changes + slot * d, change);
}

static em_status iterate(em_context *ctx, const em_smooth *problem, double *x)
{
    size_t d = problem->d, depth = problem->depth ? problem->depth : USUAL_DEPTH;
    double *room = EM_NEW(ctx, double, (2 * depth + 4) * d);
    EM_TRY(ctx->status);
    double *gradient = room, *direction = room + d, *next = room + 2 * d,
           *next_gradient = room + 3 * d, value = 0;
    memory past = {.d = d,
                   .depth = depth,
                   .moves = room + 4 * d,
                   .changes = room + (4 + depth) * d,
                   .scale = 1};
    EM_TRY(problem->evaluate(problem->data, x, &value, gradient));
    while (!problem->stop(problem->data, x, value, gradient)) {
        find_direction(problem, &past, gradient, direction);
        double next_value = 0;
        for (int tries = 0;; tries++) {
            EM_TRY(em_poll(ctx));
            double slope = em_dot(d, gradient, direction);
            if (!(slope < 0) || tries == MAX_BACKTRACKS)
                return EM_OK;
            em_combine(d, 1, x, 1, direction, next);
            EM_TRY(problem->evaluate(problem->data, next, &next_value, next_gradient));
            if (next_value <= value + 1e-4 * slope + 1e-15 * fabs(value))
                break;
            double parabola = -slope / (2 * (next_value - value - slope));
            em_scale(d, fmin(0.5, fmax(parabola, 0.1)), direction, direction);
        }
        em_combine(d, 1, next_gradient, -1, gradient, gradient);
        remember(problem, &past, direction, gradient);
        memcpy(gradient, next_gradient, d * sizeof *x);
        memcpy(x, next, d * sizeof *x);
        value = next_value;
    }
    return ctx->status;
}

em_status em_lbfgs(em_context *ctx, const em_smooth *problem, double *x)
{
    const em_scratch *mark = ctx->scratch;
    em_status status = iterate(ctx, problem, x);
    em_release(ctx, mark);
    return status;
}
