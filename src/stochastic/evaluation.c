#include "stochastic/evaluation.h"

#include "base/vector.h"
#include "convex/black_box.h"
#include "stochastic/saddle.h"

#include <math.h>

enum { CHUNK_DOUBLES = 3072, LEAST_CHUNK = 16, MOST_STORED = 1 << 19 };

/* Hands out the sample a chunk of bundles at a time. */
typedef struct {
    const em_evaluation *sample;
    size_t chunk, done;
    bool stored, filled;
    em_streams streams;
    double *room, *x, *buffer, *sums, *losses;
} reader;

static double size_of(const em_evaluation *sample)
{
    return (double)(sample->length * sample->block_count * EM_LANES);
}

static em_status open_reader(const em_evaluation *sample, bool may_store, reader *self)
{
    const em_problem *problem = sample->problem;
    size_t size = problem->draw_size * EM_LANES, total = sample->length * sample->block_count;
    *self = (reader){.sample = sample, .stored = may_store && total <= MOST_STORED / size};
    self->chunk = CHUNK_DOUBLES / size + (size < MOST_STORED / LEAST_CHUNK ? LEAST_CHUNK : 1);
    self->room = em_alloc(problem->ctx, self->stored ? total : self->chunk, size * sizeof(double));
    self->x = em_new_bundle(problem->ctx, problem->d);
    self->buffer = em_new_bundle(problem->ctx, problem->d);
    self->sums = em_new_bundle(problem->ctx, problem->d);
    self->losses = em_new_bundle(problem->ctx, self->chunk);
    return problem->ctx->status;
}

/* The number of bundles now at `draws`; 0 at the end of a pass, or after a failure. */
static size_t read_chunk(reader *self, const double **draws)
{
    const em_evaluation *sample = self->sample;
    const em_problem *problem = sample->problem;
    size_t block = self->done / sample->length, left = sample->length - self->done % sample->length;
    if (block == sample->block_count || em_poll(problem->ctx) || problem->ctx->status) {
        self->done = 0;
        self->filled = self->stored;
        return 0;
    }
    if (left == sample->length) {
        uint64_t trial = 1 + (sample->first_block + block) * EM_LANES;
        em_streams_seed(&self->streams, sample->seed, trial);
        em_cursor_at(problem, trial, EM_LANES, sample->length);
    }
    size_t count = left < self->chunk ? left : self->chunk;
    double *room = self->room + (self->stored ? self->done * problem->draw_size * EM_LANES : 0);
    if (!self->filled)
        em_draw_trials(problem, &self->streams, count, room);
    self->done += count;
    *draws = room;
    return count;
}

/* The chunk's share of the mean loss at self->x. */
static double share_of_mean(reader *self, size_t count, const double *draws)
{
    const em_evaluation *sample = self->sample;
    const em_problem *problem = sample->problem;
    for (size_t k = 0; k < count; k++)
        problem->family->loss(problem, self->x, draws + k * problem->draw_size * EM_LANES,
                              self->losses + k * EM_LANES);
    return em_sum(count * EM_LANES, self->losses) / size_of(sample);
}

/* The points, a bundle at a time, for a family that scores many at once. */
typedef struct {
    size_t count, bundles; /* no bundles once the family has declined */
    double *points, *sums;
} crowd;

static em_status gather(const em_problem *problem, size_t count, const double *points, crowd *all)
{
    size_t d = problem->d, bundles = (count + EM_LANES - 1) / EM_LANES;
    *all =
        (crowd){.count = count, .bundles = problem->family->add_losses && count > 4 ? bundles : 0};
    all->points = em_new_bundle(problem->ctx, all->bundles * d);
    all->sums = em_new_bundle(problem->ctx, all->bundles);
    EM_TRY(problem->ctx->status);
    for (size_t k = 0; k < all->bundles * EM_LANES; k++)
        for (size_t i = 0; i < d; i++)
            all->points[(k / EM_LANES * d + i) * EM_LANES + k % EM_LANES] =
                points[(k < count ? k : 0) * d + i];
    return EM_OK;
}

