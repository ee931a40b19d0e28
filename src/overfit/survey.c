#include "overfit/survey.h"

#include "base/linalg.h"
#include "overfit/lookup.h"
#include "overfit/tails.h"

#include <math.h>

#define TASK_SECONDS 0.02
#define MOST_TASKS 65536

static em_status set_limits(em_context *ctx, em_survey *survey)
{
    const em_class *class = survey->tally.class;
    double *limit = EM_NEW(ctx, double, class->levels);
    EM_TRY(ctx->status);
    double objects = (double)class->objects, train = (double)survey->sampling.train;
    em_gap gap = {objects, train, survey->sampling.kind == EM_SPLIT ? objects - train : objects,
                  survey->eps};
    for (size_t level = 0; level < class->levels; level++) {
        double total = class->level_total[level] * (class->bits ? 1 : 1 + EM_SUM_TOLERANCE);
        limit[level] = class->bits ? em_overfit_limit(&gap, total)
                                   : (total - gap.eps * gap.test) * train / objects;
    }
    survey->tally.limit = limit;
    survey->tally.train = survey->sampling.kind == EM_COINS ? objects / 2 : train;
    return EM_OK;
}

/* These two estimate the seconds that one sample takes. */
static double sliced_cost(const em_survey *survey)
{
    const em_tally *tally = &survey->tally;
    const em_class *class = tally->class;
    double gates = (double)(class->differences + 20 * class->columns + 20 * class->objects);
    double read = tally->suprema || em_needs_tags(tally) ? (double)class->levels : 0;
    return 1e-9 * (gates * (em_draws_bits(&survey->sampling) ? 0.0005 : 0.003) + read);
}

static double product_cost(const em_class *class, size_t rows)
{
    double columns = (double)class->columns;
    return 1e-9 * ((0.03 * columns + 2) * (double)rows + columns + (double)class->levels + 10);
}

static bool looks_up(const em_survey *survey)
{
    return !survey->sliced && survey->draws > 0 && em_draws_bits(&survey->sampling);
}

static em_status plan_exact(em_context *ctx, em_survey *survey, double most_seconds)
{
    const em_class *class = survey->tally.class;
    EM_TRY(em_multisets_init(ctx, &survey->sampling, class, &survey->multisets));
    survey->samples = survey->multisets.count;
    survey->seconds = survey->samples * product_cost(class, survey->multisets.rows);

    size_t train = survey->sampling.train;
    double splits = 1;
    for (size_t t = 1; t <= train && t + train <= class->objects && splits < 1e15; t++)
        splits = round(splits * (double)(class->objects + 1 - t) / (double)t);
    survey->sliced = class->bits && survey->sampling.kind == EM_SPLIT &&
                     splits * sliced_cost(survey) < fmin(survey->seconds, most_seconds);
    if (survey->sliced) {
        survey->samples = splits;
        survey->seconds = splits * sliced_cost(survey);
        return em_subsets_init(ctx, &survey->sampling, &survey->subsets);
    }
    if (survey->seconds > most_seconds)
        survey->samples = INFINITY;
    return EM_OK;
}

em_status em_survey_plan(em_context *ctx, em_survey *survey, double most_seconds)
{
    const em_class *class = survey->tally.class;
    EM_TRY(set_limits(ctx, survey));
    if (survey->draws == 0) {
        EM_TRY(plan_exact(ctx, survey, most_seconds));
    } else {
        double drawing =
            em_draws_bits(&survey->sampling) ? 0 : 2e-9 * (double)survey->sampling.train;
        survey->sliced = class->bits;
        survey->samples = survey->draws;
        survey->seconds =
            survey->draws *
            (drawing + (class->bits ? sliced_cost(survey) : product_cost(class, class->objects)));
    }
    double grain = survey->sliced     ? (double)em_round_size(class)
                   : looks_up(survey) ? EM_LOOKUP_BLOCKS * EM_BLOCK
                                      : EM_BLOCK;
    double tasks = fmin(ceil(survey->seconds / TASK_SECONDS), MOST_TASKS);
    survey->task_size = grain * ceil(survey->samples / tasks / grain);
    return EM_OK;
}

