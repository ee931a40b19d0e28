/* The variables are unconstrained: x is the projection of origin + reach * a, and in a pair y is
 * the projection of x + gap * b. So a pair moves as one, and turns on its own small scale. */
#include "stochastic/polish.h"

#include "base/vector.h"
#include "convex/bfgs.h"

#include <math.h>
#include <string.h>

enum { DENSE_LIMIT = 512 }; /* variables, above which the matrix costs more than it gains */

/* Outside the region the cost is flat, so this draws the variables back to where it is not. */
static const double TETHER = 1e-2;

typedef struct {
    const em_ratio *ratio;
    const em_set *region;
    size_t d, count; /* of points */
    double scales[2];
    double *origin, *free, *points, *slope, *probe, *work;
    size_t iterations, max_iterations, patience;
    double record; /* the cost after its last clear fall */
    size_t record_at;
    bool rough;
} landscape;

static void place(landscape *self, const double *variables)
{
    size_t d = self->d;
    for (size_t k = 0; k < self->count; k++) {
        em_combine(d, 1, k ? self->points : self->origin, self->scales[k], variables + k * d,
                   self->free + k * d);
        em_project(self->region, 1, self->free + k * d, self->points + k * d, self->work);
    }
}

/* Multiplies `slope` by the projection's Jacobian, which is symmetric, so that a difference along
 * the way down gives the product. */
static void through_projection(landscape *self, const double *free, const double *point,
                               double *slope)
{
    size_t d = self->d;
    double *inside = self->probe + d, length;
    em_norm(d, 1, 2, slope, &length);
    double step = 1e-8 * self->ratio->size / length;
    if (!isfinite(step) || step == 0)
        return;
    em_combine(d, 1, free, -step, slope, self->probe);
    em_project(self->region, 1, self->probe, inside, self->work);
    if (em_squared_distance(d, inside, self->probe) + em_squared_distance(d, free, point) > 0) {
        em_combine(d, 1, point, -1, inside, slope);
        em_scale(d, 1 / step, slope, slope);
    }
}

static em_status evaluate(void *data, const double *variables, double *cost, double *gradient)
{
    landscape *self = data;
    size_t d = self->d;
    place(self, variables);
    *cost = em_ratio_read(self->ratio, self->points, self->slope).cost;
    for (size_t k = self->count; k-- > 0;) {
        double *free = self->free + k * d, *point = self->points + k * d,
               *slope = self->slope + k * d, tether = TETHER / (self->scales[k] * self->scales[k]);
        through_projection(self, free, point, slope);
        em_axpy(d, -1, point, free);
        *cost += tether * em_dot(d, free, free);
        em_axpy(d, 2 * tether, free, slope);
        em_scale(d, self->scales[k], slope, gradient + k * d);
        if (k > 0)
            em_axpy(d, 1, slope, self->slope);
    }
    return self->ratio->subject->problem->ctx->status;
}

static bool has_settled(void *data, const double *variables, double cost, const double *gradient)
{
    (void)variables;
    landscape *self = data;
    size_t size = self->count * self->d;
    double steepness = em_dot(size, gradient, gradient);
    if (!(steepness > 1e-11 && steepness < INFINITY) || self->iterations == self->max_iterations)
        return true;
    if (cost < self->record - (self->rough ? 1e-2 : 1e-6)) {
        self->record = cost;
        self->record_at = self->iterations;
    }
    return self->iterations++ == self->record_at + self->patience;
}

static em_status polish(em_context *ctx, landscape *self, double *points)
{
    size_t d = self->d, size = self->count * d;
    double *variables = EM_NEW(ctx, double, 4 * size + 2 * d);
    self->work = EM_NEW(ctx, double, em_set_work_size(self->region, 1));
    EM_TRY(ctx->status);
    self->origin = points;
    self->free = variables + size;
    self->points = self->free + size;
    self->slope = self->points + size;
    self->probe = self->slope + size;
    if (self->count == 2) {
        self->scales[1] = sqrt(em_squared_distance(d, points, points + d));
        em_combine(d, 1, points + d, -1, points, variables + d);
        em_scale(d, 1 / self->scales[1], variables + d, variables + d);
    }
    bool dense = size <= DENSE_LIMIT, costly = self->ratio->kind == EM_SPREAD;
    self->max_iterations = costly ? 30 : dense ? 200 + 30 * size : 3000;
    self->patience = dense ? 20 + size / (self->rough ? 16 : 2) : 20;
    em_smooth problem = {.d = size, .data = self, .evaluate = evaluate, .stop = has_settled};
    EM_TRY((dense ? em_bfgs : em_lbfgs)(ctx, &problem, variables));
    place(self, variables);
    memcpy(points, self->points, size * sizeof *points);
    return EM_OK;
}

em_status em_polish(const em_ratio *ratio, const em_set *region, double reach, bool rough,
                    double *points)
{
    em_context *ctx = ratio->subject->problem->ctx;
    landscape self = {.ratio = ratio,
                      .region = region,
                      .d = region->d,
                      .count = 1 + em_ratio_is_of_pair(ratio),
                      .scales = {reach},
                      .rough = rough,
                      .record = INFINITY};
    const em_scratch *mark = ctx->scratch;
    em_status status = polish(ctx, &self, points);
    em_release(ctx, mark);
    return status;
}