static bool score_crowd(const em_evaluation *sample, crowd *all, size_t count, const double *draws,
                        double *means)
{
    const em_problem *problem = sample->problem;
    em_fill(all->bundles * EM_LANES, 0, all->sums);
    for (size_t k = 0; k < count && all->bundles > 0; k++)
        if (!problem->family->add_losses(problem, all->bundles, all->points,
                                         draws + k * problem->draw_size * EM_LANES, all->sums))
            all->bundles = 0;
    if (all->bundles > 0)
        em_axpy(all->count, 1 / size_of(sample), all->sums, means);
    return all->bundles > 0;
}

em_status em_evaluation_means(const em_evaluation *sample, size_t count, const double *points,
                              double *means)
{
    size_t d = sample->problem->d;
    reader self;
    crowd all;
    EM_TRY(open_reader(sample, false, &self));
    EM_TRY(gather(sample->problem, count, points, &all));
    for (size_t i = 0; i < count; i++)
        means[i] = em_first_nonfinite(d, points + i * d, false) < d ? NAN : 0;
    const double *draws;
    for (size_t bundles; (bundles = read_chunk(&self, &draws));) {
        if (score_crowd(sample, &all, bundles, draws, means))
            continue;
        for (size_t i = 0; i < count && !em_stop_signal; i++) {
            if (!isnan(means[i])) {
                em_broadcast(d, points + i * d, self.x);
                means[i] += share_of_mean(&self, bundles, draws);
            }
        }
    }
    EM_TRY(em_poll(sample->problem->ctx));
    return sample->problem->ctx->status;
}

static em_status evaluate(void *data, const double *x, double *value, double *gradient)
{
    reader *self = data;
    const em_evaluation *sample = self->sample;
    const em_problem *problem = sample->problem;
    _Alignas(64) double scale[EM_LANES];
    em_broadcast(problem->d, x, self->x);
    em_fill(problem->d * EM_LANES, 0, self->sums);
    *value = 0;
    const double *draws;
    for (size_t bundles; (bundles = read_chunk(self, &draws));) {
        *value += share_of_mean(self, bundles, draws);
        for (size_t k = 0; k < bundles; k++, draws += problem->draw_size * EM_LANES) {
            const double *direction =
                problem->family->gradient(problem, self->x, draws, scale, self->buffer);
            em_sample_kernels()->accumulate(problem->d, scale, direction, self->sums);
        }
    }
    for (size_t i = 0; i < problem->d; i++)
        gradient[i] = em_sum(EM_LANES, self->sums + i * EM_LANES) / size_of(sample);
    return problem->ctx->status;
}

em_status em_evaluation_minimise(const em_evaluation *sample, em_monitor *monitor, double *x)
{
    reader self;
    EM_TRY(open_reader(sample, true, &self));
    return em_minimise_on(sample->problem->domain, evaluate, &self, monitor, x);
}

static double mean_payoff(void *data, const double *z, double *field)
{
    double value;
    evaluate(data, z, &value, field);
    return value;
}

em_status em_evaluation_replies(const em_evaluation *sample, size_t count, const double *points,
                                double *pairs)
{
    const em_problem *problem = sample->problem;
    size_t d = problem->d;
    reader self;
    EM_TRY(open_reader(sample, true, &self));
    const em_scratch *mark = problem->ctx->scratch;
    for (size_t k = 0; k < 2 * count; k++) {
        double *pair = pairs + k * d;
        em_scale(d, 1, points + k / 2 * d, pair);
        if (em_first_nonfinite(d, pair, false) == d)
            EM_TRY(em_search_for_reply(problem, (em_saddle){.data = &self, mean_payoff},
                                       k % 2 ? EM_Y : EM_X, 1e-5, pair));
        em_release(problem->ctx, mark);
    }
    return EM_OK;
}

static em_status evaluate_excess(void *data, const double *x, double *value, double *slope)
{
    const em_problem *problem = data;
    *value = problem->family->excess(problem, x, slope);
    return problem->ctx->status;
}

em_status em_minimise_excess(const em_problem *problem, em_monitor *monitor, double *x)
{
    return em_minimise_on(problem->domain, evaluate_excess, (void *)problem, monitor, x);
}
