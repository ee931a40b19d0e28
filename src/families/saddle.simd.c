/* saddle: a growth problem for each side, coupled by b <x, y> on the coordinates that both have. */
#include "stochastic/saddle.h"

#include "base/vector.h"
#include "families/lanes.h"

#include <string.h>

typedef struct {
    em_problem sides[2];
    size_t at[2], shared;
    double *sums; /* work space for one side */
} coupled;

/* The mean of f over n draws with these sums; F itself has no sums. */
typedef struct {
    const em_problem *problem;
    const double *sums;
    double n;
} mean_payoff;

static em_status init(em_problem *problem)
{
    const em_parameters *given = &problem->parameters;
    coupled *self = problem->state = EM_NEW(problem->ctx, coupled, 1);
    EM_TRY(problem->ctx->status);
    const em_set *sets = problem->domain->parts;
    EM_EACH_SIDE (side) {
        double gamma = side == EM_X ? given->gamma : given->gamma_y;
        self->sides[side] =
            (em_problem){problem->ctx, em_growth(), &sets[side], sets[side].d,
                         .parameters = {.a = 1, .gamma = gamma, .s = gamma * given->s}};
    }
    self->at[EM_Y] = sets[EM_X].d;
    self->shared = sets[EM_X].d < sets[EM_Y].d ? sets[EM_X].d : sets[EM_Y].d;
    self->sums = EM_NEW(problem->ctx, double, problem->d);
    return init_summed(problem, (em_law){EM_NORMAL, 0});
}

static const double *gradient(const em_problem *problem, const double *z, const double *draw,
                              double *scale, double *buffer)
{
    const coupled *self = problem->state;
    EM_EACH_SIDE (side) {
        size_t at = self->at[side] * EM_LANES;
        em_growth()->gradient(&self->sides[side], z + at, draw + at, scale, buffer + at);
    }
    size_t n = self->at[EM_Y];
    double b = problem->parameters.b;
    for (size_t i = 0; i < self->shared; i++)
        EM_EACH_PART (v) {
            AT(buffer, i, v) += b * AT(z, n + i, v);
            AT(buffer, n + i, v) -= b * AT(z, i, v);
        }
    return buffer;
}

static void loss(const em_problem *problem, const double *z, const double *draw, double *value)
{
    const coupled *self = problem->state;
    size_t at = self->at[EM_Y] * EM_LANES;
    em_lanes of_x, of_y;
    em_growth()->loss(&self->sides[EM_X], z, draw, (double *)of_x);
    em_growth()->loss(&self->sides[EM_Y], z + at, draw + at, (double *)of_y);
    dot_lanes(self->shared, z, z + at, value);
    EM_EACH_PART (v)
        PART(value, v) = of_x[v] - of_y[v] + problem->parameters.b * PART(value, v);
}

/* The linear term that pulls one side away from 0: its noise, and the other side's point. */
static void pull_on(const mean_payoff *mean, em_side side, const double *z, double *pull)
{
    const coupled *self = mean->problem->state;
    const em_problem *own = &self->sides[side];
    if (mean->sums)
        em_scale(own->d, own->parameters.s / mean->n, mean->sums + self->at[side], pull);
    else
        em_fill(own->d, 0, pull);
    em_axpy(self->shared, -em_side_sign(side) * mean->problem->parameters.b,
            z + self->at[em_opponent(side)], pull);
}

static double mean_value(void *data, const double *z, double *field)
{
    const mean_payoff *mean = data;
    const coupled *self = mean->problem->state;
    /* Each side's pull counts the coupling once. */
    double value = -mean->problem->parameters.b * em_dot(self->shared, z, z + self->at[EM_Y]);
    EM_EACH_SIDE (side) {
        const em_problem *own = &self->sides[side];
        size_t at = self->at[side];
        pull_on(mean, side, z, self->sums);
        value += em_side_sign(side) * (em_growth()->excess(own, z + at, field + at) -
                                       em_dot(own->d, self->sums, z + at));
        em_axpy(own->d, -1, self->sums, field + at);
    }
    return value;
}

static void mean_reply(void *data, em_side side, double *z)
{
    const mean_payoff *mean = data;
    const coupled *self = mean->problem->state;
    em_problem own = self->sides[side];
    own.parameters.s = 1;
    pull_on(mean, side, z, self->sums);
    em_growth()->minimise(&own, &(em_goal){.tilt = self->sums}, 1, self->sums, z + self->at[side]);
}

static double payoff(const em_problem *problem, const double *z, double *field)
{
    return mean_value(&(mean_payoff){problem, NULL, 1}, z, field);
}

static void reply(const em_problem *problem, em_side side, double *z)
{
    mean_reply(&(mean_payoff){problem, NULL, 1}, side, z);
}

static bool folds_for(const em_problem *problem, const em_goal *goal)
{
    (void)problem;
    return goal->mu == 0;
}

static em_status minimise(const em_problem *problem, const em_goal *goal, size_t n,
                          const double *sums, double *z)
{
    em_monitor monitor;
    em_bracket bracket;
    EM_TRY(em_goal_bracket(problem, goal, &monitor, &bracket));
    monitor.patience = INFINITY;
    mean_payoff mean = {problem, sums, (double)n};
    EM_TRY(em_saddle_level(&(em_saddle){&bracket, &mean, mean_value, 1, .reply = mean_reply}));
    return em_goal_answer(&bracket, z);
}

const em_family EM_KERNELS(em_coupled) = {.init = init,
                                          .gradient = gradient,
                                          .loss = loss,
                                          .excess = em_duality_gap,
                                          .folds_for = folds_for,
                                          .fold = fold_sum,
                                          .minimise = minimise,
                                          .solve = em_sample_saddle,
                                          .payoff = payoff,
                                          .reply = reply};
