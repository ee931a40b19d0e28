#include "stochastic/offline.h"

#include "stochastic/sample.h"

#include <string.h>

typedef struct {
    em_learner learner;
    const em_problem *problem;
    em_goal goal;
    const double *start;
    double *summary, *plain_summary;
} offline;

static void fold(em_learner *learner, size_t count, const double *draws)
{
    offline *self = (offline *)learner;
    self->problem->family->fold(self->problem, count, draws, self->summary);
}

static em_status answer_from_summary(em_learner *learner, const em_trials *trials, size_t lane,
                                     size_t n, double *x)
{
    (void)trials;
    offline *self = (offline *)learner;
    const em_problem *problem = self->problem;
    const em_scratch *mark = problem->ctx->scratch;
    em_extract(problem->summary_size, self->summary, lane, self->plain_summary);
    em_status status = problem->family->minimise(problem, &self->goal, n, self->plain_summary, x);
    em_release(problem->ctx, mark);
    return status;
}

/* Each answer starts afresh, so that it does not depend on which other sizes were asked for. */
static em_status answer_from_replay(em_learner *learner, const em_trials *trials, size_t lane,
                                    size_t n, double *x)
{
    offline *self = (offline *)learner;
    const em_problem *problem = self->problem;
    const em_scratch *mark = problem->ctx->scratch;
    em_sample sample;
    EM_TRY(em_sample_init(problem, em_rng_seed(trials->seed, trials->first + lane), n, &sample));
    memcpy(x, self->start, problem->d * sizeof *x);
    em_status status = (problem->family->solve ? problem->family->solve
                                               : em_sample_minimise)(&sample, &self->goal, x);
    em_release(problem->ctx, mark);
    return status;
}

em_status em_offline_start(const em_problem *problem, const em_offline_plan *plan,
                           em_learner **learner)
{
    em_context *ctx = problem->ctx;
    offline *self = EM_NEW(ctx, offline, 1);
    double *tilt = EM_NEW(ctx, double, problem->d);
    EM_TRY(ctx->status);
    self->problem = problem;
    self->start = plan->center;
    self->goal =
        (em_goal){.mu = plan->mu, .tilt = tilt, .delta = plan->delta, .worst = plan->worst};
    EM_TRY(em_mirror_init(ctx, problem->domain, plan->prox, 1, &self->goal.mirror));
    if (plan->mu > 0)
        em_mirror_gradient(&self->goal.mirror, plan->center, tilt);
    *learner = &self->learner;

    const em_family *family = problem->family;
    if (!family->fold || (family->folds_for && !family->folds_for(problem, &self->goal))) {
        self->learner.answer = answer_from_replay;
        return EM_OK;
    }
    self->learner = (em_learner){.feed = fold, .answer = answer_from_summary};
    if (problem->summary_size > 16 * problem->draw_size)
        self->learner.least_chunk = 16;
    self->summary = em_new_bundle(ctx, problem->summary_size);
    self->plain_summary = EM_NEW(ctx, double, problem->summary_size);
    return ctx->status;
}
