/* finite_class: x mixes the columns of a loss matrix, and a draw is the number of one of its k
 * rows. parameters.vector holds the columns' excess risks, their risks, their claims in a tie, and
 * then the rows. */
#include "base/vector.h"
#include "families/lanes.h"
#include "families/scalar.h"
#include "overfit/class.h"

enum { EXCESS, RISK, CLAIM, FIRST_OBJECT };

static const double *row_of(const em_problem *problem, size_t row)
{
    return problem->parameters.vector + row * problem->d;
}

static const double *losses_of(const em_problem *problem, double draw)
{
    return row_of(problem, FIRST_OBJECT + (size_t)fmin(fmax(draw, 1), problem->law.parameter) - 1);
}

static em_status init(em_problem *problem)
{
    problem->law = (em_law){EM_INDEX, (double)problem->parameters.k};
    problem->draw_size = 1;
    problem->summary_size = problem->parameters.k;
    return EM_OK;
}

static void count_from_one(const em_problem *problem, size_t count, double *draws)
{
    (void)problem;
    for (size_t j = 0; j < count; j++)
        EM_EACH_PART (v)
            AT(draws, j, v) += 1;
}

static const double *gradient(const em_problem *problem, const double *x, const double *draw,
                              double *scale, double *buffer)
{
    (void)x;
    for (size_t lane = 0; lane < EM_LANES; lane++) {
        const double *losses = losses_of(problem, draw[lane]);
        for (size_t i = 0; i < problem->d; i++)
            buffer[i * EM_LANES + lane] = losses[i];
    }
    set_lanes(scale, 1);
    return buffer;
}

static void loss(const em_problem *problem, const double *x, const double *draw, double *value)
{
    for (size_t lane = 0; lane < EM_LANES; lane++) {
        const double *losses = losses_of(problem, draw[lane]);
        value[lane] = 0;
        for (size_t i = 0; i < problem->d; i++)
            value[lane] += losses[i] * x[i * EM_LANES + lane];
    }
}

static double excess(const em_problem *problem, const double *x, double *slope)
{
    if (slope)
        em_scale(problem->d, 1, row_of(problem, RISK), slope);
    return em_dot(problem->d, row_of(problem, EXCESS), x);
}

static void count_draws(const em_problem *problem, size_t count, const double *draws,
                        double *counts)
{
    (void)problem;
    for (size_t j = 0; j < count * EM_LANES; j++)
        counts[((size_t)draws[j] - 1) * EM_LANES + j % EM_LANES]++;
}

static em_status minimise(const em_problem *problem, const em_goal *goal, size_t n,
                          const double *counts, double *x)
{
    size_t d = problem->d;
    em_fill(d, 0, x);
    for (size_t i = 0; i < problem->parameters.k; i++)
        if (counts[i] > 0)
            em_axpy(d, counts[i], row_of(problem, FIRST_OBJECT + i), x);
    if (goal->mu > 0) {
        linear_part(d, goal, -1 / (double)n, x, x);
        em_maximise_linear(&goal->mirror, goal->mu, x);
        return EM_OK;
    }
    const double *claim = row_of(problem, CLAIM);
    double least = em_min_entry(d, x) * (1 + EM_SUM_TOLERANCE);
    size_t chosen = d;
    for (size_t i = 0; i < d; i++)
        if (x[i] <= least && (chosen == d || claim[i] > claim[chosen]))
            chosen = i;
    em_fill(d, 0, x);
    x[chosen] = 1;
    return EM_OK;
}

const em_family EM_KERNELS(em_finite_class) = {.init = init,
                                               .prepare = count_from_one,
                                               .gradient = gradient,
                                               .loss = loss,
                                               .excess = excess,
                                               .fold = count_draws,
                                               .minimise = minimise};
