/* Powers for inner loops. They are inline and skip the special cases, which makes them about twice
 * as fast as SLEEF's; each is good to a few ulp on the range it states. */
#ifndef EM_ELEMENTARY_H
#define EM_ELEMENTARY_H

#include "base/simd.h"

/* Adding this leaves the nearest integer in the low bits. */
static const double ROUNDER = 0x1.8p52;
static const uint64_t BITS_OF_ONE = 0x3ff0000000000000;

EM_INLINE em_vec polynomial(em_vec x, const double *coefficients, int count)
{
    em_vec value = em_splat(coefficients[count - 1]);
#pragma GCC unroll 16
    for (int k = count - 2; k >= 0; k--)
        value = em_fma(value, x, em_splat(coefficients[k]));
    return value;
}

/* With t = k + r and k whole: 2^r = even + odd, 2^-r = even - odd, and k as an exponent field. */
typedef struct {
    em_vec even, odd;
    em_bits exponent;
} em_split_power;

EM_INLINE em_split_power split_power(em_vec t)
{
    /* cosh(r ln 2) and sinh(r ln 2) / r in r^2, interpolated at Chebyshev points of |r| <= 1/2. */
    static const double even[] = {1.0,
                                  0.24022650695910097,
                                  0.009618129107606888,
                                  0.0001540353044173605,
                                  1.321544258792169e-06,
                                  7.072585949269223e-09};
    static const double odd[] = {0.6931471805599453,     0.0555041086648216,
                                 0.0013333558146416936,  1.525273382983612e-05,
                                 1.0178062445845774e-07, 4.4549605981865186e-10};
    em_vec rounded = t + ROUNDER, r = t - (rounded - ROUNDER), square = r * r;
    return (em_split_power){polynomial(square, even, 6), r * polynomial(square, odd, 6),
                            (em_bits)rounded << 52};
}

/* 2^t for t <= 1023. Below 2^-1000 it gives 0, which keeps slow subnormals out of later sums. */
EM_INLINE em_vec two_to(em_vec t)
{
    em_split_power split = split_power(t);
    return em_keep(~(t < -1000), (split.even + split.odd) * (em_vec)(BITS_OF_ONE + split.exponent));
}

/* 2^t - 2^-t without cancellation, and 2^t + 2^-t, for |t| <= 1000. */
EM_INLINE em_vec two_sided_power(em_vec t, em_vec *sum)
{
    em_split_power split = split_power(t);
    em_vec up = (em_vec)(BITS_OF_ONE + split.exponent);
    em_vec down = (em_vec)(BITS_OF_ONE - split.exponent);
    *sum = em_fma(up + down, split.even, (up - down) * split.odd);
    return em_fma(up - down, split.even, (up + down) * split.odd);
}

/* log2 of a positive normal number, by the series of atanh. */
EM_INLINE em_vec binary_log(em_vec x)
{
    static const double series[] = {
        2 * M_LOG2E,      2 * M_LOG2E / 3,  2 * M_LOG2E / 5,  2 * M_LOG2E / 7,  2 * M_LOG2E / 9,
        2 * M_LOG2E / 11, 2 * M_LOG2E / 13, 2 * M_LOG2E / 15, 2 * M_LOG2E / 17, 2 * M_LOG2E / 19};
    em_bits biased = ((em_bits)x + (BITS_OF_ONE - (em_bits)em_splat(M_SQRT1_2))) >> 52;
    em_vec mantissa = (em_vec)((em_bits)x + BITS_OF_ONE - (biased << 52));
    em_vec whole = (em_vec)(biased + (em_bits)em_splat(ROUNDER)) - (ROUNDER + 1023);
    em_vec s = (mantissa - 1) / (mantissa + 1), square = s * s, fourth = square * square;
    em_vec high = polynomial(square, series + 4, 6);
    return em_fma(s, em_fma(fourth * fourth, high, polynomial(square, series, 4)), whole);
}

/* x^e for x > 0, capped at 2^1023; 0 and NaN stay. The error grows with |ln x^e|. */
EM_INLINE em_vec power(em_vec x, double e)
{
    return em_select(x > 0, two_to(em_min(e * binary_log(x), em_splat(1023))), x);
}

/* x^(-1/3) for a positive normal x; finite at 0. */
EM_INLINE em_vec inverse_cbrt(em_vec x)
{
    /* A third of the bits gives 4% accuracy, and each step is of fourth order. */
    em_bits third = (em_bits)x >> 2;
    third += third >> 2;
    third += third >> 4;
    third += third >> 8;
    third += third >> 16;
    em_vec root = (em_vec)(0x553ef00000000000 - third);
#pragma GCC unroll 2
    for (int step = 0; step < 2; step++) {
        static const double series[] = {1.0 / 3, 2.0 / 9, 14.0 / 81};
        em_vec error = em_fma(-x * root, root * root, em_splat(1));
        root = em_fma(root * error, polynomial(error, series, 3), root);
    }
    return root;
}

#endif
