/* Solves c x^alpha + nu x^beta = b with |x|_p = 1, where beta = p - 1 and max b = 1. It works in
 * u = ln x and t = ln nu, so that it holds for every p and scale. */
#include "geometry/strip.h"

#include <float.h>

enum { MAX_INNER_STEPS = 100, MAX_OUTER_STEPS = 200, TRUSTED_STEPS = 20 };

typedef struct {
    em_strip strip;
    double p, alpha, beta, log_c;
    const double *log_b; /* -inf where b = 0 */
} equation;

static double log_ratio(double a, double b)
{
    return isnormal(a / b) ? log(a / b) : log(a) - log(b);
}

/* ln of the sum of b^e */
static double log_power_sum(const equation *eq, double e)
{
    em_vec sum = {0};
    EM_ALONG (eq->strip, i)
        sum += em_exp(e * get_or(eq->strip, eq->log_b, i, -INFINITY));
    return log(em_total(sum));
}

/* u at a given t, and its rate of descent in t. The equation is convex and increasing in u and
 * the start is right of the root, so Newton's method needs no safeguard. */
static em_vec solve_entries(const equation *eq, em_vec log_b, double t, em_vec *descent)
{
    em_mask present = log_b > -INFINITY;
    log_b = em_keep(present, log_b);
    em_vec u = em_min((log_b - eq->log_c) / eq->alpha, (log_b - t) / eq->beta);
    em_vec share = {0}, slope = em_splat(1);
    for (int step = 0; step < MAX_INNER_STEPS && t > -INFINITY; step++) {
        em_vec first = eq->log_c + eq->alpha * u - log_b, second = t + eq->beta * u - log_b;
        em_vec lesser = em_exp(-em_abs(first - second)), larger_share = 1 / (1 + lesser);
        share = em_select(second > first, larger_share, lesser * larger_share);
        slope = eq->alpha * (1 - share) + eq->beta * share;
        em_vec move = (em_max(first, second) + em_log1p(lesser)) / slope;
        u -= move;
        if (!any(em_abs(move) * fmax(1, eq->beta) > 1e-9 * (1 + em_abs(u))))
            break;
    }
    *descent = share / slope;
    return em_select(present, u, em_splat(-INFINITY));
}

/* ln |x|_p at a given t, and its rate of descent in t. */
static double log_norm(const equation *eq, double t, double *descent)
{
    em_vec rate, sum = {0}, weighted = {0};
    double top = solve_entries(eq, em_splat(0), t, &rate)[0];
    EM_ALONG (eq->strip, i) {
        em_vec u = solve_entries(eq, get_or(eq->strip, eq->log_b, i, -INFINITY), t, &rate);
        em_vec weight = em_exp(em_min(eq->p * (u - top), em_splat(0)));
        sum += weight;
        weighted += weight * rate;
    }
    *descent = em_total(weighted) / em_total(sum);
    return top + log(fmax(em_total(sum), 1)) / eq->p;
}

/* Newton's method on |x|_p^-beta - 1 as a function of nu, inside a bracket. */
static double log_multiplier(const equation *eq)
{
    double excess = log_power_sum(eq, eq->p / eq->alpha) * (eq->alpha / eq->p) - eq->log_c;
    if (!(excess > 0))
        return -INFINITY;
    double q = em_dual_exponent(eq->p), gap = log(-expm1(-excess));
    double low = gap - eq->alpha / eq->p * log((double)eq->strip.d);
    double high = log_power_sum(eq, q) / q, t = high + gap;
    for (int step = 0; step < MAX_OUTER_STEPS; step++) {
        double descent, phi = log_norm(eq, t, &descent);
        if (fabs(phi) <= 2e-16)
            break;
        *(phi > 0 ? &low : &high) = t;
        double move = log1p(expm1(eq->beta * phi) / (eq->beta * descent));
        if (fabs(move) * fmax(1, 1 / eq->beta) <= 1e-8)
            return t + move;
        if (high - low <= 2 * DBL_EPSILON * fabs(t))
            break;
        bool trusted = t + move >= low && t + move <= high && (step < TRUSTED_STEPS || step % 2);
        t = trusted ? t + move : (low + high) / 2;
    }
    return t;
}

static void solve(const em_set *ball, double alpha, double weight, size_t stride, double *y,
                  double *work)
{
    size_t d = ball->d;
    double top = 0, norm;
    for (size_t i = 0; i < d; i++) {
        if (!isfinite(y[i * stride]))
            return;
        top = fmax(top, fabs(y[i * stride]));
    }
    if (top == 0)
        return;
    for (size_t i = 0; i < d; i++)
        work[i] = log_ratio(fabs(y[i * stride]), top);
    em_strip s = {d, 0, d, EM_WIDTH, false};
    /* Beyond this the ball is the cube, to rounding. */
    double p = fmin(ball->p, 1e15);
    equation eq = {s, p, alpha, p - 1, log_ratio(ball->radius, top) + log(weight), work};
    double t = log_multiplier(&eq);
    EM_ALONG (s, i) {
        em_vec descent;
        put(s, work, i, em_exp(solve_entries(&eq, get_or(s, work, i, -INFINITY), t, &descent)));
    }
    em_norm(d, 1, p, work, &norm);
    double length = t > -INFINITY ? ball->radius / norm : ball->radius;
    for (size_t i = 0; i < d; i++)
        y[i * stride] = copysign(length * work[i], y[i * stride]);
}

const em_two_power_table EM_KERNELS(em_two_power_kernels) = {solve};
