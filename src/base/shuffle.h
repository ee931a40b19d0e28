/* Moving elements within and between the vectors of a *.simd.c file. */
#ifndef EM_SHUFFLE_H
#define EM_SHUFFLE_H

#include "base/simd.h"

#if EM_WIDTH == 8
#define EM_EACH_ELEMENT(f, a) f(0, a), f(1, a), f(2, a), f(3, a), f(4, a), f(5, a), f(6, a), f(7, a)
#elif EM_WIDTH == 4
#define EM_EACH_ELEMENT(f, a) f(0, a), f(1, a), f(2, a), f(3, a)
#else
#define EM_EACH_ELEMENT(f, a) f(0, a), f(1, a)
#endif

/* Element k is entry place(k, a) of x followed by y. */
#define EM_SHUFFLE(x, y, place, a) __builtin_shufflevector(x, y, EM_EACH_ELEMENT(place, a))

#define EM_FLIPPED(k, bits) (((k) ^ (bits)) % EM_WIDTH)
#define EM_BY_BIT(k, bit) ((k) & (bit) ? (k) + EM_WIDTH : (k))
#define EM_ZIPPED(k, half) ((k) / 2 + (k) % 2 * EM_WIDTH + (half)*EM_WIDTH / 2)

/* Element k is x[k ^ bits], for bits = 1, 2, 3, 4 or 7. */
EM_INLINE em_vec em_flip(em_vec x, int bits)
{
    return bits == 1   ? EM_SHUFFLE(x, x, EM_FLIPPED, 1)
           : bits == 2 ? EM_SHUFFLE(x, x, EM_FLIPPED, 2)
           : bits == 3 ? EM_SHUFFLE(x, x, EM_FLIPPED, 3)
           : bits == 4 ? EM_SHUFFLE(x, x, EM_FLIPPED, 4)
                       : EM_SHUFFLE(x, x, EM_FLIPPED, 7);
}

/* Element k is y[k] if k has the bit, else x[k]. */
EM_INLINE em_vec em_merge(em_vec x, em_vec y, int bit)
{
    return bit == 1   ? EM_SHUFFLE(x, y, EM_BY_BIT, 1)
           : bit == 2 ? EM_SHUFFLE(x, y, EM_BY_BIT, 2)
                      : EM_SHUFFLE(x, y, EM_BY_BIT, 4);
}

/* out[0], out[1] = x[0], y[0], x[1], y[1], ... */
EM_INLINE void em_zip(em_vec x, em_vec y, em_vec *out)
{
    out[0] = EM_SHUFFLE(x, y, EM_ZIPPED, 0);
    out[1] = EM_SHUFFLE(x, y, EM_ZIPPED, 1);
}

/* Moves the elements that are below the pivot ahead of the others, and counts them. */
EM_INLINE size_t em_lows_first(em_vec *x, em_vec pivot)
{
#if EM_WIDTH == 8
    __mmask8 low = _mm512_cmp_pd_mask(*x, pivot, _CMP_LT_OQ);
    size_t count = (size_t)__builtin_popcount(low);
    em_vec highs = em_flip(_mm512_maskz_compress_pd((__mmask8)~low, *x), 7);
    *x = _mm512_mask_compress_pd(highs, low, *x);
    return count;
#elif EM_WIDTH == 4
    /* Each hexadecimal digit, from the right, names the half of an element that comes next. */
    static const uint32_t ORDERS[16] = {0x76543210, 0x76543210, 0x76541032, 0x76543210,
                                        0x76321054, 0x76325410, 0x76105432, 0x76543210,
                                        0x54321076, 0x54327610, 0x54107632, 0x54763210,
                                        0x32107654, 0x32765410, 0x10765432, 0x76543210};
    unsigned low = em_which(*x < pivot);
    __m256i order = _mm256_srlv_epi32(_mm256_set1_epi32((int)ORDERS[low]),
                                      _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
    *x = (em_vec)_mm256_permutevar8x32_epi32((__m256i)*x, order);
    return (size_t)__builtin_popcount(low);
#else
    em_mask low = *x < pivot;
    *x = em_merge(em_min(*x, em_flip(*x, 1)), em_max(*x, em_flip(*x, 1)), 1);
    return (size_t) - (low[0] + low[1]);
#endif
}

#endif
