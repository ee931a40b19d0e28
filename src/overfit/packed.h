/* Between numbers and bits. Bit i of a word stands for entry i. */
#ifndef EM_OVERFIT_PACKED_H
#define EM_OVERFIT_PACKED_H

#include "base/cpu.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    /* Packs each column of up to 64 rows into a word. False if an entry is neither 0 nor 1.
     * `words` is aligned, with room for EM_LANES more. */
    bool (*pack)(size_t rows, size_t columns, const double *losses, uint64_t *words);
    /* The Hamming distance. */
    size_t (*distance)(size_t words, const uint64_t *a, const uint64_t *b);
    /* On how many objects both differ from `pivot`. The count may stop once it is `enough`. */
    size_t (*overlap)(size_t words, const uint64_t *a, const uint64_t *b, const uint64_t *pivot,
                      size_t enough);
    /* 64 whole numbers from their binary digits; digit p of them all is digits[p * stride]. */
    void (*join_digits)(size_t count, const uint64_t *digits, size_t stride, double *numbers);
    /* One binary digit of 64 whole numbers, after `offset` is added to them. */
    uint64_t (*digit)(const double *numbers, double offset, size_t place);
} em_packed_kernels;
EM_DECLARE_KERNELS(em_packed_kernels, em_packed)

/* Adds each bit of a word to its own one-byte counter. */
static inline void em_add_bits(uint64_t counters[8], uint64_t word)
{
#pragma GCC unroll 8
    for (int shift = 0; shift < 8; shift++)
        counters[shift] += word >> shift & 0x0101010101010101U;
}

static inline size_t em_bit_count(const uint64_t counters[8], size_t bit)
{
    return counters[bit % 8] >> (bit / 8 * 8) & 255;
}

/* How many binary digits a number has. */
static inline size_t em_digits_of(uint64_t number)
{
    return number ? 64 - (size_t)__builtin_clzll(number) : 0;
}

/* A word whose lowest `count` bits are set, for any count. */
static inline uint64_t em_low_bits(int64_t count)
{
    return count >= 64 ? UINT64_MAX : count <= 0 ? 0 : ((uint64_t)1 << count) - 1;
}

#endif
