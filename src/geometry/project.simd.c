/* Euclidean projections that need no powers: boxes, the simplex, and balls with p = 1, 2, inf. */
#include "geometry/power_sum.h"

EM_INLINE void move_strip(em_strip s, const em_move *move)
{
    em_source from = source_of(s, move->theta, move);
    EM_ALONG (s, i)
        fetch(s, from, i);
}

static void move_only(size_t d, size_t lanes, const em_move *move)
{
    EM_ON_STRIPS(d, lanes, move_strip, move);
}

EM_INLINE void clip_strip(em_strip s, const em_set *set, bool is_cube, const em_move *move,
                          const double *y, double *x)
{
    em_source from = source_of(s, y, move);
    const double *lowers = set->lower, *uppers = set->upper;
    em_vec radius = em_splat(set->radius);
    EM_QUICKLY_ALONG (s, i) {
        em_vec lower = is_cube ? -radius : get_shared(s, lowers, i);
        em_vec upper = is_cube ? radius : get_shared(s, uppers, i);
        put(s, x, i, em_min(upper, em_max(lower, fetch(s, from, i))));
    }
}

static void box(const em_set *set, size_t lanes, const em_move *move, const double *y, double *x)
{
    EM_ON_STRIPS(set->d, lanes, clip_strip, set, false, move, y, x);
}

static void cube(const em_set *set, size_t lanes, const em_move *move, const double *y, double *x)
{
    EM_ON_STRIPS(set->d, lanes, clip_strip, set, true, move, y, x);
}

/* Projects, in place, the lanes whose squares may overflow or underflow. */
static void round_ball_rescaled(em_strip s, double radius, em_mask chosen, double *x)
{
    em_measure found = measure(s, Q_2, 2, (em_source){.point = x}, true, NULL);
    em_mask outside = chosen & (found.norm > radius);
    EM_ALONG (s, i) {
        em_vec entry = get(s, x, i);
        put(s, x, i, em_select(outside, entry / found.unit * (radius * found.normaliser), entry));
    }
}

EM_INLINE void round_ball_strip(em_strip s, double radius, const em_move *move, const double *y,
                                double *x)
{
    em_vec sum = sum_powers(s, Q_2, 2, source_of(s, y, move), NULL, move || x != y ? x : NULL);
    if (!EM_IS_MODERATE(radius)) {
        round_ball_rescaled(s, radius, ~(em_mask){0}, x);
        return;
    }
    em_mask outside = sum > radius * radius, huge = sum > 0x1p1000;
    if (!any(outside))
        return;
    scale(s, em_select(outside & ~huge, radius / em_sqrt(sum), em_splat(1)), x, x);
    if (any(huge))
        round_ball_rescaled(s, radius, huge, x);
}

static void round_ball(const em_set *set, size_t lanes, const em_move *move, const double *y,
                       double *x)
{
    EM_ON_STRIPS(set->d, lanes, round_ball_strip, set->radius, move, y, x);
}

/* The t at which the parts of (level - top) above t add up to the radius, from a t below it. This
 * is Michelot's method: Newton's on a piecewise linear function. Each pass cuts the product of the
 * excess and the count by four, so rounding ends it within a few dozen passes on any input. */
EM_INLINE em_vec threshold(em_strip s, double radius, bool by_size, const double *y, em_vec top,
                           em_vec t)
{
    for (em_vec before = em_splat(INFINITY);;) {
        em_running sum = {0};
        em_mask kept = {0};
        EM_QUICKLY_ALONG (s, i) {
            em_vec level = (by_size ? em_abs(get_or(s, y, i, NAN)) : get_or(s, y, i, NAN)) - top;
            em_mask above = level > t;
            add_term(&sum, em_keep(above, level));
            kept -= above;
        }
        em_vec count = sum_across(s, (em_vec)(kept + (em_mask)em_splat(ROUNDER)) - ROUNDER);
        em_vec exact = (sum_of(s, sum) - radius) / count;
        if (!any(count < before))
            return exact;
        before = count;
        t = em_max(exact, t);
    }
}

/* Levels are taken from the top one, which keeps y = 1e12 with radius 1 exact. */
EM_INLINE void threshold_strip(em_strip s, double radius, bool by_size, const em_move *move,
                               const double *y, double *x)
{
    em_source from = source_of(s, y, move);
    em_running sum = {0};
    em_vec top = em_splat(-INFINITY);
    EM_QUICKLY_ALONG (s, i) {
        em_vec level = fetch_level(s, from, i, by_size);
        add_term(&sum, by_size ? level : trimmed(s, i, level));
        top = em_max(level, top);
    }
    em_vec total = sum_of(s, sum);
    em_mask inside = by_size ? total <= radius : (em_mask){0};
    if (all(inside)) {
        scale(s, em_splat(1), y, x);
        return;
    }
    top = max_across(s, top);
    /* The threshold if every entry stayed, lowered by a bound on its rounding error. */
    double d = (double)s.d;
    em_vec start = (total - radius) * (1 / d) - top - (em_abs(top) + radius) * (d * 0x1p-50);
    start = em_select(start < 0, em_max(start, em_splat(-radius)), em_splat(-radius));
    em_vec t = threshold(s, radius, by_size, y, top, em_select(inside, em_splat(-INFINITY), start));
    top = em_keep(~inside, top);
    t = em_keep(~inside, t);
    EM_QUICKLY_ALONG (s, i) {
        em_vec entry = get(s, y, i);
        em_vec size = em_max(em_splat(0), ((by_size ? em_abs(entry) : entry) - top) - t);
        put(s, x, i, by_size ? em_copysign(size, em_keep(size > 0, entry)) : size);
    }
}

static void l1_ball(const em_set *set, size_t lanes, const em_move *move, const double *y,
                    double *x)
{
    EM_ON_STRIPS(set->d, lanes, threshold_strip, set->radius, true, move, y, x);
}

static void simplex(const em_set *set, size_t lanes, const em_move *move, const double *y,
                    double *x)
{
    EM_ON_STRIPS(set->d, lanes, threshold_strip, set->radius, false, move, y, x);
}

const em_project_table EM_KERNELS(em_project_kernels) = {box,     cube,    round_ball,
                                                         l1_ball, simplex, move_only};
