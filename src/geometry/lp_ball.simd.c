/* Projection onto a p-ball for moderate p and scale; two_power.simd.c takes what is left.
 *
 * With a = |y| / R the answer R x has x + nu x^(p-1) = a and |x|_p = 1. Put w = x for p > 2 and
 * w = x^(p-1) for p < 2. Both cases become A w^e + B w = a with sum w^(e+1) = 1, where
 * e = max(p, q) - 1 > 1 and one of A and B is nu, the other 1. That is convex in w, and
 * (sum w^(e+1))^(-1/q) is nearly linear in nu. */
#include "geometry/power_sum.h"

enum { MAX_STEPS = 30, MAX_EXPONENT = 40 };

typedef struct {
    double p, q, radius;
    const double *y;
    double *x, *w, *slope; /* the last two are padded work space */
} projection;

/* Where to start, and which lanes to work on. */
typedef struct {
    em_vec nu;
    em_mask open;
} start_point;

EM_INLINE start_point start_from(const projection *job, em_vec norm, em_vec dual_norm)
{
    em_vec ratio = norm / job->radius;
    return (start_point){dual_norm / job->radius * (1 - 1 / ratio),
                         unless(ratio > 1, ratio > 1e30)};
}

EM_INLINE void put_solved(em_strip s, const projection *job, size_t i, em_mask solved, em_vec x)
{
    em_vec entry = get(s, job->y, i);
    put(s, job->x, i, em_select(solved, em_copysign(job->radius * x, entry), entry));
}

/* For e = 2, w has a closed form. With k = -w'/w, w'' = 2 w k^2 bend. */
typedef struct {
    em_vec w, k;
} quadratic_root;

EM_INLINE quadratic_root root_at(em_vec target, em_vec nu, bool above_two, bool rough)
{
    em_vec square = above_two ? em_fma(2 * nu, target, em_splat(1)) : em_fma(nu, nu, 2 * target);
    if (EM_WIDTH < 8) { /* with no estimate of 1 / sqrt, one division serves both quotients */
        em_vec root = em_sqrt(square), sum = root + (above_two ? em_splat(1) : nu);
        em_vec both = 1 / (root * sum), w = target * root * both;
        return (quadratic_root){w, sum * both * (above_two ? w : em_splat(1))};
    }
    em_vec inverse = rough ? em_rough_inverse_sqrt(square) : em_quick_inverse_sqrt(square);
    em_vec sum = em_fma(square, inverse, above_two ? em_splat(1) : nu);
    em_vec w = target / sum;
    return (quadratic_root){w, inverse * (above_two ? w : em_splat(1))};
}

/* Halley's change of nu. `total` gets the sum of w^3. */
EM_INLINE em_vec halley_step(em_strip s, const projection *job, bool above_two, bool rough,
                             em_vec nu, em_vec *total)
{
    double twice_inverse = 2 / job->radius, gamma = above_two ? 2.0 / 3 : 1.0 / 3;
    em_vec sum = {0}, first = {0}, second = {0};
    EM_ALONG (s, i) {
        quadratic_root r = root_at(em_abs(get(s, job->y, i)) * twice_inverse, nu, above_two, rough);
        em_vec cube = r.w * r.w * r.w, weighted = cube * r.k;
        sum += cube;
        first += weighted;
        second = em_fma(weighted * r.k, above_two ? 3 - nu * r.k : 2 - r.w * r.k, second);
    }
    sum = sum_across(s, sum), first = sum_across(s, first), second = sum_across(s, second);
    em_vec root = sum * normaliser(above_two ? Q_3_2 : Q_3, job->q, sum), inverse = 1 / first;
    em_vec newton = sum * (root - 1) * (inverse * (1 / (3 * gamma)));
    em_vec curvature = 1.5 * (gamma + 1) * first / sum - second * inverse;
    *total = sum;
    return em_max(newton / em_max(1 + newton * curvature, em_splat(0.5)), -0.9 * nu);
}

/* A rough step and then usually one exact step, which leaves an error of its size cubed. Finding w
 * again at the end is cheaper than storing it. Returns the lanes it solved. */
EM_INLINE em_mask solve_quadratic(em_strip s, projection job, bool above_two, start_point start)
{
    em_vec nu = start.nu, sum;
    em_mask open = start.open;
    em_vec change = halley_step(s, &job, above_two, true, nu, &sum);
    nu += em_keep(open & (em_abs(sum - 1) > 1e-3), change);
    for (int step = 0; step < MAX_STEPS && any(open); step++) {
        change = em_keep(open, halley_step(s, &job, above_two, false, nu, &sum));
        open = unless(unless(open, em_abs(change) <= 1e-4 * nu), em_abs(sum - 1) <= 1e-14);
        nu += change;
    }
    em_mask solved = unless(start.open, open);
    double twice_inverse = 2 / job.radius;
    EM_ALONG (s, i) {
        em_vec w = root_at(em_abs(get(s, job.y, i)) * twice_inverse, nu, above_two, false).w;
        put_solved(s, &job, i, solved, w * (above_two ? em_splat(1) : w));
    }
    return solved;
}

