#include "overfit/packed.h"

#include "base/simd.h"

#include <string.h>

enum { STREAMS = 8 }; /* rows read side by side; the prefetcher follows only so many */

/* ORs some rows into the words, and returns a mask of the entries that are not binary. */
EM_INLINE em_mask pack_rows(size_t first, size_t rows, size_t columns, size_t count,
                            const double *losses, em_bits *words)
{
    em_mask stray = {0};
    em_bits bits = *words, bit = (em_bits){0} + ((uint64_t)1 << first);
#pragma GCC unroll 8
    for (size_t row = first; row < first + rows; row++) {
        const double *from = losses + row * columns;
        em_vec loss = count == EM_WIDTH ? em_load(from) : em_load_some(from, count, 0);
        em_mask errs = loss != 0;
        stray |= errs & ((em_mask)loss ^ (em_mask)em_splat(1));
        bits |= (em_bits)errs & bit;
        bit += bit;
    }
    *words = bits;
    return stray;
}

static bool pack(size_t rows, size_t columns, const double *losses, uint64_t *words)
{
    memset(words, 0, columns * sizeof *words);
    em_mask stray = {0};
    for (size_t first = 0; first < rows; first += STREAMS) {
        size_t some = rows - first < STREAMS ? rows - first : STREAMS, j = 0;
        for (; some == STREAMS && j + EM_WIDTH <= columns; j += EM_WIDTH)
            stray |= pack_rows(first, STREAMS, columns, EM_WIDTH, losses + j, (em_bits *)&words[j]);
        for (; j < columns; j += EM_WIDTH)
            stray |=
                pack_rows(first, some, columns, columns - j < EM_WIDTH ? columns - j : EM_WIDTH,
                          losses + j, (em_bits *)&words[j]);
    }
    return !em_which(stray != 0);
}

static size_t distance(size_t words, const uint64_t *a, const uint64_t *b)
{
    size_t count = 0;
#pragma GCC unroll 4
    for (size_t word = 0; word < words; word++)
        count += (size_t)__builtin_popcountll(a[word] ^ b[word]);
    return count;
}

static size_t overlap(size_t words, const uint64_t *a, const uint64_t *b, const uint64_t *pivot,
                      size_t enough)
{
    size_t count = 0, word = 0;
    for (; word + 8 <= words && count < enough; word += 8)
#pragma GCC unroll 8
        for (size_t i = word; i < word + 8; i++)
            count += (size_t)__builtin_popcountll((a[i] ^ pivot[i]) & (b[i] ^ pivot[i]));
    for (; word < words && count < enough; word++)
        count += (size_t)__builtin_popcountll((a[word] ^ pivot[word]) & (b[word] ^ pivot[word]));
    return count;
}

static void join_digits(size_t count, const uint64_t *digits, size_t stride, double *numbers)
{
    em_bits lane;
    for (int k = 0; k < EM_WIDTH; k++)
        lane[k] = (uint64_t)1 << k;
    enum { GROUP = 8 }; /* vectors that share a broadcast digit */
    for (size_t first = 0; first < 64; first += GROUP * EM_WIDTH) {
        em_vec sums[GROUP] = {0}, value = em_splat(1);
        for (size_t place = 0; place < count; place++) {
            em_bits digit = (em_bits){0} + (digits[place * stride] >> first);
#pragma GCC unroll 8
            for (int v = 0; v < GROUP; v++)
                sums[v] += em_keep((digit & lane << v * EM_WIDTH) != 0, value);
            value += value;
        }
#pragma GCC unroll 8
        for (int v = 0; v < GROUP; v++)
            em_store(numbers + first + v * EM_WIDTH, sums[v]);
    }
}

static uint64_t digit(const double *numbers, double offset, size_t place)
{
    uint64_t word = 0;
    for (size_t lane = 0; lane < 64; lane += EM_WIDTH) {
        /* Adding 2^52 leaves a whole number in the low bits. */
        em_bits whole = (em_bits)(em_load(numbers + lane) + (offset + 0x1p52));
        word |= (uint64_t)em_which((em_mask)(whole << (63 - place))) << lane;
    }
    return word;
}

const em_packed_kernels EM_KERNELS(em_packed) = {pack, distance, overlap, join_digits, digit};
