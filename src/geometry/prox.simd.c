/* Values and gradients of the prox functions. Each routine writes the gradient to theta, which may
 * be x, and returns the value. */
#include "geometry/power_sum.h"

#include <float.h>

enum { MAX_NEWTON_STEPS = 100 };

/* (|x|^2 - |c|^2) / 2, where c is the point of the set nearest to 0. */
EM_INLINE em_vec euclid(em_strip s, const em_set *set, const double *x, double *theta)
{
    em_running sum = {0};
    em_vec even_share = em_splat(set->kind == EM_SIMPLEX ? set->radius / (double)s.d : 0);
    EM_ALONG (s, i) {
        em_vec entry = get(s, x, i), centre = trimmed(s, i, even_share);
        if (set->kind == EM_BOX)
            centre =
                em_min(get_shared(s, set->upper, i), em_max(get_shared(s, set->lower, i), centre));
        add_product(&sum, entry - centre, entry + centre);
        put(s, theta, i, entry);
    }
    return sum_of(s, sum) / 2;
}

EM_INLINE em_vec pnorm(em_strip s, double p, const double *x, double *theta)
{
    em_measure found = measure(s, exponent_kind(p), p, (em_source){.point = x}, x == theta, theta);
    scale(s, found.norm * found.normaliser / (p - 1), theta, theta);
    return found.norm * found.norm / (2 * (p - 1));
}

EM_INLINE em_vec power_prox(em_strip s, const em_mirror *mirror, const double *x, double *theta)
{
    double r = mirror->power, radius = mirror->set->radius;
    em_vec unit = em_splat(radius);
    em_vec sum = sum_powers(s, exponent_kind(r), r, (em_source){.point = x}, &unit, theta);
    scale(s, unit * mirror->weight, theta, theta);
    return sum * (mirror->weight / r) * radius * radius;
}

EM_INLINE em_vec simplex_entropy(em_strip s, double radius, const double *x, double *theta)
{
    em_vec sum = {0};
    EM_ALONG (s, i) {
        em_vec share = em_max(em_splat(0), get(s, x, i) / radius);
        em_vec logarithm = em_log(share * (double)s.d);
        sum += em_keep(share != 0, share * logarithm);
        put(s, theta, i, radius * logarithm);
    }
    return sum_across(s, sum) * radius * radius;
}

/* With u = |x| / R, the weights on a pair of opposite vertices add up to hypot(c, u). Finds the c
 * at which all weights add up to 1. A point on the boundary counts as a rounding error inside. */
EM_INLINE em_vec pair_weight(em_strip s, double radius, const double *x)
{
    em_vec used = {0};
    EM_ALONG (s, i)
        used += em_abs(get(s, x, i)) / radius;
    em_vec slack = em_max(1 - sum_across(s, used), em_splat(DBL_EPSILON / 2));
    em_vec c = em_sqrt(slack * (2 - slack)) / (double)s.d; /* exact when all sizes are equal */
    em_mask open = c > 0;
    for (int step = 0; step < MAX_NEWTON_STEPS && any(open); step++) {
        em_vec added = {0}, slope = {0};
        EM_ALONG (s, i) {
            em_vec u = em_abs(get(s, x, i)) / radius, pair = em_sqrt(c * c + u * u);
            added += trimmed(s, i, c * c / (pair + u));
            slope += trimmed(s, i, c / pair);
        }
        em_vec move = em_keep(open, (sum_across(s, added) - slack) / sum_across(s, slope));
        c -= move;
        open &= em_abs(move) > 1e-8 * c;
    }
    return c;
}

EM_INLINE em_vec l1_entropy(em_strip s, double radius, const double *x, double *theta)
{
    em_vec c = pair_weight(s, radius, x), sum = {0};
    EM_ALONG (s, i) {
        em_vec entry = get(s, x, i), u = em_abs(entry) / radius, z = u / c;
        em_vec asinh = em_log1p(z + z * z / (1 + em_sqrt(1 + z * z)));
        sum += u * asinh;
        put(s, theta, i, em_copysign(radius * asinh, entry));
    }
    return (sum_across(s, sum) + em_log(c * (double)s.d)) * radius * radius;
}

static void evaluate_strip(em_strip s, const em_mirror *mirror, const double *x, double *theta,
                           double *value)
{
    const em_set *set = mirror->set;
    em_vec omega = mirror->prox == EM_PROX_EUCLID  ? euclid(s, set, x, theta)
                   : mirror->prox == EM_PROX_PNORM ? pnorm(s, set->p, x, theta)
                   : mirror->prox == EM_PROX_POWER ? power_prox(s, mirror, x, theta)
                   : set->kind == EM_SIMPLEX       ? simplex_entropy(s, set->radius, x, theta)
                                                   : l1_entropy(s, set->radius, x, theta);
    if (value)
        put_scalar(s, value, omega);
}

static void evaluate(const em_mirror *mirror, const double *x, double *theta, double *value)
{
    theta = theta ? theta : mirror->work;
    EM_ON_STRIPS(mirror->set->d, mirror->lanes, evaluate_strip, mirror, x, theta, value);
}

const em_prox_table EM_KERNELS(em_prox_kernels) = {evaluate};
