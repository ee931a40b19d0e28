#include "base/elementwise.h"
#include "base/power.h"

typedef em_vec (*formula)(em_vec x, em_vec y, em_vec z);

/* Entry i is data[i & mask], so that one loop serves every spread. */
typedef struct {
    const double *data;
    size_t mask;
} source;

EM_INLINE source open_source(em_operand operand, em_vec *constant)
{
    if (operand.spread != EM_CONSTANT)
        return (source){operand.data, operand.spread == EM_PER_LANE ? EM_LANES - 1 : SIZE_MAX};
    *constant = em_splat(*operand.data);
    return (source){(const double *)constant, 0};
}

EM_INLINE em_vec whole(source from, size_t i)
{
    return em_load(from.data + (i & from.mask));
}

EM_INLINE em_vec part(source from, size_t i, size_t count)
{
    return em_load_some(from.data + (i & from.mask), count, 1);
}

EM_INLINE void map(formula f, int arity, size_t n, const em_operand *operands, double *out)
{
    em_vec constants[EM_MAX_OPERANDS];
    source x = open_source(operands[0], constants);
    source y = arity > 1 ? open_source(operands[1], constants + 1) : x;
    source z = arity > 2 ? open_source(operands[2], constants + 2) : x;
    size_t i = 0;
#pragma GCC unroll 2
    for (; i + EM_WIDTH <= n; i += EM_WIDTH)
        em_store(out + i, f(whole(x, i), whole(y, i), whole(z, i)));
    size_t rest = n - i;
    if (rest)
        em_store_some(out + i, rest, f(part(x, i, rest), part(y, i, rest), part(z, i, rest)));
}

EM_INLINE em_vec indicator(em_mask when)
{
    return em_keep(when, em_splat(1));
}

EM_INLINE em_vec larger(em_vec x, em_vec y)
{
    return em_select(x <= INFINITY, em_max(x, y), x);
}

EM_INLINE em_vec smaller(em_vec x, em_vec y)
{
    return em_select(x <= INFINITY, em_min(x, y), x);
}

EM_INLINE em_vec sigmoid(em_vec x)
{
    em_vec small = em_exp(-em_abs(x));
    return em_select(x > 0, em_splat(1), small) / (1 + small);
}

/* From 2^52 up, every double is whole. */
EM_INLINE em_vec round_down(em_vec x)
{
    em_vec shift = em_keep(em_abs(x) < 0x1p52, em_copysign(em_splat(0x1p52), x));
    em_vec nearest = x + shift - shift;
    return em_copysign(nearest - indicator(nearest > x), x);
}

/* These two cost half as much as SLEEF's, which work in twice the precision. */
EM_INLINE em_vec log_of_one_plus(em_vec x)
{
    em_vec sum = 1 + x, lost = (x - (sum - 1)) / sum;
    return em_copysign(em_log(sum) + em_keep(em_abs(lost) < 1, lost), x);
}

EM_INLINE em_vec exp_less_one(em_vec x)
{
    em_vec series = {0};
    double factorial = 87178291200; /* 14! */
#pragma GCC unroll 16
    for (int k = 14; k >= 2; k--) {
        series = em_fma(series, x, em_splat(1 / factorial));
        factorial /= k;
    }
    return em_copysign(em_select(em_abs(x) < 0.5, em_fma(series * x, x, x), em_exp(x) - 1), x);
}

#define UNUSED __attribute__((unused))
#define FORMULA(name, result)                                                                      \
    EM_INLINE em_vec name##_formula(em_vec x, UNUSED em_vec y, UNUSED em_vec z)                    \
    {                                                                                              \
        return result;                                                                             \
    }
FORMULA(neg, -x)
FORMULA(abs, em_abs(x))
FORMULA(sign, em_select(x != x, x, indicator(x > 0) - indicator(x < 0)))
FORMULA(floor, round_down(x))
FORMULA(ceil, -round_down(-x))
FORMULA(square, (x * x))
FORMULA(cube, (x * x * x))
FORMULA(sqrt, em_sqrt(x))
FORMULA(exp, em_exp(x))
FORMULA(expm1, exp_less_one(x))
FORMULA(log, em_log(x))
FORMULA(log1p, log_of_one_plus(x))
FORMULA(sin, em_sin(x))
FORMULA(cos, em_cos(x))
FORMULA(tanh, em_tanh(x))
FORMULA(sigmoid, sigmoid(x))
FORMULA(softplus, em_max(em_splat(0), x) + log_of_one_plus(em_exp(-em_abs(x))))
FORMULA(isnan, indicator(x != x))
FORMULA(isfinite, indicator(em_abs(x) < INFINITY))
FORMULA(add, x + y)
FORMULA(sub, x - y)
FORMULA(mul, (x * y))
FORMULA(div, x / y)
FORMULA(pow, em_pow(x, y))
FORMULA(modest_pow, em_modest_pow(x, y))
FORMULA(max, larger(x, y))
FORMULA(min, smaller(x, y))
FORMULA(gt, indicator(x > y))
FORMULA(ge, indicator(x >= y))
FORMULA(lt, indicator(x < y))
FORMULA(le, indicator(x <= y))
FORMULA(eq, indicator(x == y))
FORMULA(ne, indicator(x != y))
FORMULA(where, em_select(x != 0, y, z))
FORMULA(clip, smaller(larger(x, y), z))

/* The usual exponents cost a small fraction of a general power. False for any other. */
static bool simple_power(size_t n, const em_operand *operands, double *out)
{
    double exponent = operands[1].spread == EM_CONSTANT ? *operands[1].data : NAN;
    if (exponent == 2)
        map(square_formula, 1, n, operands, out);
    else if (exponent == 3)
        map(cube_formula, 1, n, operands, out);
    else if (exponent == 0.5)
        map(sqrt_formula, 1, n, operands, out);
    else if (exponent == -1)
        map(div_formula, 2, n, (em_operand[]){{&(double){1}, EM_CONSTANT}, operands[0]}, out);
    else if (EM_WIDTH >= 4 && fabs(exponent) <= EM_MODEST_EXPONENT)
        map(modest_pow_formula, 2, n, operands, out);
    else
        return false;
    return true;
}

#define KERNEL(constant, name, arity)                                                              \
    static void name##_kernel(size_t n, const em_operand *operands, double *out)                   \
    {                                                                                              \
        if (EM_OP_##constant != EM_OP_POW || !simple_power(n, operands, out))                      \
            map(name##_formula, arity, n, operands, out);                                          \
    }
EM_EACH_OP(KERNEL)

#define ENTRY(constant, name, arity) name##_kernel,
const em_elementwise_table EM_KERNELS(em_elementwise_kernels) = {{EM_EACH_OP(ENTRY)}};
