/* Norms, duality maps and linear minimisation. */
#include "base/reduce.h"
#include "geometry/power_sum.h"

#include <string.h>

/* For p = 1 or infinity. */
EM_INLINE em_vec polyhedral_norm(em_strip s, double p, const double *x)
{
    em_running sum = {0};
    em_vec top = {0};
    EM_ALONG (s, i) {
        em_vec size = em_abs(get(s, x, i));
        add_term(&sum, size);
        top = em_max(size, top);
    }
    em_vec total = sum_of(s, sum);
    return p == 1 ? total : em_select(total >= 0, max_across(s, top), total); /* keeps NaN */
}

/* x = value at the first entry of g that equals `wanted` or, `by_size`, has that size; else 0. */
EM_INLINE void put_vertex(em_strip s, const double *g, em_vec wanted, bool by_size, double value,
                          double *x)
{
    static const double places[] = {0, 1, 2, 3, 4, 5, 6, 7};
    em_mask found = {0};
    EM_ALONG (s, i) {
        em_vec entry = get_or(s, g, i, NAN);
        em_mask here = unless((by_size ? em_abs(entry) : entry) == wanted, found);
        if (s.bundle) {
            found |= here;
        } else if (any(here)) {
            here = em_load(places) == (double)__builtin_ctz(em_which(here));
            found = ~found;
        }
        em_vec vertex = by_size ? em_keep(entry != 0, value * em_copysign(em_splat(1), entry))
                                : em_splat(value);
        put(s, x, i, em_keep(here, vertex));
    }
}

/* `out` and `norm` may be NULL. */
EM_INLINE void duality_strip(em_strip s, double q, double length, const double *g, double *out,
                             double *norm)
{
    em_vec size;
    if (q == 1 || isinf(q)) {
        size = polyhedral_norm(s, q, g);
        if (out && q == 1) {
            EM_ALONG (s, i) {
                em_vec entry = get(s, g, i);
                put(s, out, i, em_keep(entry != 0, length * em_copysign(em_splat(1), entry)));
            }
        } else if (out) {
            put_vertex(s, g, size, true, length, out);
        }
    } else {
        bool rescale = out == g || !EM_IS_MODERATE(fabs(length));
        em_source from = {.point = g};
        em_measure found = q == 2 ? measure(s, Q_2, q, from, rescale, out)
                                  : measure(s, exponent_kind(q), q, from, rescale, out);
        size = found.norm;
        if (out)
            scale(s, length * found.normaliser, out, out);
    }
    if (norm)
        put_scalar(s, norm, size);
}

static void duality_map(size_t d, size_t lanes, double q, double length, const double *g,
                        double *out, double *norm)
{
    EM_ON_STRIPS(d, lanes, duality_strip, q, length, g, out, norm);
}

static void norm_only(size_t d, size_t lanes, double p, const double *x, double *norm)
{
    duality_map(d, lanes, p, 1, x, NULL, norm);
}

EM_INLINE void simplex_lmo_strip(em_strip s, double radius, const double *g, double *x)
{
    em_vec top = em_splat(-INFINITY);
    EM_ALONG (s, i)
        top = em_max(-get_or(s, g, i, INFINITY), top);
    put_vertex(s, g, -max_across(s, top), false, radius, x);
}

static void simplex_lmo(const em_set *set, size_t lanes, const double *g, double *x)
{
    if (lanes == 1) {
        size_t least = (size_t)em_reduce(EM_REDUCE_ARGMIN, set->d, g) - 1;
        memset(x, 0, set->d * sizeof *x);
        x[least] = set->radius;
        return;
    }
    EM_ON_STRIPS(set->d, lanes, simplex_lmo_strip, set->radius, g, x);
}

EM_INLINE void box_lmo_strip(em_strip s, const em_set *box, const double *g, double *x)
{
    EM_ALONG (s, i) {
        em_vec lower = get_shared(s, box->lower, i), upper = get_shared(s, box->upper, i);
        em_vec slope = get(s, g, i), end = em_select(slope > 0, lower, upper);
        /* Where any value will do, the answer stays finite. */
        em_mask free = (slope == 0) & (end == INFINITY);
        put(s, x, i, em_select(free, em_max(lower, em_splat(0)), end));
    }
}

static void box_lmo(const em_set *set, size_t lanes, const double *g, double *x)
{
    EM_ON_STRIPS(set->d, lanes, box_lmo_strip, set, g, x);
}

const em_norm_table EM_KERNELS(em_norm_kernels) = {norm_only, duality_map, simplex_lmo, box_lmo};