/* w after nu has changed, kept within bounds that the solution obeys. */
EM_INLINE em_vec follow(const projection *job, size_t i, em_vec change, em_vec bound)
{
    em_vec w = em_load(job->w + i);
    w = em_max(w - change * em_load(job->slope + i), 0.25 * w);
    return em_min(w, em_min(bound, em_splat(1)));
}

/* Newton's method on w and nu together. job.w holds the start. Returns the lanes it solved. */
EM_INLINE em_mask solve_general(em_strip s, projection job, start_point start)
{
    bool above_two = job.p > 2;
    double e = fmax(job.p, job.q) - 1, inverse_radius = 1 / job.radius;
    em_vec nu = start.nu, change = {0}, one = em_splat(1);
    em_mask open = start.open;
    for (int step = 0; step < MAX_STEPS && any(open); step++) {
        em_vec a = above_two ? nu : one, b = above_two ? one : nu, reach = inverse_radius / b;
        em_vec sum = {0}, descent = {0}, unrest = {0};
        EM_ALONG (s, i) {
            em_vec w = follow(&job, i, change, em_abs(get(s, job.y, i)) * reach);
            em_store(job.w + i, w);
            em_store(job.slope + i, binary_log(w));
        }
        EM_ALONG (s, i)
            em_store(job.slope + i, two_to((e - 1) * em_load(job.slope + i)));
        EM_ALONG (s, i) {
            em_vec w = em_load(job.w + i), z = em_load(job.slope + i), raised = z * w;
            em_vec target = em_abs(get(s, job.y, i)) * inverse_radius;
            em_vec inverse = 1 / em_fma(e * a, z, b);
            em_vec move = em_keep(open, (target - em_fma(a, raised, b * w)) * inverse);
            em_vec slope = (above_two ? raised : w) * inverse;
            sum = em_fma(raised, em_fma(em_splat(e + 1), move, w), sum);
            descent = em_fma(raised, slope, descent);
            unrest = em_max(em_abs(move) - 3e-8 * w, unrest);
            em_store(job.w + i, w + move);
            em_store(job.slope + i, slope);
        }
        sum = em_max(sum_across(s, sum), em_splat(0.1));
        change = sum * (power(sum, 1 / job.q) - 1) * (job.q / (e + 1)) / sum_across(s, descent);
        change = em_keep(open, em_max(change, -0.9 * nu));
        nu += change;
        em_mask steady = (em_abs(change) <= 3e-8 * nu) | (em_abs(sum - 1) <= 1e-14);
        open &= ~(steady & (max_across(s, unrest) <= 1e-30));
    }
    em_mask solved = unless(start.open, open);
    em_vec reach = inverse_radius / (above_two ? one : nu);
    EM_ALONG (s, i) {
        em_vec w = follow(&job, i, change, em_abs(get(s, job.y, i)) * reach);
        put_solved(s, &job, i, solved, above_two ? w : power(w, e));
    }
    return solved;
}

/* Leaves y in the lanes of x that it does not solve, and returns those that lie outside. */
EM_INLINE em_mask try_newton(em_strip s, projection job, em_exponent_kind kind)
{
    em_source from = {.point = job.y};
    bool general = kind == Q_OTHER;
    em_measure primal = measure(s, kind, job.p, from, false, general && job.p < 2 ? job.w : NULL);
    em_mask outside = primal.norm > job.radius;
    if (!any(outside) || !EM_IS_MODERATE(job.radius) || fmax(job.p, job.q) > MAX_EXPONENT) {
        scale(s, em_splat(1), job.y, job.x);
        return outside;
    }
    em_exponent_kind dual_kind = general ? Q_OTHER : kind == Q_3 ? Q_3_2 : Q_3;
    em_vec dual_norm = measure(s, dual_kind, job.q, from, false, NULL).norm;
    start_point start = start_from(&job, primal.norm, dual_norm);
    if (!general)
        return unless(outside, solve_quadratic(s, job, kind == Q_3, start));
    em_vec factor = job.p < 2 ? primal.normaliser : (em_vec)(1 / primal.norm);
    EM_ALONG (s, i) {
        em_store(job.w + i, factor * em_abs(get(s, job.p < 2 ? job.w : job.y, i)));
        em_store(job.slope + i, em_splat(0));
    }
    return unless(outside, solve_general(s, job, start));
}

EM_INLINE void project_strip(em_strip s, const em_set *ball, projection job)
{
    em_mask left = job.p == 3     ? try_newton(s, job, Q_3)
                   : job.p == 1.5 ? try_newton(s, job, Q_3_2)
                                  : try_newton(s, job, Q_OTHER);
    for (unsigned lanes = em_which(left) & (s.bundle ? ~0U : 1U), k = 0; lanes >> k; k++)
        if (lanes >> k & 1)
            em_two_power_kernels()->solve(ball, 1, 1, s.bundle ? EM_LANES : 1, job.x + s.first + k,
                                          job.w);
}

static void project(const em_set *ball, size_t lanes, const double *y, double *x, double *work)
{
    double *slope = work + em_padded_size(ball->d, lanes);
    projection job = {ball->p, em_dual_exponent(ball->p), ball->radius, y, x, work, slope};
    EM_ON_STRIPS(ball->d, lanes, project_strip, ball, job);
}

const em_lp_ball_table EM_KERNELS(em_lp_ball_kernels) = {project};
