/* flat: f = |x - t v|^2 + t^4 - s <xi, x> with t = <v, x>. parameters.vector is the unit v. */
#include "base/vector.h"
#include "families/lanes.h"
#include "families/scalar.h"

static em_status init(em_problem *problem)
{
    return init_summed(problem, (em_law){EM_NORMAL, 0});
}

static const double *gradient(const em_problem *problem, const double *x, const double *draw,
                              double *scale, double *buffer)
{
    const double *flat = problem->parameters.vector;
    double s = problem->parameters.s;
    em_lanes t, along;
    dot_plain(problem->d, flat, x, (double *)t);
    EM_EACH_PART (v)
        along[v] = (4 * t[v] * t[v] - 2) * t[v];
    for (size_t i = 0; i < problem->d; i++)
        EM_EACH_PART (v)
            AT(buffer, i, v) = 2 * AT(x, i, v) - s * AT(draw, i, v) + flat[i] * along[v];
    set_lanes(scale, 1);
    return buffer;
}

static void loss(const em_problem *problem, const double *x, const double *draw, double *value)
{
    const double *flat = problem->parameters.vector;
    em_lanes t;
    dot_plain(problem->d, flat, x, (double *)t);
    dot_lanes(problem->d, draw, x, value);
    EM_EACH_PART (v) {
        em_vec total = t[v] * t[v] * t[v] * t[v] - problem->parameters.s * PART(value, v);
        for (size_t i = 0; i < problem->d; i++)
            total += (AT(x, i, v) - flat[i] * t[v]) * (AT(x, i, v) - flat[i] * t[v]);
        PART(value, v) = total;
    }
}

/* Returns <v, x>, and leaves the rest of x in `across`, with its squared length. */
static double split(const em_problem *problem, const double *x, double *across, double *square)
{
    const double *flat = problem->parameters.vector;
    double t = em_dot(problem->d, flat, x);
    em_combine(problem->d, 1, x, -t, flat, across);
    *square = em_dot(problem->d, across, across);
    return t;
}

static double excess(const em_problem *problem, const double *x, double *slope)
{
    double square, t = split(problem, x, problem->work, &square);
    if (slope)
        em_combine(problem->d, 2, problem->work, 4 * t * t * t, problem->parameters.vector, slope);
    return square + t * t * t * t;
}

static double cubic(double t, const double *data)
{
    return 4 * t * t * t + data[0] * t - data[1];
}

/* The minimiser's part along v, when the ball and the regulariser add this much curvature. */
static double flat_part(double curvature, double pull)
{
    double bound = cbrt(fabs(pull));
    return em_increasing_root(cubic, (double[]){curvature, pull}, -bound, bound);
}

static double room_left(double curvature, const double *data)
{
    double t = flat_part(curvature, data[0]);
    return 1 - t * t - data[1] / ((2 + curvature) * (2 + curvature));
}

static em_status minimise(const em_problem *problem, const em_goal *goal, size_t n,
                          const double *sums, double *x)
{
    linear_part(problem->d, goal, problem->parameters.s / (double)n, sums, x);
    double square, pull = split(problem, x, x, &square);
    double curvature = em_increasing_root(room_left, (double[]){pull, square}, goal->mu,
                                          goal->mu + sqrt(square + pull * pull));
    double t = flat_part(curvature, pull);
    for (size_t i = 0; i < problem->d; i++)
        x[i] = x[i] / (2 + curvature) + t * problem->parameters.vector[i];
    return EM_OK;
}

const em_family EM_KERNELS(em_flat) = {.init = init,
                                       .gradient = gradient,
                                       .loss = loss,
                                       .excess = excess,
                                       .fold = fold_sum,
                                       .minimise = minimise};
