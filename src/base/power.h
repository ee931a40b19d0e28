/* x^y within 1 ulp, as em_pow is, but several times as fast for a modest y. The sums of a high and
 * a low part need an em_fma that rounds once. */
#ifndef EM_POWER_H
#define EM_POWER_H

#include "base/simd.h"

enum { EM_MODEST_EXPONENT = 8 };

/* ln 2 in two parts; the first times any exponent of a double is exact. */
static const double EM_LN2_HIGH = 0x1.62e42fee00000p-1, EM_LN2_LOW = 0x1.a39ef35793c76p-33;
static const double EM_TO_WHOLE = 0x1.8p52; /* adding it leaves an integer in the low bits */

/* An even count of terms, in two chains that need not wait for each other. */
EM_INLINE em_vec em_series(em_vec x, const double *terms, int count)
{
    em_vec even = em_splat(terms[count - 2]), odd = em_splat(terms[count - 1]), square = x * x;
#pragma GCC unroll 8
    for (int k = count - 4; k >= 0; k -= 2) {
        even = em_fma(even, square, em_splat(terms[k]));
        odd = em_fma(odd, square, em_splat(terms[k + 1]));
    }
    return em_fma(odd, x, even);
}

/* ln x = the result + *low, to about 2^-59, for a positive normal x, by the series of atanh. */
EM_INLINE em_vec em_long_log(em_vec x, em_vec *low)
{
    static const double terms[] = {2.0 / 3,  2.0 / 5,  2.0 / 7,  2.0 / 9,  2.0 / 11,
                                   2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19, 2.0 / 21};
    em_bits one = (em_bits)em_splat(1);
    em_bits biased = ((em_bits)x + (one - (em_bits)em_splat(M_SQRT1_2))) >> 52;
    em_vec f = (em_vec)((em_bits)x + one - (biased << 52)) - 1;
    em_vec k = (em_vec)(biased + (em_bits)em_splat(EM_TO_WHOLE)) - (EM_TO_WHOLE + 1023);
    em_vec inverse = 1 / (2 + f), s = f * inverse, square = s * s,
           series = em_series(square, terms, 10);
    em_vec s_low = em_fma(-s, f, f - 2 * s) * inverse;
    em_vec whole = k * EM_LN2_HIGH, head = whole + 2 * s;
    em_vec small = em_fma(s_low, 2 + 2 * square, k * EM_LN2_LOW) + (whole - head + 2 * s);
    em_vec tail = em_fma(s * square, series, small), high = head + tail;
    *low = head - high + tail;
    return high;
}

/* e^(t + low) for |t| < 700 and a tiny `low`. */
EM_INLINE em_vec em_long_exp(em_vec t, em_vec low)
{
    static const double terms[] = {1.0 / 2,        1.0 / 6,         1.0 / 24,
                                   1.0 / 120,      1.0 / 720,       1.0 / 5040,
                                   1.0 / 40320,    1.0 / 362880,    1.0 / 3628800,
                                   1.0 / 39916800, 1.0 / 479001600, 1.0 / 6227020800};
    em_vec rounded = em_fma(t, em_splat(M_LOG2E), em_splat(EM_TO_WHOLE)), k = EM_TO_WHOLE - rounded;
    em_vec head = em_fma(k, em_splat(EM_LN2_HIGH), t), tail = em_fma(k, em_splat(EM_LN2_LOW), low);
    em_vec r = head + tail, series = em_series(r, terms, 12), sum = 1 + r;
    sum += em_fma(r * r, series, em_fma(head - r + tail, sum, 1 - sum + r));
    return (em_vec)((em_bits)sum + ((em_bits)rounded << 52));
}

/* For |y| <= EM_MODEST_EXPONENT. No element's result depends on its neighbours. */
EM_INLINE em_vec em_modest_pow(em_vec x, em_vec y)
{
    em_vec low, high = em_long_log(x, &low), t = y * high;
    em_vec power = em_long_exp(t, em_fma(y, low, em_fma(y, high, -t)));
    /* Within these bounds neither x nor its power is near the ends of the range. */
    em_mask usual = em_min(em_splat(0x1p120), em_max(em_splat(0x1p-120), x)) - x == 0;
    return em_which(~usual) ? em_select(usual, power, em_pow(x, y)) : power;
}

#endif
