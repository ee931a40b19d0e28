/* hidden and hidden_max: a draw shows each coordinate with probability rho. */
#include "families/lanes.h"
#include "families/scalar.h"

static em_status init(em_problem *problem)
{
    return init_summed(problem, (em_law){EM_BERNOULLI, problem->parameters.rho});
}

static double hidden_pull(const em_problem *problem)
{
    return problem->parameters.eta / sqrt((double)problem->d);
}

static const double *hidden_gradient(const em_problem *problem, const double *x, const double *draw,
                                     double *scale, double *buffer)
{
    em_vec push = em_splat(-0.5 * hidden_pull(problem));
    for (size_t i = 0; i < problem->d; i++)
        EM_EACH_PART (v)
            AT(buffer, i, v) = em_fma(AT(draw, i, v), AT(x, i, v), push);
    set_lanes(scale, 2);
    return buffer;
}

static void hidden_loss(const em_problem *problem, const double *x, const double *draw,
                        double *value)
{
    double pull = hidden_pull(problem);
    set_lanes(value, 0);
    for (size_t i = 0; i < problem->d; i++)
        EM_EACH_PART (v)
            PART(value, v) += (AT(draw, i, v) * AT(x, i, v) - pull) * AT(x, i, v);
}

static double hidden_excess(const em_problem *problem, const double *x, double *gradient)
{
    double rho = problem->parameters.rho, best = hidden_pull(problem) / (2 * rho), square = 0;
    for (size_t i = 0; i < problem->d; i++) {
        square += (x[i] - best) * (x[i] - best);
        if (gradient)
            gradient[i] = 2 * rho * (x[i] - best);
    }
    return rho * square;
}

/* x_i = pull_i / (curvature_i + nu). Newton's method on 1 / |x| rises to the least feasible nu. */
static em_status hidden_minimise(const em_problem *problem, const em_goal *goal, size_t n,
                                 const double *counts, double *x)
{
    size_t d = problem->d;
    double *pull = problem->work, *curvature = pull + d, nu = 0, base = hidden_pull(problem);
    for (size_t i = 0; i < d; i++) {
        pull[i] = base + goal->mu * goal->tilt[i];
        curvature[i] = counts[i] * (2 / (double)n) + goal->mu;
        if (fabs(pull[i]) - curvature[i] > nu)
            nu = fabs(pull[i]) - curvature[i];
    }
    for (int iteration = 0; iteration < 100; iteration++) {
        double square = 0, slope = 0;
        for (size_t i = 0; i < d; i++) {
            double inverse = 1 / (curvature[i] + nu);
            x[i] = pull[i] * inverse;
            square += x[i] * x[i];
            slope += x[i] * x[i] * inverse;
        }
        if (square <= 1 + 1e-13)
            break;
        nu += square * (sqrt(square) - 1) / slope;
    }
    em_mirror_map(&goal->mirror, x, x);
    return EM_OK;
}

const em_family EM_KERNELS(em_hidden) = {.init = init,
                                         .gradient = hidden_gradient,
                                         .loss = hidden_loss,
                                         .excess = hidden_excess,
                                         .fold = fold_sum,
                                         .minimise = hidden_minimise};

/* The largest |x_i| that the draw shows, and the first i that has it; -1 if it is 0. */
EM_INLINE void largest_shown(size_t d, const double *x, const double *draw, em_lanes largest,
                             em_lanes where)
{
    set_lanes((double *)largest, 0);
    set_lanes((double *)where, -1);
    em_vec position = {0};
    for (size_t i = 0; i < d; i++, position += 1) {
        EM_EACH_PART (v) {
            em_vec size = AT(draw, i, v) * em_abs(AT(x, i, v));
            where[v] = em_select(size > largest[v], position, where[v]);
            largest[v] = em_max(size, largest[v]);
        }
    }
}

static const double *max_gradient(const em_problem *problem, const double *x, const double *draw,
                                  double *scale, double *buffer)
{
    em_lanes largest, where;
    largest_shown(problem->d, x, draw, largest, where);
    em_vec position = {0}, mu = em_splat(problem->parameters.mu);
    for (size_t i = 0; i < problem->d; i++, position += 1) {
        EM_EACH_PART (v) {
            em_vec sign = em_copysign(em_splat(1), AT(x, i, v));
            AT(buffer, i, v) = em_fma(mu, AT(x, i, v), em_keep(where[v] == position, sign));
        }
    }
    set_lanes(scale, 1);
    return buffer;
}

static void max_loss(const em_problem *problem, const double *x, const double *draw, double *value)
{
    em_lanes largest, where;
    largest_shown(problem->d, x, draw, largest, where);
    dot_lanes(problem->d, x, x, value);
    EM_EACH_PART (v)
        PART(value, v) = 0.5 * problem->parameters.mu * PART(value, v) + largest[v];
}

static double max_excess(const em_problem *problem, const double *x, double *gradient)
{
    double mu = problem->parameters.mu, *chance = problem->work, square = 0;
    for (size_t i = 0; i < problem->d; i++) {
        chance[i] = fabs(x[i]);
        square += x[i] * x[i];
    }
    double largest = em_expected_maximum(problem->ctx, problem->parameters.rho, problem->d, chance);
    for (size_t i = 0; gradient && i < problem->d; i++)
        gradient[i] = mu * x[i] + copysign(chance[i], x[i]);
    return 0.5 * mu * square + largest;
}

static bool max_folds_for(const em_problem *problem, const em_goal *goal)
{
    (void)problem;
    return goal->mu == 0;
}

/* The minimiser is 0. The worst delta-solution on an axis goes along the least seen one. */
static em_status max_minimise(const em_problem *problem, const em_goal *goal, size_t n,
                              const double *counts, double *x)
{
    size_t rarest = 0;
    for (size_t i = 0; i < problem->d; i++) {
        x[i] = 0;
        rarest = counts[i] < counts[rarest] ? i : rarest;
    }
    if (goal->worst) {
        double seen = counts[rarest] / (double)n, twice = 2 * goal->delta;
        x[rarest] = fmin(1, twice / (seen + sqrt(seen * seen + problem->parameters.mu * twice)));
    }
    return EM_OK;
}

const em_family EM_KERNELS(em_hidden_max) = {.init = init,
                                             .gradient = max_gradient,
                                             .loss = max_loss,
                                             .excess = max_excess,
                                             .folds_for = max_folds_for,
                                             .fold = fold_sum,
                                             .minimise = max_minimise};
