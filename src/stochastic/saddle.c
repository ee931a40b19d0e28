#include "stochastic/saddle.h"

#include "base/vector.h"

#include <math.h>
#include <string.h>

/* Of a reply that has to be searched for, as a share of the size of F and its tangent. */
static const double REPLY_ACCURACY = 1e-11;

em_status em_goal_bracket(const em_problem *problem, const em_goal *goal, em_monitor *monitor,
                          em_bracket *bracket)
{
    const em_set *sets = problem->domain->parts;
    EM_TRY(em_goal_monitor(problem->ctx, goal, monitor));
    return em_bracket_start(monitor, &sets[EM_X], &sets[EM_Y], bracket);
}

em_status em_goal_answer(const em_bracket *bracket, double *z)
{
    memcpy(z, bracket->best, bracket->size * sizeof *z);
    return em_monitor_converged(bracket->monitor) ? EM_OK : em_goal_missed(bracket->monitor);
}

static double payoff(void *data, const double *z, double *field)
{
    const em_problem *problem = data;
    return problem->family->payoff(problem, z, field);
}

em_status em_problem_check_payoff(const em_problem *problem)
{
    em_monitor monitor;
    em_bracket bracket;
    EM_TRY(em_goal_bracket(problem, &(em_goal){0}, &monitor, &bracket));
    return em_saddle_check(&(em_saddle){&bracket, (void *)problem, payoff, .passes = 1});
}

em_status em_search_for_reply(const em_problem *problem, em_saddle saddle, em_side side,
                              double accuracy, double *z)
{
    em_monitor monitor;
    em_bracket bracket;
    EM_TRY(em_goal_bracket(problem, &(em_goal){0}, &monitor, &bracket));
    saddle.bracket = &bracket;
    double value = saddle.evaluate(saddle.data, z, bracket.reply), error;
    double slope = sqrt(em_dot(problem->d, bracket.reply, bracket.reply));
    double size = fabs(value) + slope * em_set_radius2(problem->domain);
    double wanted = accuracy * (size - fabs(value)) + REPLY_ACCURACY * size;
    EM_TRY(em_saddle_reply(&saddle, side, wanted, z, &error));
    /* A gap scored from a poor reply would be too small. */
    if (isfinite(size) && error > fmax(1e-6 * size, 100 * wanted))
        return em_fail(problem->ctx, EM_FAILED,
                       "the duality gap cannot be found: a best reply is only known to %.3g",
                       error);
    return EM_OK;
}

em_status em_problem_reply(const em_problem *problem, em_side side, double *z)
{
    const em_scratch *mark = problem->ctx->scratch;
    if (problem->family->reply)
        problem->family->reply(problem, side, z);
    else
        em_search_for_reply(problem, (em_saddle){.data = (void *)problem, payoff}, side, 0, z);
    em_release(problem->ctx, mark);
    return problem->ctx->status;
}

double em_duality_gap(const em_problem *problem, const double *z, double *gradient)
{
    em_context *ctx = problem->ctx;
    const em_scratch *mark = ctx->scratch;
    size_t d = problem->d, n = problem->domain->parts[EM_X].d;
    double *pair = EM_NEW(ctx, double, 2 * d), gap = 0;
    if (!pair)
        return NAN;
    double *field = pair + d;
    if (gradient)
        em_fill(d, 0, gradient);
    /* The gap is F(x, y's reply) - F(x's reply, y); a part of it leaves out one of the replies. */
    EM_EACH_SIDE (side) {
        bool replies = problem->parameters.part == 0 || problem->parameters.part == 1 + (int)side;
        memcpy(pair, z, d * sizeof *z);
        if (replies && em_problem_reply(problem, side, pair) != EM_OK)
            break;
        double sign = -em_side_sign(side);
        gap += sign * problem->family->payoff(problem, pair, field);
        if (replies)
            em_fill(problem->domain->parts[side].d, 0, field + side * n);
        if (gradient) {
            em_axpy(n, sign, field, gradient);
            em_axpy(d - n, -sign, field + n, gradient + n);
        }
    }
    em_release(ctx, mark);
    return gap;
}

typedef struct {
    em_sample *sample;
    const em_goal *goal;
    double *pull;
} empirical;

static double empirical_payoff(void *data, const double *z, double *field)
{
    const empirical *self = data;
    const em_goal *goal = self->goal;
    double value = NAN;
    em_sample_mean(self->sample, z, &value, field);
    for (size_t side = 0, at = 0; goal->mu > 0 && side < 2; side++) {
        const em_mirror *mirror = &goal->mirror.parts[side];
        size_t d = mirror->set->d;
        double omega;
        em_mirror_value(mirror, z + at, &omega);
        value += em_side_sign(side) * goal->mu * (omega - em_dot(d, goal->tilt + at, z + at));
        em_mirror_gradient(mirror, z + at, self->pull);
        em_axpy(d, -1, goal->tilt + at, self->pull);
        em_axpy(d, goal->mu, self->pull, field + at);
        at += d;
    }
    return value;
}

em_status em_sample_saddle(em_sample *sample, const em_goal *goal, double *z)
{
    const em_problem *problem = sample->problem;
    empirical self = {sample, goal, EM_NEW(problem->ctx, double, problem->d)};
    em_monitor monitor;
    em_bracket bracket;
    EM_TRY(em_goal_bracket(problem, goal, &monitor, &bracket));
    EM_TRY(em_saddle_solve(&(em_saddle){&bracket, &self, empirical_payoff, .passes = 1},
                           EM_SADDLE_AUTO));
    return em_goal_answer(&bracket, z);
}
