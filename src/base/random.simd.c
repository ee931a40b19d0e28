#include "base/random.h"

#include "base/simd.h"
#include "base/ziggurat.h"

enum { BLOCK_ROWS = 128 }; /* words that stay in the first cache until they are shaped */

typedef uint64_t word __attribute__((may_alias));

EM_INLINE em_vec uniform(em_bits bits)
{
    return (em_vec)(bits >> 12 | 0x3FF0000000000000U) - (1 - 0x1p-53);
}

EM_INLINE em_vec normal(const word *words, em_bits bits, const double *widths)
{
    em_vec width;
#pragma GCC unroll 8
    for (int k = 0; k < EM_WIDTH; k++)
        width[k] = widths[words[k] % EM_ZIGGURAT_SLOTS];
    em_vec x = (width + width) * (uniform(bits) - 0.5);
    unsigned missed = em_which(width == 0);
    if (__builtin_expect(missed != 0, 0)) {
        double patched[EM_WIDTH];
        em_store(patched, x);
        for (; missed; missed &= missed - 1)
            patched[__builtin_ctz(missed)] = em_ziggurat_rest(words[__builtin_ctz(missed)]);
        x = em_load(patched);
    }
    return x;
}

/* Bailey's polar form, with the angle from a hash of the word. */
EM_INLINE em_vec student(em_bits bits, double df)
{
    em_bits angle = bits;
    EM_SPLITMIX(angle, 0);
    em_vec square = df * em_expm1(em_log(uniform(bits)) * (-2 / df));
    return em_sqrt(square) * em_cos(M_PI * uniform(angle));
}

EM_INLINE em_vec variate(em_law_kind kind, double parameter, const double *at, const double *widths)
{
    em_bits bits = (em_bits)em_load(at);
    switch (kind) {
    case EM_NORMAL:
        return normal((const word *)at, bits, widths);
    case EM_EXPONENTIAL:
        return -em_log(uniform(bits));
    case EM_LAPLACE:
        return em_copysign(em_log(uniform(bits)), (em_vec)(bits << 63));
    case EM_STUDENT:
        return student(bits, parameter);
    case EM_SIGN:
        return em_copysign(em_splat(1), 0.5 * (1 + parameter) - uniform(bits));
    case EM_BERNOULLI:
        return em_keep(uniform(bits) < parameter, em_splat(1));
    case EM_INDEX: /* from 2^52 up, a sum rounds to a whole number */
        return em_min(em_max(parameter * uniform(bits) + (0x1p52 - 0.5), em_splat(0x1p52)),
                      em_splat(0x1p52 + parameter - 1)) -
               0x1p52;
    default:
        return uniform(bits);
    }
}

EM_INLINE void shape_as(em_law_kind kind, double parameter, size_t count, double *words)
{
    const double *widths = kind == EM_NORMAL ? em_ziggurat_widths() : NULL;
    size_t i = 0;
    for (; i + EM_WIDTH <= count; i += EM_WIDTH)
        em_store(words + i, variate(kind, parameter, words + i, widths));
    if (i < count) {
        double last[EM_WIDTH];
        em_store(last, em_load_some(words + i, count - i, 0));
        em_store_some(words + i, count - i, variate(kind, parameter, last, widths));
    }
}

static void shape(em_law law, size_t count, double *words)
{
    /* The cheap laws get a loop of their own; for the rest the switch costs nothing. */
    if (law.kind == EM_NORMAL)
        shape_as(EM_NORMAL, 0, count, words);
    else if (law.kind == EM_UNIFORM)
        shape_as(EM_UNIFORM, 0, count, words);
    else if (law.kind == EM_SIGN)
        shape_as(EM_SIGN, law.parameter, count, words);
    else if (law.kind == EM_BERNOULLI)
        shape_as(EM_BERNOULLI, law.parameter, count, words);
    else if (law.kind != EM_WORD)
        shape_as(law.kind, law.parameter, count, words);
}

static void make_words(em_streams *streams, size_t rows, em_lanes *out)
{
    em_bits state[EM_PARTS][4];
    EM_EACH_PART (v)
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++)
            state[v][k] = ((em_bits *)streams->state[k])[v];
    for (size_t i = 0; i < rows; i++) {
        EM_EACH_PART (v) {
            em_bits bits;
            EM_XOSHIRO(state[v], bits);
            out[i][v] = (em_vec)bits;
        }
    }
    EM_EACH_PART (v)
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++)
            ((em_bits *)streams->state[k])[v] = state[v][k];
}

static void fill(em_streams *streams, em_law law, size_t rows, double *bundle)
{
    for (size_t start = 0; start < rows; start += BLOCK_ROWS) {
        size_t size = rows - start < BLOCK_ROWS ? rows - start : BLOCK_ROWS;
        make_words(streams, size, (em_lanes *)bundle + start);
        shape(law, size * EM_LANES, bundle + start * EM_LANES);
    }
}

const em_random_kernels EM_KERNELS(em_random) = {fill, shape};
