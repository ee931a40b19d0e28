/* Random numbers. A stream is xoshiro256++, named by (seed, stream number). Every variate is a
 * function of one 64-bit word, so a stream gives the same draws alone and as a lane of a bundle. */
#ifndef EM_RANDOM_H
#define EM_RANDOM_H

#include "base/cpu.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t state[4];
} em_rng;

/* One stream in each lane. */
typedef struct {
    _Alignas(64) uint64_t state[4][EM_LANES];
} em_streams;

typedef enum {
    EM_UNIFORM, /* on (0, 1), never an end */
    EM_NORMAL,
    EM_EXPONENTIAL,
    EM_LAPLACE,
    EM_STUDENT,   /* parameter: the degrees of freedom */
    EM_SIGN,      /* +-1; parameter: the mean */
    EM_BERNOULLI, /* 0 or 1; parameter: the mean */
    EM_INDEX,     /* 0 .. parameter - 1, each right to 2^-52 in probability */
    EM_WORD       /* the word itself, to be shaped later */
} em_law_kind;

typedef struct {
    em_law_kind kind;
    double parameter;
} em_law;

/* These three serve a word and a vector of words alike. */
#define EM_ROTATE(x, bits) ((x) << (bits) | (x) >> (64 - (bits)))
#define EM_XOSHIRO(s, word)                                                                        \
    do {                                                                                           \
        (word) = EM_ROTATE((s)[0] + (s)[3], 23) + (s)[0];                                          \
        __typeof__(word) shifted = (s)[1] << 17;                                                   \
        (s)[2] ^= (s)[0];                                                                          \
        (s)[3] ^= (s)[1];                                                                          \
        (s)[1] ^= (s)[2];                                                                          \
        (s)[0] ^= (s)[3];                                                                          \
        (s)[2] ^= shifted;                                                                         \
        (s)[3] = EM_ROTATE((s)[3], 45);                                                            \
    } while (0)
#define EM_SPLITMIX(z, position)                                                                   \
    do {                                                                                           \
        (z) += ((position) + 1) * 0x9E3779B97F4A7C15U;                                             \
        (z) = ((z) ^ (z) >> 30) * 0xBF58476D1CE4E5B9U;                                             \
        (z) = ((z) ^ (z) >> 27) * 0x94D049BB133111EBU;                                             \
        (z) ^= (z) >> 31;                                                                          \
    } while (0)

/* The word at `position` of the SplitMix64 sequence that starts from `key`. */
static inline uint64_t em_hash(uint64_t key, uint64_t position)
{
    EM_SPLITMIX(key, position);
    return key;
}

static inline double em_word_to_uniform(uint64_t word)
{
    return ((double)(word >> 12) + 0.5) * 0x1p-52;
}

em_rng em_rng_seed(uint64_t seed, uint64_t stream);

static inline uint64_t em_rng_next(em_rng *rng)
{
    uint64_t word;
    EM_XOSHIRO(rng->state, word);
    return word;
}

static inline double em_rng_uniform(em_rng *rng)
{
    return em_word_to_uniform(em_rng_next(rng));
}

/* Uniform on 0 .. count - 1, each right to 2^-64 in probability. */
static inline uint64_t em_rng_below(em_rng *rng, uint64_t count)
{
    return (uint64_t)((unsigned __int128)em_rng_next(rng) * count >> 64);
}

/* Shuffles `order` in runs of neighbours, each of which stays together. Any remainder stays last.
 */
static inline void em_shuffle_runs(em_rng *rng, size_t count, size_t run, uint32_t *order)
{
    for (size_t k = count / run; k > 1; k--) {
        uint32_t *last = order + (k - 1) * run, *other = order + em_rng_below(rng, k) * run;
        for (size_t s = 0; s < run; s++) {
            uint32_t held = other[s];
            other[s] = last[s];
            last[s] = held;
        }
    }
}

void em_rng_fill(em_rng *rng, em_law law, size_t count, double *out);

/* Lane k becomes stream `first + k`. */
void em_streams_seed(em_streams *streams, uint64_t seed, uint64_t first);

typedef struct {
    /* Fills a bundle of `rows` coordinates, each lane from its own stream. */
    void (*fill)(em_streams *streams, em_law law, size_t rows, double *bundle);
    /* Replaces words, stored in the place of doubles, by their variates. */
    void (*shape)(em_law law, size_t count, double *words);
} em_random_kernels;
EM_DECLARE_KERNELS(em_random_kernels, em_random)

#endif
