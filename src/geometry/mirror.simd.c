/* The mirror maps that are not projections. */
#include "geometry/power_sum.h"

enum { MAX_NEWTON_STEPS = 100 };

/* x = R softmax(level / R), with the signs of theta when levels are sizes. */
EM_INLINE void softmax_strip(em_strip s, double radius, bool by_size, em_source from, double *x)
{
    em_vec top = top_level(s, from, by_size), sum = {0};
    double rate = M_LOG2E / radius;
    EM_ALONG (s, i) {
        em_vec theta = get_or(s, from.point, i, by_size ? 0 : -INFINITY);
        em_vec weight = two_to(((by_size ? em_abs(theta) : theta) - top) * rate);
        sum += weight;
        put(s, x, i, by_size ? em_copysign(weight, theta) : weight);
    }
    scale(s, radius / sum_across(s, sum), x, x);
}

EM_INLINE void simplex_entropy_strip(em_strip s, double radius, const em_move *move,
                                     const double *theta, double *x)
{
    softmax_strip(s, radius, false, source_of(s, theta, move), x);
}

static void simplex_entropy(const em_mirror *mirror, const em_move *move, const double *theta,
                            double *x)
{
    const em_set *set = mirror->set;
    EM_ON_STRIPS(set->d, mirror->lanes, simplex_entropy_strip, set->radius, move, theta, x);
}

/* x = R sinh(theta / R) / sum cosh(theta / R) */
EM_INLINE void l1_entropy_strip(em_strip s, const em_mirror *mirror, const em_move *move,
                                const double *theta, double *x)
{
    double radius = mirror->set->radius, rate = M_LOG2E / radius;
    double *spare = mirror->work + em_padded_size(s.d, mirror->lanes);
    double *sines = x == theta ? mirror->work : x;
    em_source from = source_of(s, theta, move);
    em_vec sum = {0}, top = {0};
    EM_ALONG (s, i) {
        em_vec t = fetch(s, from, i) * rate, cosine;
        top = em_max(em_abs(t), top);
        put(s, sines, i, two_sided_power(t, &cosine));
        sum += trimmed(s, i, cosine);
    }
    /* Far out, only the larger exponential of each pair counts. */
    em_mask far = max_across(s, top) > (EM_IS_MODERATE(radius) ? 700.0 : 60.0);
    em_vec inverse = 1 / sum_across(s, sum);
    if (!any(far) && EM_IS_MODERATE(radius)) {
        scale(s, radius * inverse, sines, x);
        return;
    }
    softmax_strip(s, radius, true, (em_source){.point = theta}, spare);
    EM_ALONG (s, i) {
        em_vec sine = get(s, sines, i);
        em_vec near = EM_IS_MODERATE(radius) ? radius * inverse * sine : radius * (inverse * sine);
        put(s, x, i, em_select(far, get(s, spare, i), near));
    }
}

static void l1_entropy(const em_mirror *mirror, const em_move *move, const double *theta, double *x)
{
    EM_ON_STRIPS(mirror->set->d, mirror->lanes, l1_entropy_strip, mirror, move, theta, x);
}

/* x = R sign(theta) (a - max a + t)+^e, with a = |theta| / (R C) and e = 1 / (r - 1). Newton's
 * method on |x / R|_1^(1/e) = 1 brings t down from the largest value it can have. */
EM_INLINE void l1_power_strip(em_strip s, const em_mirror *mirror, const em_move *move,
                              const double *theta, double *x)
{
    double radius = mirror->set->radius, e = 1 / (mirror->power - 1);
    double rate = 1 / radius / mirror->weight, *sizes = mirror->work;
    em_vec top = top_level(s, source_of(s, theta, move), true);
    em_vec t = em_min(top * rate, em_splat(1)), sum = {0};
    for (int step = 0; step < MAX_NEWTON_STEPS; step++) {
        em_vec slope = sum = em_splat(0);
        EM_ALONG (s, i) {
            em_vec entry = get(s, theta, i);
            em_vec base = em_max(em_splat(0), (em_abs(entry) - top) * rate + t);
            em_vec raised = any(base != 0) ? power(base, e - 1) : base;
            slope += raised;
            sum += raised * base;
            em_store(sizes + i, em_keep(entry != 0, em_copysign(raised * base, entry)));
        }
        sum = sum_across(s, sum);
        em_mask open = sum > 1 + 1e-13;
        if (!any(open))
            break;
        t -= em_keep(open, (sum - power(sum, 1 - 1 / e)) / sum_across(s, slope));
    }
    scale(s, radius / em_max(em_splat(1), sum), sizes, x);
}

static void l1_power(const em_mirror *mirror, const em_move *move, const double *theta, double *x)
{
    EM_ON_STRIPS(mirror->set->d, mirror->lanes, l1_power_strip, mirror, move, theta, x);
}

/* x is a multiple of J_q(theta): for `pnorm`, and for `power` with r = p. */
EM_INLINE void duality_strip(em_strip s, em_exponent_kind kind, const em_mirror *mirror,
                             const em_move *move, const double *theta, double *x)
{
    double radius = mirror->set->radius, q = mirror->q;
    bool rescale = x == theta || !EM_IS_MODERATE(radius);
    em_measure found = measure(s, kind, q, source_of(s, theta, move), rescale, x);
    em_vec factor;
    if (mirror->prox == EM_PROX_PNORM) {
        factor = em_min(em_splat(radius), (mirror->set->p - 1) * found.norm) * found.normaliser;
    } else {
        em_vec unit = em_min(found.unit / (radius * mirror->weight), em_splat(1e300));
        factor = radius * em_min(signed_power(kind, q, unit), found.normaliser);
    }
    scale(s, factor, x, x);
}

#define DUALITY_KERNEL(name, kind)                                                                 \
    static void name(const em_mirror *mirror, const em_move *move, const double *theta, double *x) \
    {                                                                                              \
        EM_ON_STRIPS(mirror->set->d, mirror->lanes, duality_strip, kind, mirror, move, theta, x);  \
    }
DUALITY_KERNEL(by_cube_root, Q_4_3)
DUALITY_KERNEL(by_square_root, Q_3_2)
DUALITY_KERNEL(by_square, Q_3)
DUALITY_KERNEL(by_cube, Q_4)
DUALITY_KERNEL(by_any_power, Q_OTHER)

static em_mirror_kernel *by_duality(double q)
{
    static em_mirror_kernel *const kernels[] = {
        [Q_4_3] = by_cube_root, [Q_3_2] = by_square_root, [Q_2] = by_any_power,
        [Q_3] = by_square,      [Q_4] = by_cube,          [Q_OTHER] = by_any_power};
    return kernels[exponent_kind(q)];
}

const em_mirror_table EM_KERNELS(em_mirror_kernels) = {l1_entropy, simplex_entropy, l1_power,
                                                       by_duality};
