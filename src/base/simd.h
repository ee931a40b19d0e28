/* The vector type of a *.simd.c file, which is compiled once for each instruction set.
 * Every intrinsic lives here; kernels use C operators and these functions. */
#ifndef EM_SIMD_H
#define EM_SIMD_H

#include "base/cpu.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__AVX512F__)
#define EM_WIDTH 8
#define EM_X86(name) _mm512_##name##_pd
#define EM_SLEEF(name, ulp) Sleef_finz_##name##d8_##ulp##avx512f
#elif defined(__AVX2__)
#define EM_WIDTH 4
#define EM_X86(name) _mm256_##name##_pd
#define EM_SLEEF(name, ulp) Sleef_finz_##name##d4_##ulp##avx2
#elif defined(__SSE2__)
#define EM_WIDTH 2
#define EM_X86(name) _mm_##name##_pd
#else
#define EM_WIDTH 2
#endif

#ifdef EM_X86
#include <immintrin.h>
#endif
#ifdef EM_SLEEF
#include <sleef.h>
#endif

#define EM_JOIN_(a, b) a##_##b
#define EM_JOIN(a, b) EM_JOIN_(a, b)
#define EM_KERNELS(name) EM_JOIN(name, EM_LEVEL)
#define EM_INLINE static inline __attribute__((always_inline))

typedef double em_vec __attribute__((vector_size(8 * EM_WIDTH), may_alias));
typedef double em_unaligned __attribute__((vector_size(8 * EM_WIDTH), may_alias, aligned(8)));
typedef int64_t em_mask __attribute__((vector_size(8 * EM_WIDTH))); /* what comparisons give */
typedef uint64_t em_bits __attribute__((vector_size(8 * EM_WIDTH), may_alias));

/* One coordinate of a bundle (cpu.h): `x[i][v]` inside EM_EACH_PART (v). */
enum { EM_PARTS = EM_LANES / EM_WIDTH };
typedef em_vec em_lanes[EM_PARTS];
/* NOLINTNEXTLINE(bugprone-macro-parentheses): v is being declared */
#define EM_EACH_PART(v) _Pragma("GCC unroll 4") for (int v = 0; (v) < EM_PARTS; (v)++)

EM_INLINE em_vec em_splat(double value)
{
    return value - (em_vec){0};
}

EM_INLINE em_vec em_load(const double *from)
{
    return *(const em_unaligned *)from;
}

EM_INLINE void em_store(double *to, em_vec x)
{
    *(em_unaligned *)to = x;
}

/* The first `count` <= EM_WIDTH entries; the rest are `fill`. */
EM_INLINE em_vec em_load_some(const double *from, size_t count, double fill)
{
    em_vec x = em_splat(fill);
#if EM_WIDTH == 8
    return _mm512_mask_loadu_pd(x, (__mmask8)((1U << count) - 1), from);
#elif EM_WIDTH == 4
    em_mask wanted = (em_mask){0, 1, 2, 3} < (int64_t)count;
    return _mm256_blendv_pd(x, _mm256_maskload_pd(from, (__m256i)wanted), (em_vec)wanted);
#else
    for (size_t k = 0; k < EM_WIDTH; k++)
        if (k < count)
            x[k] = from[k];
    return x;
#endif
}

EM_INLINE void em_store_some(double *to, size_t count, em_vec x)
{
#if EM_WIDTH == 8
    _mm512_mask_storeu_pd(to, (__mmask8)((1U << count) - 1), x);
#else
    for (size_t k = 0; k < EM_WIDTH; k++)
        if (k < count)
            to[k] = x[k];
#endif
}

EM_INLINE em_vec em_select(em_mask when, em_vec yes, em_vec no)
{
#if EM_WIDTH == 4
    return _mm256_blendv_pd(no, yes, (em_vec)when);
#else
    return (em_vec)((when & (em_mask)yes) | (~when & (em_mask)no));
#endif
}

/* x where the mask holds, 0 elsewhere. */
EM_INLINE em_vec em_keep(em_mask when, em_vec x)
{
    return (em_vec)(when & (em_mask)x);
}

/* Bit k says whether the mask holds in element k. */
EM_INLINE unsigned em_which(em_mask when)
{
#if EM_WIDTH == 8
    return _mm512_movepi64_mask((__m512i)when);
#elif defined(EM_X86)
    return (unsigned)EM_X86(movemask)((em_vec)when);
#else
    unsigned bits = 0;
    for (int k = 0; k < EM_WIDTH; k++)
        bits |= (unsigned)(when[k] < 0) << k;
    return bits;
#endif
}

/* Bit by bit, in one instruction where the processor has it: whether an odd number of three bits
 * are set, the borrow of b - a - c, and a ? b : c. */
#if EM_WIDTH == 8
#define EM_GATE(table, formula)                                                                    \
    (em_bits) _mm512_ternarylogic_epi64((__m512i)a, (__m512i)b, (__m512i)c, table)
