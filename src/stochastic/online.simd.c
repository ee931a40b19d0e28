#include "stochastic/online.h"

#include "base/simd.h"

#include <string.h>

typedef struct {
    em_learner learner;
    const em_problem *problem;
    em_online_plan plan;
    em_mirror mirror;
    bool plain; /* no batch, clip or momentum */
    double *x, *theta, *total, *buffer, *batch_sum, *velocity;
    double weight;         /* of the points in `total` */
    size_t stage, k, held; /* k steps are done in this stage; `held` draws await the next */
} online;

/* y = keep y + scale x */
EM_INLINE void blend(size_t d, double keep, const em_lanes scale, const double *x, double *y)
{
    em_lanes factor;
    EM_EACH_PART (v)
        factor[v] = scale[v];
#pragma GCC unroll 2
    for (size_t i = 0; i < d; i++)
        EM_EACH_PART (v)
            ((em_lanes *)y)[i][v] =
                em_fma(factor[v], ((const em_lanes *)x)[i][v], keep * ((em_lanes *)y)[i][v]);
}

EM_INLINE void fill_lanes(em_lanes lanes, double value)
{
    EM_EACH_PART (v)
        lanes[v] = em_splat(value);
}

/* Applies batch, clip and momentum. Returns NULL while a batch is still filling. */
static const double *condition(online *self, const double *direction, em_lanes scale)
{
    const em_online_plan *plan = &self->plan;
    size_t d = self->problem->d;
    if (plan->batch > 1) {
        if (self->held == 0)
            memset(self->batch_sum, 0, d * sizeof(em_lanes));
        blend(d, 1, scale, direction, self->batch_sum);
        if (++self->held < plan->batch)
            return NULL;
        self->held = 0;
        direction = self->batch_sum;
        fill_lanes(scale, 1 / (double)plan->batch);
    }
    if (plan->clip < INFINITY) {
        em_lanes norm;
        em_norm(d, EM_LANES, plan->clip_norm, direction, (double *)norm);
        EM_EACH_PART (v)
            scale[v] = em_copysign(em_min(plan->clip / norm[v], em_abs(scale[v])), scale[v]);
    }
    if (plan->momentum > 0) {
        blend(d, plan->momentum, scale, direction, self->velocity);
        direction = self->velocity;
        fill_lanes(scale, 1);
    }
    return direction;
}

static double weight_of(em_average average, double k, double steps)
{
    switch (average) {
    case EM_MEAN:
        return 1;
    case EM_WEIGHTED:
        return k;
    case EM_SECOND_HALF:
        return 2 * k > steps;
    default:
        return 0;
    }
}

static void begin_stage(online *self)
{
    size_t size = self->problem->d * EM_LANES;
    for (size_t i = 0; self->weight > 0 && i < size; i++)
        self->x[i] = self->total[i] / self->weight;
    memset(self->total, 0, size * sizeof(double));
    self->weight = 0;
    self->k = 0;
    em_mirror_gradient(&self->mirror, self->x, self->theta);
}

static void record(online *self)
{
    em_extract(self->problem->d, self->x, 0, self->plan.path);
    self->plan.path += self->problem->d;
}

EM_INLINE void step(online *self, const double *direction, em_lanes scale)
{
    const em_online_plan *plan = &self->plan;
    const double *stage = plan->stages + 2 * self->stage;
    double k = (double)++self->k;
    double weight = weight_of(plan->average, k, stage[0]);
    if (weight > 0) {
        em_lanes weights;
        fill_lanes(weights, weight);
        blend(self->problem->d, 1, weights, self->x, self->total);
        self->weight += weight;
    }

    double h = plan->step_at     ? plan->step_at(plan->user, self->k)
               : isnan(plan->k0) ? stage[1]
                                 : stage[1] / (k + plan->k0);
    EM_EACH_PART (v)
        scale[v] *= -h;
    if (!plan->lazy && self->theta != self->x)
        em_mirror_gradient(&self->mirror, self->x, self->theta);
    em_mirror_advance(&self->mirror, (double *)scale, direction, self->theta, self->x);

    if (k == stage[0] && self->stage + 1 < plan->stage_count) {
        self->stage++;
        begin_stage(self);
    }
    if (plan->path)
        record(self);
}

static void feed(em_learner *learner, size_t count, const double *draws)
{
    online *self = (online *)learner;
    const em_problem *problem = self->problem;
    for (size_t i = 0; i < count; i++, draws += problem->draw_size * EM_LANES) {
        em_lanes scale;
        const double *direction =
            problem->family->gradient(problem, self->x, draws, (double *)scale, self->buffer);
        if (self->plain || (direction = condition(self, direction, scale)))
            step(self, direction, scale);
    }
}

static em_status answer(em_learner *learner, const em_trials *trials, size_t lane, size_t n,
                        double *x)
{
    (void)trials, (void)n;
    const online *self = (online *)learner;
    em_extract(self->problem->d, self->weight > 0 ? self->total : self->x, lane, x);
    for (size_t i = 0; self->weight > 0 && i < self->problem->d; i++)
        x[i] /= self->weight;
    return EM_OK;
}

static em_status start(const em_problem *problem, const em_online_plan *plan, em_learner **learner)
{
    em_context *ctx = problem->ctx;
    size_t size = problem->d * EM_LANES;
    online *self = EM_NEW(ctx, online, 1);
    EM_TRY(ctx->status);
    *self =
        (online){.learner = {.feed = feed, .answer = answer}, .problem = problem, .plan = *plan};
    self->plain = plan->batch == 1 && plan->clip == INFINITY && plan->momentum == 0;
    self->x = EM_NEW(ctx, double, size);
    /* In a projected step theta is x itself. */
    self->theta = !plan->lazy && plan->prox == EM_PROX_EUCLID ? self->x : EM_NEW(ctx, double, size);
    self->total = EM_NEW(ctx, double, size);
    self->buffer = EM_NEW(ctx, double, size);
    self->batch_sum = EM_NEW(ctx, double, plan->batch > 1 ? size : 0);
    self->velocity = EM_NEW(ctx, double, plan->momentum > 0 ? size : 0);
    EM_TRY(ctx->status);
    EM_TRY(em_mirror_init(ctx, problem->domain, plan->prox, EM_LANES, &self->mirror));
    em_broadcast(problem->d, plan->start, self->x);
    begin_stage(self);
    if (plan->path)
        record(self);
    *learner = &self->learner;
    return EM_OK;
}

const em_online_kernels EM_KERNELS(em_online) = {start};
