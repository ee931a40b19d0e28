#include "stats/order.h"

#include "base/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

size_t em_binomial_quantile(size_t n, double p, double level)
{
    /* Masses relative to the first one, which lies too far below the mean to matter. */
    double size = (double)n, odds = p / (1 - p), reach = 10 * sqrt(size * p * (1 - p)) + 25;
    size_t first = (size_t)fmax(0, size * p - reach), last = (size_t)fmin(size, size * p + reach);
    size_t mode = (size_t)fmin(size, (size + 1) * p);
    double mass = 1, total = 0;
    for (size_t k = mode; k > first; k--) {
        if (mass < 1e-200)
            first = k;
        else
            mass *= (double)k / ((size - (double)k + 1) * odds);
    }
    double first_mass = mass;
    for (size_t k = first; k <= last; k++) {
        total += mass;
        mass *= odds * (size - (double)k) / ((double)k + 1);
    }
    size_t k = first;
    mass = first_mass;
    double below = mass;
    for (; k < last && below < level * total * (1 - 1e-12); k++) {
        mass *= odds * (size - (double)k) / ((double)k + 1);
        below += mass;
    }
    return k;
}

typedef struct {
    double value;
    size_t trial;
} entry;

static int by_falling_value(const void *a, const void *b)
{
    double first = ((const entry *)a)->value, second = ((const entry *)b)->value;
    return (first < second) - (first > second);
}

em_status em_bootstrap_ranks(em_context *ctx, const double *const *values, size_t rows,
                             size_t trials, size_t rank, size_t resamples, uint64_t seed,
                             double *out)
{
    entry *sorted = EM_NEW(ctx, entry, rows * trials);
    uint32_t *copies = EM_NEW(ctx, uint32_t, trials);
    EM_TRY(ctx->status);
    for (size_t row = 0; row < rows; row++) {
        for (size_t trial = 0; trial < trials; trial++)
            sorted[row * trials + trial] = (entry){values[row][trial], trial};
        qsort(sorted + row * trials, trials, sizeof *sorted, by_falling_value);
        EM_TRY(em_poll(ctx));
    }
    em_rng rng = em_rng_seed(seed, 0); /* trials are numbered from 1 */
    for (size_t resample = 0; resample < resamples; resample++) {
        memset(copies, 0, trials * sizeof *copies);
        for (size_t i = 0; i < trials; i++)
            copies[em_rng_below(&rng, trials)]++;
        for (size_t row = 0; row < rows; row++) {
            const entry *next = sorted + row * trials;
            for (size_t passed = copies[next->trial]; passed <= trials - rank;)
                passed += copies[(++next)->trial];
            *out++ = next->value;
        }
        EM_TRY(em_poll(ctx));
    }
    return EM_OK;
}
