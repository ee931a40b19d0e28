/* coin and rademacher: losses that are linear in x. parameters.vector is the solution. */
#include "families/lanes.h"
#include "families/scalar.h"

/* For the risk -slope (x_1 + .. + x_k). */
static double linear_excess(const em_problem *problem, double slope, const double *x,
                            double *gradient)
{
    double shortfall = 0;
    for (size_t i = 0; i < problem->parameters.k; i++)
        shortfall += problem->parameters.vector[i] - x[i];
    for (size_t i = 0; gradient && i < problem->d; i++)
        gradient[i] = i < problem->parameters.k ? -slope : 0;
    return slope * shortfall;
}

/* A draw is the coordinate, from 1, and the sign. */
static em_status coin_init(em_problem *problem)
{
    problem->law = (em_law){EM_UNIFORM, 0};
    problem->draw_size = 2;
    problem->summary_size = problem->d;
    return EM_OK;
}

static void coin_prepare(const em_problem *problem, size_t count, double *draws)
{
    double k = (double)problem->parameters.k, heads = 0.5 * (1 + problem->parameters.b);
    for (size_t j = 0; j < count; j++) {
        EM_EACH_PART (v) {
            em_vec rounded = (k * AT(draws, 2 * j, v) + 0.5 + 0x1p52) - 0x1p52;
            AT(draws, 2 * j, v) = em_min(em_max(rounded, em_splat(1)), em_splat(k));
            AT(draws, 2 * j + 1, v) = em_copysign(em_splat(1), heads - AT(draws, 2 * j + 1, v));
        }
    }
}

/* Where a lane's drawn coordinate lies in a bundle. A user may hand in any draw. */
EM_INLINE size_t coin_place(const em_problem *problem, const double *draw, size_t lane)
{
    if (draw[lane] >= 1 && draw[lane] <= (double)(int64_t)problem->d)
        return (size_t)((int64_t)draw[lane] - 1) * EM_LANES + lane;
    em_fail(problem->ctx, EM_INVALID, "xi[1] must be a coordinate from 1 to %zu", problem->d);
    return lane;
}

static const double *coin_gradient(const em_problem *problem, const double *x, const double *draw,
                                   double *scale, double *buffer)
{
    (void)x;
    for (size_t i = 0; i < problem->d; i++)
        EM_EACH_PART (v)
            AT(buffer, i, v) = em_keep(PART(draw, v) == (double)(int64_t)(i + 1), em_splat(1));
    EM_EACH_PART (v)
        PART(scale, v) = -AT(draw, 1, v);
    return buffer;
}

static void coin_loss(const em_problem *problem, const double *x, const double *draw, double *value)
{
    for (size_t lane = 0; lane < EM_LANES; lane++)
        value[lane] = -draw[EM_LANES + lane] * x[coin_place(problem, draw, lane)];
}

static double coin_excess(const em_problem *problem, const double *x, double *gradient)
{
    return linear_excess(problem, problem->parameters.b / (double)problem->parameters.k, x,
                         gradient);
}

static void coin_fold(const em_problem *problem, size_t count, const double *draws, double *summary)
{
    for (size_t j = 0; j < count; j++, draws += (size_t)2 * EM_LANES)
        for (size_t lane = 0; lane < EM_LANES; lane++)
            summary[coin_place(problem, draws, lane)] += draws[EM_LANES + lane];
}

static em_status coin_minimise(const em_problem *problem, const em_goal *goal, size_t n,
                               const double *sums, double *x)
{
    linear_part(problem->d, goal, 1 / (double)n, sums, x);
    em_maximise_linear(&goal->mirror, goal->mu, x);
    return EM_OK;
}

const em_family EM_KERNELS(em_coin) = {.init = coin_init,
                                       .prepare = coin_prepare,
                                       .gradient = coin_gradient,
                                       .loss = coin_loss,
                                       .excess = coin_excess,
                                       .fold = coin_fold,
                                       .minimise = coin_minimise};

/* parameters.s is d^(-1/q), which gives the gradient a unit dual norm. */
static em_status rademacher_init(em_problem *problem)
{
    return init_summed(problem, (em_law){EM_UNIFORM, 0});
}

static void rademacher_prepare(const em_problem *problem, size_t count, double *draws)
{
    size_t d = problem->d, k = problem->parameters.k;
    double heads = 0.5 * (1 + problem->parameters.b);
    for (size_t j = 0; j < count; j++, draws += d * EM_LANES)
        for (size_t i = 0; i < d; i++)
            EM_EACH_PART (v)
                AT(draws, i, v) = em_copysign(em_splat(1), (i < k ? heads : 0.5) - AT(draws, i, v));
}

static const double *rademacher_gradient(const em_problem *problem, const double *x,
                                         const double *draw, double *scale, double *buffer)
{
    (void)x, (void)buffer;
    set_lanes(scale, -problem->parameters.s);
    return draw;
}

static void rademacher_loss(const em_problem *problem, const double *x, const double *draw,
                            double *value)
{
    dot_lanes(problem->d, draw, x, value);
    EM_EACH_PART (v)
        PART(value, v) *= -problem->parameters.s;
}

static double rademacher_excess(const em_problem *problem, const double *x, double *gradient)
{
    return linear_excess(problem, problem->parameters.s * problem->parameters.b, x, gradient);
}

static em_status rademacher_minimise(const em_problem *problem, const em_goal *goal, size_t n,
                                     const double *sums, double *x)
{
    linear_part(problem->d, goal, problem->parameters.s / (double)n, sums, x);
    em_maximise_linear(&goal->mirror, goal->mu, x);
    return EM_OK;
}

const em_family EM_KERNELS(em_rademacher) = {.init = rademacher_init,
                                             .prepare = rademacher_prepare,
                                             .gradient = rademacher_gradient,
                                             .loss = rademacher_loss,
                                             .excess = rademacher_excess,
                                             .fold = fold_sum,
                                             .minimise = rademacher_minimise};
