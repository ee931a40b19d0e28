/* pl_sine: f = sum (x_i^2 + 3 sin^2 x_i) - s <xi, x> on [-3, 3]^d, with Laplace xi. */
#include "families/lanes.h"
#include "families/scalar.h"

static em_status init(em_problem *problem)
{
    return init_summed(problem, (em_law){EM_LAPLACE, 0});
}

static const double *gradient(const em_problem *problem, const double *x, const double *draw,
                              double *scale, double *buffer)
{
    double s = problem->parameters.s;
    for (size_t i = 0; i < problem->d; i++) {
        EM_EACH_PART (v) {
            em_vec twice = 2 * AT(x, i, v);
            AT(buffer, i, v) = twice + 3 * em_sin(twice) - s * AT(draw, i, v);
        }
    }
    set_lanes(scale, 1);
    return buffer;
}

static void loss(const em_problem *problem, const double *x, const double *draw, double *value)
{
    set_lanes(value, 0);
    for (size_t i = 0; i < problem->d; i++) {
        EM_EACH_PART (v) {
            em_vec at = AT(x, i, v), sine = em_sin(at);
            PART(value, v) += at * (at - problem->parameters.s * AT(draw, i, v)) + 3 * sine * sine;
        }
    }
}

/* One coordinate's objective and slope, with data = {curvature, pull}. */
static double value_at(double x, const double *data)
{
    return 0.5 * data[0] * x * x + 3 * sin(x) * sin(x) - data[1] * x;
}

static double slope_at(double x, const double *data)
{
    return data[0] * x + 3 * sin(2 * x) - data[1];
}

static double excess(const em_problem *problem, const double *x, double *slope)
{
    const double risk[] = {2, 0};
    double total = 0;
    for (size_t i = 0; i < problem->d; i++) {
        total += value_at(x[i], risk);
        if (slope)
            slope[i] = slope_at(x[i], risk);
    }
    return total;
}

/* The objective is convex within `reach` of each multiple of pi and concave between, so its global
 * minimum is the best of three convex pieces. */
static em_status minimise(const em_problem *problem, const em_goal *goal, size_t n,
                          const double *sums, double *x)
{
    linear_part(problem->d, goal, problem->parameters.s / (double)n, sums, x);
    double reach = 0.5 * acos(fmax(-1, -(2 + goal->mu) / 6));
    for (size_t i = 0; i < problem->d; i++) {
        const double data[] = {2 + goal->mu, x[i]};
        x[i] = 0;
        for (int piece = -1; piece <= 1; piece++) {
            double root = em_increasing_root(slope_at, data, fmax(-3, piece * M_PI - reach),
                                             fmin(3, piece * M_PI + reach));
            if (value_at(root, data) < value_at(x[i], data))
                x[i] = root;
        }
    }
    return EM_OK;
}

const em_family EM_KERNELS(em_pl_sine) = {.init = init,
                                          .gradient = gradient,
                                          .loss = loss,
                                          .excess = excess,
                                          .fold = fold_sum,
                                          .minimise = minimise};
