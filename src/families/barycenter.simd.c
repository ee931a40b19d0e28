/* barycenter: f = OT(x, q) for squared distance on the d evenly spaced points of `vector`. A draw q
 * is N(m, t^2) in bins round those points, with m uniform within mu of 0 and t uniform on [a, b].
 */
#include "transport/barycenter.h"
#include "families/lanes.h"
#include "stats/normal.h"
#include "stochastic/sample.h"
#include "transport/line.h"

#include "base/vector.h"

static em_status init(em_problem *problem)
{
    problem->law = (em_law){EM_UNIFORM, 0};
    problem->draw_size = problem->d;
    problem->work = EM_NEW(problem->ctx, double, 4 * problem->d);
    return problem->ctx->status;
}

static void prepare(const em_problem *problem, size_t count, double *draws)
{
    const em_parameters *p = &problem->parameters;
    for (size_t k = 0; k < count; k++, draws += problem->d * EM_LANES)
        for (double *draw = draws; draw < draws + EM_LANES; draw++)
            em_bin_normal(problem->d, p->vector, p->mu * (2 * draw[0] - 1),
                          p->a + (p->b - p->a) * draw[EM_LANES], EM_LANES, draw);
}

static double squared_distance(const void *points, size_t i, size_t j)
{
    const double *z = points;
    return (z[i] - z[j]) * (z[i] - z[j]);
}

/* Leaves the potentials of x at the start of the work space. */
static double transport_lane(const em_problem *problem, const double *x, const double *draw,
                             size_t lane)
{
    size_t d = problem->d;
    double *f = problem->work, *g = f + d, *a = g + d, *b = a + d;
    em_extract(d, x, lane, a);
    em_extract(d, draw, lane, b);
    return em_staircase(d, a, d, b, squared_distance, problem->parameters.vector, NULL, f, g);
}

/* A constant does not matter on the simplex, so the potentials are centred to be small. */
static const double *gradient(const em_problem *problem, const double *x, const double *draw,
                              double *scale, double *buffer)
{
    const double *f = problem->work;
    for (size_t lane = 0; lane < EM_LANES; lane++) {
        transport_lane(problem, x, draw, lane);
        double middle = (em_min_entry(problem->d, f) + em_max_entry(problem->d, f)) / 2;
        for (size_t i = 0; i < problem->d; i++)
            buffer[i * EM_LANES + lane] = f[i] - middle;
    }
    set_lanes(scale, 1);
    return buffer;
}

static void loss(const em_problem *problem, const double *x, const double *draw, double *value)
{
    for (size_t lane = 0; lane < EM_LANES; lane++)
        value[lane] = transport_lane(problem, x, draw, lane);
}

/* The squared distance from x to N(0, deviation^2), less deviation^2. */
static double distance_to_normal(const em_problem *problem, const double *x, double deviation,
                                 double *slope)
{
    const double *z = problem->parameters.vector;
    double total = 0, below = 0, potential = 0;
    for (size_t i = 0; i < problem->d; i++) {
        total += x[i] * z[i] * z[i];
        if (slope)
            slope[i] = potential;
        if (i + 1 == problem->d)
            break;
        double quantile = em_normal_quantile(below += x[i]), spacing = z[i + 1] - z[i];
        total -= 2 * deviation * spacing * em_normal_density(quantile);
        double met = fmin(fmax(deviation * quantile, z[0]), z[problem->d - 1]);
        potential += spacing * (z[i] + z[i + 1] - 2 * met);
    }
    return total;
}

/* Quantile functions average on a line, so the barycenter is normal with the mean deviation. */
static double excess(const em_problem *problem, const double *x, double *slope)
{
    double deviation = (problem->parameters.a + problem->parameters.b) / 2;
    em_bin_normal(problem->d, problem->parameters.vector, 0, deviation, 1, problem->work);
    double above = distance_to_normal(problem, x, deviation, slope) -
                   distance_to_normal(problem, problem->work, deviation, NULL);
    return above < 0 ? 0 : above;
}

static em_status solve(em_sample *sample, const em_goal *goal, double *x)
{
    if (goal->mu > 0)
        return em_sample_minimise(sample, goal, x);
    const em_problem *problem = sample->problem;
    em_context *ctx = problem->ctx;
    size_t d = problem->d;
    double *measures = EM_NEW(ctx, double, (sample->n * d)),
           *weights = EM_NEW(ctx, double, sample->n);
    em_monitor monitor;
    EM_TRY(em_monitor_start(ctx, &(em_stop_rule){.tol = 1e-8}, &monitor));
    em_sample_rows(sample, measures);
    em_fill(sample->n, 1, weights);
    em_barycenter_problem average = {.cost = {.rows = d, .cols = d},
                                     .axes = 1,
                                     .sizes = {d},
                                     .points = {problem->parameters.vector},
                                     .count = sample->n,
                                     .measures = measures,
                                     .weights = weights,
                                     .x = x};
    return em_barycenter_solve(&monitor, &average);
}

const em_family EM_KERNELS(em_barycenter) = {.init = init,
                                             .prepare = prepare,
                                             .gradient = gradient,
                                             .loss = loss,
                                             .excess = excess,
                                             .solve = solve};
