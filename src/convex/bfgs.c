#include "convex/bfgs.h"

#include "base/linalg.h"
#include "base/vector.h"

#include <math.h>
#include <string.h>

enum { MAX_TRIES = 40 };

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
    for (int tries = 0; tries < MAX_TRIES && -slope * step > 1e-15; tries++) {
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

static void set_identity(size_t d, double scale, double *inverse)
{
    memset(inverse, 0, d * d * sizeof *inverse);
    for (size_t i = 0; i < d; i++)
        inverse[i * d + i] = scale;
}

/* Makes `inverse` map `change` to `move`. */
static void update(size_t d, const double *move, const double *change, double *work,
                   double *inverse)
{
    double bend = em_dot(d, move, change);
    em_matvec(EM_AS_IS, d, d, 1 / bend, inverse, change, 0, work);
    /* The matrix unlearns a step that is too long at once, but one too short only slowly. */
    double shortfall = fmin(1 / em_dot(d, change, work), 10);
    if (shortfall > 1) {
        em_scale(d * d, shortfall, inverse, inverse);
        em_scale(d, shortfall, work, work);
    }
    em_combine(d, 0.5 * (1 + em_dot(d, change, work)) / bend, move, -1, work, work);
    for (size_t i = 0; i < d; i++) {
        em_axpy(d, move[i], work, inverse + i * d);
        em_axpy(d, work[i], move, inverse + i * d);
    }
}

static em_status iterate(em_context *ctx, const em_smooth *problem, double *x)
{
    size_t d = problem->d;
    double *room = EM_NEW(ctx, double, (7 + d) * d);
    EM_TRY(ctx->status);
    point at = {x, room, 0}, found = {room + d, room + 2 * d, 0},
          spare = {room + 3 * d, room + 4 * d, 0};
    double *move = room + 5 * d, *work = room + 6 * d, *inverse = room + 7 * d;
    EM_TRY(problem->evaluate(problem->data, x, &at.value, at.gradient));
    set_identity(d, 0.1 / sqrt(em_dot(d, at.gradient, at.gradient)), inverse);
    while (!problem->stop(problem->data, x, at.value, at.gradient)) {
        em_matvec(EM_AS_IS, d, d, -1, inverse, at.gradient, 0, move);
        EM_TRY(search_line(ctx, problem, &at, move, &found, &spare));
        if (!(found.value < at.value))
            break;
        em_combine(d, 1, found.x, -1, x, move);
        em_combine(d, 1, found.gradient, -1, at.gradient, at.gradient);
        if (em_dot(d, move, at.gradient) > 0)
            update(d, move, at.gradient, work, inverse);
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