#else
#define EM_GATE(table, formula) (formula)
#endif

EM_INLINE em_bits em_odd(em_bits a, em_bits b, em_bits c)
{
    return EM_GATE(0x96, a ^ (b ^ c));
}

EM_INLINE em_bits em_borrow(em_bits a, em_bits b, em_bits c)
{
    return EM_GATE(0xB2, (a & c) | ((a ^ c) & ~b));
}

EM_INLINE em_bits em_choose(em_bits a, em_bits b, em_bits c)
{
    return EM_GATE(0xCA, c ^ (a & (b ^ c)));
}

EM_INLINE em_vec em_abs(em_vec x)
{
    return (em_vec)((em_mask)x & INT64_MAX);
}

EM_INLINE em_vec em_copysign(em_vec size, em_vec sign)
{
    return (em_vec)(((em_mask)size & INT64_MAX) | ((em_mask)sign & INT64_MIN));
}

/* em_max and em_min give b when either is NaN. */
EM_INLINE em_vec em_max(em_vec a, em_vec b)
{
#ifdef EM_X86
    return EM_X86(max)(a, b);
#else
    return em_select(a > b, a, b);
#endif
}

EM_INLINE em_vec em_min(em_vec a, em_vec b)
{
#ifdef EM_X86
    return EM_X86(min)(a, b);
#else
    return em_select(a < b, a, b);
#endif
}

/* a b + c, rounded once where the processor can. */
EM_INLINE em_vec em_fma(em_vec a, em_vec b, em_vec c)
{
#if EM_WIDTH >= 4
    return EM_X86(fmadd)(a, b, c);
#else
    return a * b + c;
#endif
}

/* Twice as many floats, in the same register. */
typedef float em_floats __attribute__((vector_size(8 * EM_WIDTH), may_alias));

EM_INLINE em_floats em_fma_floats(em_floats a, em_floats b, em_floats c)
{
#if EM_WIDTH == 8
    return _mm512_fmadd_ps(a, b, c);
#elif EM_WIDTH == 4
    return _mm256_fmadd_ps(a, b, c);
#else
    return a * b + c;
#endif
}

EM_INLINE double em_total(em_vec x)
{
#if EM_WIDTH == 8
    return _mm512_reduce_add_pd(x);
#elif EM_WIDTH == 4
    return (x[0] + x[2]) + (x[1] + x[3]);
#else
    return x[0] + x[1];
#endif
}

EM_INLINE double em_largest(em_vec x)
{
    double largest = x[0];
    for (int k = 1; k < EM_WIDTH; k++)
        largest = x[k] > largest ? x[k] : largest;
    return largest;
}

EM_INLINE em_vec em_by_element(double (*function)(double), em_vec x)
{
    for (int k = 0; k < EM_WIDTH; k++)
        x[k] = function(x[k]);
    return x;
}

EM_INLINE em_vec em_sqrt(em_vec x)
{
#ifdef EM_X86
    return EM_X86(sqrt)(x);
#else
    return em_by_element(sqrt, x);
#endif
}

/* 1 / sqrt(x) to 1e-4, for first guesses. */
EM_INLINE em_vec em_rough_inverse_sqrt(em_vec x)
{
#if EM_WIDTH == 8
    return _mm512_rsqrt14_pd(x);
#else
    return 1 / em_sqrt(x);
#endif
}

/* 1 / sqrt(x) to a few ulp for a positive normal x, sparing the divider where it can. */
EM_INLINE em_vec em_quick_inverse_sqrt(em_vec x)
{
    em_vec guess = em_rough_inverse_sqrt(x), error = em_fma(-x * guess, guess, em_splat(1));
    em_vec series = em_fma(error, em_fma(error, em_splat(0.3125), em_splat(0.375)), em_splat(0.5));
    return EM_WIDTH < 8 ? guess : em_fma(guess * error, series, guess);
}

/* SLEEF on wide vectors; on two elements libm is the faster. */
#ifdef EM_SLEEF
#define EM_MATH(name, ulp, x) EM_SLEEF(name, ulp)(x)
#else
#define EM_MATH(name, ulp, x) em_by_element(name, x)
#endif
#define em_exp(x) EM_MATH(exp, u10, x)
#define em_expm1(x) EM_MATH(expm1, u10, x)
#define em_log(x) EM_MATH(log, u35, x)
#define em_log1p(x) EM_MATH(log1p, u10, x)
#define em_sin(x) EM_MATH(sin, u35, x)
#define em_cos(x) EM_MATH(cos, u35, x)
#define em_tanh(x) EM_MATH(tanh, u35, x)

EM_INLINE em_vec em_pow(em_vec x, em_vec y)
{
#ifdef EM_SLEEF
    return EM_SLEEF(pow, u10)(x, y);
#else
    for (int k = 0; k < EM_WIDTH; k++)
        x[k] = pow(x[k], y[k]);
    return x;
#endif
}

#endif
