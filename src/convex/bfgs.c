#include "convex/bfgs.h"

#include "base/vector.h"

#include <math.h>
#include <string.h>

enum { MAX_TRIES = 40 };

/* A line search ends when it has no more than this to gain. */
static const double NEGLIGIBLE = 1e-10;

typedef struct {
    double *x, *gradient, value;
} point;

/* Leaves in `found` the last step that descended; its value is that of `from` if none did. */
static em_status search_line(em_context *ctx, const em_smooth *problem, const point *from,
                             const double *direction, point *found, point *spare)
{
    size_t d = problem->d;
    double slope = em_dot(d, from->gradient, direction), shortest = 0, longest = INFINITY, step = 1;
    found->value = from->value;
    for (int tries = 0; tries < MAX_TRIES && -slope * (step - shortest) > NEGLIGIBLE; tries++) {
        EM_TRY(em_poll(ctx));
        em_combine(d, 1, from->x, step, direction, spare->x);
        EM_TRY(problem->evaluate(problem->data, spare->x, &spare->value, spare->gradient));
        if (spare->value < from->value + 1e-6 * step * slope) {
            point previous = *found;
            *found = *spare;
            *spare = previous;
            if (!(em_dot(d, found->gradient, direction) < 0.7 * slope))
                break;
            shortest = step;
        } else {
            longest = step;
        }
        step = longest < INFINITY ? (shortest + longest) / 2 : 2 * step;
    }
    return EM_OK;
}

/* The inverse Hessian is `matrix` after an update that waits for the next pass over it. */
typedef struct {
    size_t d;
    double *matrix, *work;
    em_bfgs_update pending;
} inverse;

/* Makes the inverse map `change` to `move`, and then sets `move` to the step for `gradient`. */
static void learn(inverse *self, const double *change, const double *gradient, double *move)
{
    size_t d = self->d;
    double *u = self->pending.u, *v = self->pending.v, *work = self->work;
    double bend = em_dot(d, move, change), scale = 1;
    double *step = work + (d / EM_STRIP + 1) * EM_STRIP;
    em_bfgs_kernels()->update_and_multiply(d, &self->pending, self->matrix,
                                           (const double *[]){change, gradient},
                                           (double *[]){work, step});
    memcpy(u, move, d * sizeof *u);
    em_fill(d, 0, v);
    if (bend > 0) {
        double stretch = em_dot(d, change, work) / bend;
        /* The matrix unlearns a step that is too long at once, but one too short only slowly. */
        scale = fmax(fmin(1 / stretch, 10), 1);
        em_combine(d, 0.5 * (1 + scale * stretch) / bend, u, -scale / bend, work, v);
    }
    self->pending.scale = scale;
    em_combine(d, -scale, step, -em_dot(d, v, gradient), u, move);
    em_axpy(d, -em_dot(d, u, gradient), v, move);
}

static em_status iterate(em_context *ctx, const em_smooth *problem, double *x)
{
    size_t d = problem->d, padded = (d / EM_STRIP + 1) * EM_STRIP;
    double *room = EM_NEW(ctx, double, 6 * d), *strips = EM_NEW(ctx, double, (4 + d) * padded);
    EM_TRY(ctx->status);
    point at = {x, room, 0}, found = {room + d, room + 2 * d, 0},
          spare = {room + 3 * d, room + 4 * d, 0};
    inverse guess = {d, strips + 4 * padded, strips, {1, strips + 2 * padded, strips + 3 * padded}};
    EM_TRY(problem->evaluate(problem->data, x, &at.value, at.gradient));
    double *move = room + 5 * d, diagonal = 0.1 / sqrt(em_dot(d, at.gradient, at.gradient));
    for (size_t i = 0; i < d; i++)
        guess.matrix[(i / EM_STRIP * d + i) * EM_STRIP + i % EM_STRIP] = diagonal;
    em_scale(d, -diagonal, at.gradient, move);
    while (!problem->stop(problem->data, x, at.value, at.gradient)) {
        EM_TRY(search_line(ctx, problem, &at, move, &found, &spare));
        if (!(found.value < at.value))
            break;
        em_combine(d, 1, found.x, -1, x, move);
        em_combine(d, 1, found.gradient, -1, at.gradient, at.gradient);
        learn(&guess, at.gradient, found.gradient, move);
        memcpy(x, found.x, d * sizeof *x);
        memcpy(at.gradient, found.gradient, d * sizeof *x);
        at.value = found.value;
    }
    return ctx->status;
}

em_status em_bfgs(em_context *ctx, const em_smooth *problem, double *x)
{
    const em_scratch *mark = ctx->scratch;
    em_status status = iterate(ctx, problem, x);
    em_release(ctx, mark);
    return status;
}
