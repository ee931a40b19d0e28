#include "stochastic/trials.h"

#include <math.h>

enum { CHUNK_DOUBLES = 2048 }; /* half of the first cache, leaving the rest to the learners */

typedef struct {
    em_learner *learner;
    size_t answered;
    double *excess;
} progress;

static size_t next_size(const progress *entry)
{
    return entry->answered < entry->learner->size_count
               ? (size_t)entry->learner->sizes[entry->answered]
               : SIZE_MAX;
}

static double score(const em_problem *problem, const double *x)
{
    for (size_t i = 0; i < problem->d; i++)
        if (!isfinite(x[i]))
            return INFINITY;
    double excess = problem->family->excess(problem, x, NULL);
    if (problem->slack > 0 && excess < -problem->slack && isfinite(excess))
        em_fail(problem->ctx, EM_INVALID,
                "an answer's risk is %.3g below the least risk; correct the problem's `optimum` or "
                "`solution`, or leave it out to have it solved for",
                -excess);
    return !isfinite(excess) ? INFINITY : fmax(excess, 0);
}

static em_status answer(const em_problem *problem, const em_trials *trials, progress *entry,
                        double *x)
{
    for (size_t lane = 0; lane < trials->count; lane++) {
        em_cursor_at(problem, trials->first + lane, 0, next_size(entry));
        EM_TRY(entry->learner->answer(entry->learner, trials, lane, next_size(entry), x));
        for (size_t i = 0; entry->excess && trials->keep_answers && i < problem->d; i++)
            *entry->excess++ = x[i];
        if (entry->excess && !trials->keep_answers)
            *entry->excess++ = score(problem, x);
        EM_TRY(problem->ctx->status);
        EM_TRY(em_poll(problem->ctx));
    }
    entry->answered++;
    return EM_OK;
}

/* Gives every answer that is due after `drawn` draws. `until` becomes the next size that is due. */
static em_status answer_due(const em_problem *problem, const em_trials *trials, progress *entries,
                            size_t count, size_t drawn, size_t *until, double *x)
{
    *until = SIZE_MAX;
    for (progress *entry = entries; entry < entries + count; entry++) {
        while (next_size(entry) == drawn || (!entry->learner->feed && next_size(entry) < SIZE_MAX))
            EM_TRY(answer(problem, trials, entry, x));
        if (next_size(entry) < *until)
            *until = next_size(entry);
    }
    return EM_OK;
}

em_status em_run_trials(const em_problem *problem, const em_trials *trials,
                        em_learner *const *learners, size_t learner_count, double *excess,
                        double *x)
{
    em_context *ctx = problem->ctx;
    size_t chunk = 1 + CHUNK_DOUBLES / (problem->draw_size * EM_LANES + 1);
    for (size_t i = 0; i < learner_count; i++)
        chunk = learners[i]->least_chunk > chunk ? learners[i]->least_chunk : chunk;
    double *draws = EM_NEW(ctx, double, chunk * problem->draw_size * EM_LANES);
    progress *entries = EM_NEW(ctx, progress, learner_count);
    EM_TRY(ctx->status);
    size_t width = trials->count * (trials->keep_answers ? problem->d : 1);
    for (size_t i = 0, row = 0; i < learner_count; row += learners[i++]->size_count)
        entries[i] = (progress){learners[i], 0, excess ? excess + row * width : NULL};

    em_streams streams;
    em_streams_seed(&streams, trials->seed, trials->first);
    for (size_t drawn = 0, until;;) {
        EM_TRY(answer_due(problem, trials, entries, learner_count, drawn, &until, x));
        if (until == SIZE_MAX)
            return EM_OK;
        em_cursor_at(problem, trials->first, trials->count, until);
        while (drawn < until) {
            size_t count = until - drawn < chunk ? until - drawn : chunk;
            em_draw_trials(problem, &streams, count, draws);
            for (size_t i = 0; i < learner_count; i++)
                if (next_size(&entries[i]) < SIZE_MAX)
                    learners[i]->feed(learners[i], count, draws);
            drawn += count;
            EM_TRY(ctx->status);
            EM_TRY(em_poll(ctx));
        }
    }
}
