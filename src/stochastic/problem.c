#include "stochastic/problem.h"

#include "base/bundle.h"
#include "trace/model.h"

#include <math.h>

static size_t variate_count(const em_problem *problem)
{
    return problem->packed_size ? problem->packed_size : problem->draw_size;
}

void em_draw_trials(const em_problem *problem, em_streams *streams, size_t count, double *draws)
{
    if (problem->sampler) {
        problem->sampler->side_by_side(problem->sampler, streams, count, draws);
        return;
    }
    em_random()->fill(streams, problem->law, count * variate_count(problem), draws);
    if (problem->family->prepare)
        problem->family->prepare(problem, count, draws);
}

void em_draw_sample(const em_problem *problem, em_rng *rng, double *plain, double *draws)
{
    if (problem->sampler) {
        problem->sampler->in_turn(problem->sampler, rng, draws);
        return;
    }
    size_t size = variate_count(problem);
    em_rng_fill(rng, problem->law, size * EM_LANES, plain);
    em_rows_to_bundle(size, plain, draws);
    if (problem->family->prepare)
        problem->family->prepare(problem, 1, draws);
}

em_status em_gradient_size(const em_problem *problem, double q, double *size)
{
    enum { DRAWS = 1000 };
    em_context *ctx = problem->ctx;
    double *x = em_new_bundle(ctx, problem->d);
    double *buffer = em_new_bundle(ctx, problem->d);
    double *draw = em_new_bundle(ctx, problem->draw_size);
    EM_TRY(ctx->status);

    /* Fixed streams: the estimate is a property of the problem, not of a study's seed. */
    em_streams directions, trials;
    em_streams_seed(&directions, 0, UINT64_MAX - EM_LANES);
    em_streams_seed(&trials, 0, 1);
    /* A user's draws are those of real trials, so that an error among them can be replayed. */
    em_streams *streams = problem->sampler ? &trials : &directions;
    em_cursor_at(problem, 1, EM_LANES, DRAWS / EM_LANES);
    _Alignas(64) double scale[EM_LANES], norm[EM_LANES];
    double length = 0;
    for (int round = 0; round < DRAWS / EM_LANES; round++) {
        em_random()->fill(&directions, (em_law){EM_NORMAL, 0}, problem->d, x);
        em_lmo(problem->domain, EM_LANES, x, x);
        em_draw_trials(problem, streams, 1, draw);
        em_norm(problem->d, EM_LANES, q, problem->family->gradient(problem, x, draw, scale, buffer),
                norm);
        for (size_t lane = 0; lane < EM_LANES; lane++)
            length = hypot(length, scale[lane] * norm[lane]);
        EM_TRY(ctx->status);
        EM_TRY(em_poll(ctx));
    }
    *size = length / sqrt(DRAWS);
    return EM_OK;
}
