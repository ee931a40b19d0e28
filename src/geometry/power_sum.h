/* Sums of |g|^q for 1 < q < inf, from which norms and duality maps follow. */
#ifndef EM_POWER_SUM_H
#define EM_POWER_SUM_H

#include "geometry/elementary.h"
#include "geometry/strip.h"

/* Exponents q for which |g|^(q-1) needs no logarithm. */
typedef enum { Q_4_3, Q_3_2, Q_2, Q_3, Q_4, Q_OTHER } em_exponent_kind;

EM_INLINE em_exponent_kind exponent_kind(double q)
{
    return q == 2         ? Q_2
           : q == 3       ? Q_3
           : q == 1.5     ? Q_3_2
           : q == 4       ? Q_4
           : q == 4.0 / 3 ? Q_4_3
                          : Q_OTHER;
}

/* sign(g) |g|^(q-1) */
EM_INLINE em_vec signed_power(em_exponent_kind kind, double q, em_vec g)
{
    switch (kind) {
    case Q_4_3: {
        em_vec root = inverse_cbrt(em_abs(g));
        return g * root * root;
    }
    case Q_3_2:
        if (EM_WIDTH < 8)
            return em_copysign(em_sqrt(em_abs(g)), g);
        return g * em_quick_inverse_sqrt(em_abs(g) + 0x1p-1000);
    case Q_2:
        return g;
    case Q_3:
        return g * em_abs(g);
    case Q_4:
        return g * g * g;
    default:
        return em_copysign(power(em_abs(g), q - 1), g);
    }
}

/* sum^(1/q - 1) */
EM_INLINE em_vec normaliser(em_exponent_kind kind, double q, em_vec sum)
{
    switch (kind) {
    case Q_4_3:
        return 1 / em_sqrt(em_sqrt(sum));
    case Q_3_2:
        return inverse_cbrt(sum);
    case Q_2:
        return 1 / em_sqrt(sum);
    case Q_3: {
        em_vec root = inverse_cbrt(sum);
        return root * root;
    }
    case Q_4:
        return em_sqrt(em_sqrt(sum)) / sum;
    default:
        return power(sum, 1 / q - 1);
    }
}

/* Whether products of a few such numbers stay far from overflow and underflow. */
#define EM_IS_MODERATE(x) (((x) > 0x1p-200) & ((x) < 0x1p200))

/* The sum of |g / unit|^q; `powers`, unless NULL, gets the signed powers. */
EM_INLINE em_vec sum_powers(em_strip s, em_exponent_kind kind, double q, em_source from,
                            const em_vec *unit, double *powers)
{
    em_running sum = {0};
    EM_QUICKLY_ALONG (s, i) {
        em_vec g = fetch(s, from, i);
        if (unit)
            g /= *unit;
        em_vec raised = signed_power(kind, q, g);
        add_product(&sum, raised, g);
        if (powers)
            put(s, powers, i, raised);
    }
    return sum_of(s, sum);
}

typedef struct {
    em_vec unit;       /* the powers are those of g / unit */
    em_vec normaliser; /* J_q(g) = normaliser * powers */
    em_vec norm;
} em_measure;

/* Tries g as it is, and divides by the largest entry in the lanes where that leaves the safe range.
 * `rescale` does so in every lane; it is needed when `powers` overwrites g. */
EM_INLINE em_measure measure(em_strip s, em_exponent_kind kind, double q, em_source from,
                             bool rescale, double *powers)
{
    em_vec unit = em_splat(1), sum = {0};
    em_source settled = {.point = from.point};
    if (!rescale && kind != Q_OTHER) {
        sum = sum_powers(s, kind, q, from, NULL, powers);
        from = settled;
    }
    em_mask safe = EM_IS_MODERATE(sum);
    if (__builtin_expect(!all(safe), kind == Q_OTHER)) {
        em_vec top = top_level(s, from, true);
        unit = em_select(safe | (top <= 0), unit, top);
        sum = sum_powers(s, kind, q, settled, &unit, powers);
        em_vec factor = em_keep(sum != 0, normaliser(kind, q, sum));
        return (em_measure){unit, factor, unit * (sum * factor)};
    }
    em_vec factor = normaliser(kind, q, sum);
    return (em_measure){unit, factor, sum * factor};
}

#endif
