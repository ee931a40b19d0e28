/* median: f = |x - xi|_1, where each entry of xi is 0 with probability a, else a fair sign. */
#include "families/lanes.h"
#include "families/scalar.h"

/* The summary counts the +1s of each coordinate, then the -1s. */
static em_status init(em_problem *problem)
{
    problem->law = (em_law){EM_UNIFORM, 0};
    problem->draw_size = problem->d;
    problem->summary_size = 2 * problem->d;
    return EM_OK;
}

static void prepare(const em_problem *problem, size_t count, double *draws)
{
    double half = 0.5 * problem->parameters.a;
    for (size_t i = 0; i < count * problem->d; i++) {
        EM_EACH_PART (v) {
            em_vec centred = AT(draws, i, v) - 0.5;
            AT(draws, i, v) = em_keep(em_abs(centred) > half, em_copysign(em_splat(1), centred));
        }
    }
}

static const double *gradient(const em_problem *problem, const double *x, const double *draw,
                              double *scale, double *buffer)
{
    for (size_t i = 0; i < problem->d; i++)
        EM_EACH_PART (v)
            AT(buffer, i, v) = sign_of(AT(x, i, v) - AT(draw, i, v));
    set_lanes(scale, 1);
    return buffer;
}

static void loss(const em_problem *problem, const double *x, const double *draw, double *value)
{
    set_lanes(value, 0);
    for (size_t i = 0; i < problem->d; i++)
        EM_EACH_PART (v)
            PART(value, v) += em_abs(AT(x, i, v) - AT(draw, i, v));
}

/* Beyond the domain, where |x_i| > 1, the slope grows from a to 1. */
static double excess(const em_problem *problem, const double *x, double *slope)
{
    double a = problem->parameters.a, total = 0;
    for (size_t i = 0; i < problem->d; i++) {
        total += a * fabs(x[i]) + (1 - a) * fmax(fabs(x[i]) - 1, 0);
        if (slope)
            slope[i] = x[i] == 0 ? 0 : copysign(fabs(x[i]) > 1 ? 1 : a, x[i]);
    }
    return total;
}

static void fold(const em_problem *problem, size_t count, const double *draws, double *summary)
{
    size_t d = problem->d;
    for (size_t j = 0; j < count; j++, draws += d * EM_LANES) {
        for (size_t i = 0; i < d; i++) {
            EM_EACH_PART (v) {
                AT(summary, i, v) += em_max(AT(draws, i, v), em_splat(0));
                AT(summary, d + i, v) -= em_min(AT(draws, i, v), em_splat(0));
            }
        }
    }
}

/* On each side of 0 the sample risk is linear, so only the slope downhill, if any, matters. */
static em_status minimise(const em_problem *problem, const em_goal *goal, size_t n,
                          const double *counts, double *x)
{
    for (size_t i = 0; i < problem->d; i++) {
        double pull = goal->mu * goal->tilt[i];
        x[i] = fmax(0, (2 * counts[i] - (double)n) / (double)n + pull) -
               fmax(0, (2 * counts[problem->d + i] - (double)n) / (double)n - pull);
    }
    em_maximise_linear(&goal->mirror, goal->mu, x);
    return EM_OK;
}

const em_family EM_KERNELS(em_median) = {.init = init,
                                         .prepare = prepare,
                                         .gradient = gradient,
                                         .loss = loss,
                                         .excess = excess,
                                         .fold = fold,
                                         .minimise = minimise};