void em_weigh_equally(em_block *block, uint64_t count)
{
    for (size_t lane = 0; lane < EM_BLOCK; lane++)
        block->weight[lane] = lane < count;
}

static em_status survey_lookups(em_context *ctx, const em_survey *survey, uint64_t first,
                                uint64_t end, em_block *block, em_tally *tally)
{
    const em_class *class = tally->class;
    size_t size = class->columns * EM_BLOCK;
    double *sums = EM_NEW(ctx, double, EM_LOOKUP_BLOCKS *size);
    uint64_t *words = EM_NEW(ctx, uint64_t, class->objects);
    uint8_t *choices = em_alloc(ctx, EM_LOOKUP_BLOCKS, em_lookup()->room(class->objects));
    EM_TRY(ctx->status);
    while (first < end) {
        size_t blocks = 0;
        for (; blocks < EM_LOOKUP_BLOCKS && first + blocks * EM_BLOCK < end; blocks++) {
            em_draw_bits(&survey->sampling, first / EM_BLOCK + blocks, words);
            em_lookup()->choose(class->objects, words, blocks, choices);
            EM_TRY(em_poll(ctx));
        }
        em_lookup()->sum(class, blocks, choices, sums);
        EM_TRY(em_poll(ctx));
        for (size_t i = 0; i < blocks; i++, first += EM_BLOCK) {
            em_weigh_equally(block, end - first);
            em_tallying()->gather(tally, sums + i * size, block);
            em_tallying()->add(tally, block);
        }
    }
    return EM_OK;
}

static em_status survey_products(em_context *ctx, const em_survey *survey, uint64_t first,
                                 uint64_t end, em_block *block, em_tally *tally)
{
    const em_class *class = tally->class;
    bool exact = survey->draws == 0;
    size_t rows = exact ? survey->multisets.rows : class->objects;
    double *counts = EM_NEW(ctx, double, EM_BLOCK *rows);
    double *sums = EM_NEW(ctx, double, class->columns *EM_BLOCK);
    size_t *taken = EM_NEW(ctx, size_t, rows + 1);
    EM_TRY(ctx->status);
    for (; first < end; first += EM_BLOCK) {
        em_weigh_equally(block, end - first);
        if (exact)
            em_multisets_fill(&survey->multisets, first,
                              end - first < EM_BLOCK ? end - first : EM_BLOCK, taken, counts,
                              block->weight);
        else
            em_draw_counts(&survey->sampling, first / EM_BLOCK, counts);
        em_matmul(EM_TRANSPOSED, EM_AS_IS, class->columns, EM_BLOCK, rows, 1,
                  exact ? survey->multisets.losses : class->losses, counts, 0, sums);
        em_tallying()->gather(tally, sums, block);
        em_tallying()->add(tally, block);
        EM_TRY(em_poll(ctx));
    }
    return EM_OK;
}

em_status em_survey_run(em_context *ctx, const em_survey *survey, uint64_t task, em_tally *tally)
{
    const em_class *class = survey->tally.class;
    *tally = survey->tally;
    tally->chosen = EM_NEW(ctx, double, class->levels);
    tally->phi = EM_NEW(ctx, double, class->levels);
    tally->psi = EM_NEW(ctx, double, class->levels);
    tally->exceeds = EM_NEW(ctx, double, tally->threshold_count);
    size_t size = (class->levels + 1) * EM_BLOCK;
    em_block block = {.least = EM_NEW(ctx, double, size),
                      .greatest = EM_NEW(ctx, double, tally->suprema || !survey->sliced ? size : 0),
                      .tag = EM_NEW(ctx, double, em_needs_tags(tally) ? size : 0),
                      .slope = survey->sampling.kind == EM_SIGNED ? 0 : 1 / (double)class->objects};
    EM_TRY(ctx->status);
    uint64_t first = task * (uint64_t)survey->task_size;
    uint64_t end = (uint64_t)fmin((double)first + survey->task_size, survey->samples);
    if (survey->sliced)
        return em_survey_sliced(ctx, survey, first, end, &block, tally);
    return (looks_up(survey) ? survey_lookups : survey_products)(ctx, survey, first, end, &block,
                                                                 tally);
}
