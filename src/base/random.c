#include "base/random.h"

#include <string.h>

enum { BLOCK = 1024 }; /* words that stay in the first cache until they are shaped */

em_rng em_rng_seed(uint64_t seed, uint64_t stream)
{
    /* Each round is invertible, so no two (seed, stream) pairs share a state. */
    em_rng rng;
    for (int word = -2; word < 4; word++) {
        uint64_t mixed = seed ^ em_hash(stream, (uint64_t)word);
        seed = stream;
        stream = mixed;
        if (word >= 0)
            rng.state[word] = mixed;
    }
    return rng;
}

void em_streams_seed(em_streams *streams, uint64_t seed, uint64_t first)
{
    for (size_t lane = 0; lane < EM_LANES; lane++) {
        em_rng rng = em_rng_seed(seed, first + lane);
        for (int word = 0; word < 4; word++)
            streams->state[word][lane] = rng.state[word];
    }
}

void em_rng_fill(em_rng *rng, em_law law, size_t count, double *out)
{
    em_rng local = *rng;
    for (size_t start = 0; start < count; start += BLOCK) {
        size_t size = count - start < BLOCK ? count - start : BLOCK;
        for (size_t i = 0; i < size; i++) {
            uint64_t word = em_rng_next(&local);
            memcpy(out + start + i, &word, sizeof word);
        }
        em_random()->shape(law, size, out + start);
    }
    *rng = local;
}
