#include "base/random.h"
#include "overfit/packed.h"
#include "overfit/sampling.h"

#include <string.h>

enum { DENSITY_DIGITS = 8 };

/* Each bit is set with probability density / 2^DENSITY_DIGITS. */
static uint64_t biased_word(em_rng *rng, unsigned density)
{
    uint64_t word = 0;
    for (int place = __builtin_ctz(density | 1U << DENSITY_DIGITS); place < DENSITY_DIGITS; place++)
        word = density >> place & 1 ? word | em_rng_next(rng) : word & em_rng_next(rng);
    return word;
}

static void count_lanes(size_t objects, const uint64_t *words, size_t counts[EM_BLOCK])
{
    for (size_t first = 0; first < objects; first += 255) {
        uint64_t counters[8] = {0};
        for (size_t i = first; i < first + 255 && i < objects; i++)
            em_add_bits(counters, words[i]);
        for (size_t lane = 0; lane < EM_BLOCK; lane++)
            counts[lane] += em_bit_count(counters, lane);
    }
}

/* Independent bits give the smaller side of a split about the right size, and flips at random
 * places make it exact. Neither step favours an object, so the split is uniform. */
void em_draw_bits(const em_sampling *sampling, uint64_t block, uint64_t *words)
{
    em_rng rng = em_rng_seed(sampling->seed, block);
    size_t objects = sampling->objects, test = objects - sampling->train;
    size_t size = sampling->train < test ? sampling->train : test;
    bool coins = sampling->kind == EM_COINS;
    unsigned density = coins ? 1U << (DENSITY_DIGITS - 1) : (size << DENSITY_DIGITS) / objects;
    for (size_t i = 0; i < objects; i++)
        words[i] = biased_word(&rng, density);
    if (coins)
        return;
    size_t counts[EM_BLOCK] = {0};
    count_lanes(objects, words, counts);
    for (size_t lane = 0; lane < EM_BLOCK; lane++) {
        uint64_t surplus = counts[lane] > size;
        for (size_t left = surplus ? counts[lane] - size : size - counts[lane]; left > 0;) {
            uint64_t *word = words + em_rng_below(&rng, objects);
            uint64_t flip = (*word >> lane & 1) == surplus;
            *word ^= flip << lane;
            left -= flip;
        }
    }
    for (size_t i = 0; size < sampling->train && i < objects; i++)
        words[i] = ~words[i];
}

void em_draw_counts(const em_sampling *sampling, uint64_t block, double *counts)
{
    em_rng rng = em_rng_seed(sampling->seed, block);
    memset(counts, 0, sampling->objects * EM_BLOCK * sizeof *counts);
    for (size_t draw = 0; draw < sampling->train && !em_stop_signal; draw++) {
        uint64_t negative = sampling->kind == EM_SIGNED ? em_rng_next(&rng) : 0;
        for (size_t lane = 0; lane < EM_BLOCK; lane++)
            counts[em_rng_below(&rng, sampling->objects) * EM_BLOCK + lane] +=
                1 - 2 * (int)(negative >> lane & 1);
    }
}
