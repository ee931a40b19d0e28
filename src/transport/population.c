#include "transport/population.h"

#include "base/linalg.h"
#include "base/sort.h"
#include "base/vector.h"
#include "stats/normal.h"
#include "transport/kernels.h"
#include "transport/plan.h"
#include "transport/transport.h"

#include <math.h>
#include <stdio.h>

/* The kernel's bandwidth is the median distance between this many draws. */
enum { PILOT_DRAWS = 32 };

typedef struct {
    em_context *ctx;
    em_population_barycenter *problem;
    size_t drawn;
    double mass, *p, *f, *g, *plan;
    /* Kernel Mirror Descent keeps every draw, with its coefficients. */
    double *draws, *coefficients, *closeness, bandwidth;
} stream;

/* Writes the next draw at mass 1. */
static em_status draw(stream *s, double *q)
{
    size_t cols = s->problem->cost.cols;
    char name[32];
    EM_TRY(em_poll(s->ctx));
    EM_TRY(s->problem->draw(s->problem->data, q));
    (void)snprintf(name, sizeof name, "draw %zu", ++s->drawn);
    EM_TRY(s->drawn == 1 ? em_total_mass(s->ctx, name, cols, q, &s->mass)
                         : em_same_mass(s->ctx, name, cols, q, "draw 1", s->mass));
    em_normalise(cols, q, q);
    return EM_OK;
}

static em_status exact_potentials(stream *s, const double *q, double *cost)
{
    em_transport exact = {
        .cost = s->problem->cost, .a = s->p, .b = q, .plan = s->plan, .f = s->f, .g = s->g};
    EM_TRY(em_transport_exactly(s->ctx, &exact));
    em_row_potentials(&exact.cost, s->g, s->f);
    *cost = exact.plan_cost;
    return EM_OK;
}

static em_status start_kernel(stream *s)
{
    size_t n = s->problem->n, cols = s->problem->cost.cols, pairs = 0;
    s->draws = em_alloc(s->ctx, n, cols * sizeof(double));
    s->coefficients = em_alloc(s->ctx, n, cols * sizeof(double));
    s->closeness = EM_NEW(s->ctx, double, n);
    EM_TRY(s->ctx->status);
    double distances[PILOT_DRAWS * PILOT_DRAWS / 2];
    for (size_t t = 0; t < n; t++) {
        EM_TRY(draw(s, s->draws + t * cols));
        for (size_t u = 0; t < PILOT_DRAWS && u < t; u++) {
            distances[pairs] =
                sqrt(em_squared_distance(cols, s->draws + t * cols, s->draws + u * cols));
            pairs += distances[pairs] > 0;
        }
    }
    s->bandwidth = 1;
    return pairs ? em_interpolated_quantiles(s->ctx, pairs, distances, 1, &(double){0.5},
                                             &s->bandwidth)
                 : EM_OK;
}

/* The potential of draw t is a kernel mean of earlier ascent steps, to which it adds its own. */
static void learnt_potentials(stream *s, size_t t)
{
    const em_transport_table *kernels = em_transport_kernels();
    const em_cost *cost = &s->problem->cost;
    size_t cols = cost->cols;
    const double *q = s->draws + t * cols;
    for (size_t u = 0; u < t; u++)
        s->closeness[u] = em_squared_distance(cols, q, s->draws + u * cols);
    kernels->gibbs(t, NULL, 0, s->closeness, -0.5 / (s->bandwidth * s->bandwidth), -300,
                   s->closeness);
    em_matvec(EM_TRANSPOSED, t, cols, 1, s->coefficients, s->closeness, 0, s->g);
    kernels->clip(cols, cost->span / 2, s->g);

    double rate = cost->span / 2 * sqrt((double)cols / (2 * (double)s->problem->n));
    double *step = s->coefficients + t * cols;
    em_scale(cols, rate, q, step);
    for (size_t i = 0; i < cost->rows; i++) {
        size_t j = em_best_column(cost, i, s->g);
        s->f[i] = cost->entries[i * cols + j] - s->g[j];
        step[j] -= rate * s->p[i];
    }
}

static em_status descend(stream *s, double *q)
{
    em_population_barycenter *problem = s->problem;
    size_t rows = problem->cost.rows;
    double *log_p = EM_NEW(s->ctx, double, rows), cost = 0;
    EM_TRY(problem->kernel ? start_kernel(s) : s->ctx->status);
    double rate = problem->step_scale * (problem->kernel ? 1 : 2) *
                  sqrt(2 * log((double)rows) / (double)problem->n);
    em_fill(rows, 0, problem->x);
    for (size_t t = 0; t < problem->n; t++) {
        em_transport_kernels()->gibbs(rows, NULL, -em_max_entry(rows, log_p), log_p, 1, -700, s->p);
        em_normalise(rows, s->p, s->p);
        em_axpy(rows, 1, s->p, problem->x);
        if (problem->kernel) {
            EM_TRY(em_poll(s->ctx));
            learnt_potentials(s, t);
        } else {
            EM_TRY(draw(s, q));
            EM_TRY(exact_potentials(s, q, &cost));
        }
        for (size_t i = 0; problem->cost.span > 0 && i < rows; i++)
            log_p[i] -= rate * ((s->f[i] - s->f[0]) / problem->cost.span);
    }
    em_normalise(rows, problem->x, s->p);
    return EM_OK;
}

typedef struct {
    double mean, squares;
} running;

static void observe(running *r, size_t count, double value)
{
    double apart = value - r->mean;
    r->mean += apart / (double)count;
    r->squares += apart * (value - r->mean);
}

/* For any potentials g(q), the optimum is at least min_i E(<g, q> + f_i). */
static em_status validate(stream *s, double *q)
{
    em_population_barycenter *problem = s->problem;
    size_t rows = problem->cost.rows, count = problem->validation;
    running value = {0}, *bounds = EM_NEW(s->ctx, running, rows);
    EM_TRY(s->ctx->status);
    for (size_t t = 1; t <= count; t++) {
        double cost = 0;
        EM_TRY(draw(s, q));
        EM_TRY(exact_potentials(s, q, &cost));
        observe(&value, t, cost);
        double paid = em_dot(problem->cost.cols, q, s->g);
        for (size_t i = 0; i < rows; i++)
            observe(bounds + i, t, paid + s->f[i]);
    }
    double z = em_normal_quantile((1 + problem->confidence) / 2), freedom = (double)count - 1;
    double student = z * (1 + (z * z + 1) / (4 * freedom)); /* to first order */
    double reach = student / sqrt((double)count * freedom), low = INFINITY;
    for (size_t i = 0; i < rows; i++)
        low = fmin(low, bounds[i].mean - reach * sqrt(bounds[i].squares));
    problem->value = s->mass * value.mean;
    problem->low = s->mass * fmax(low, problem->cost.low);
    problem->high = s->mass * (value.mean + reach * sqrt(value.squares));
    return EM_OK;
}

em_status em_population_solve(em_context *ctx, em_population_barycenter *problem)
{
    em_cost *cost = &problem->cost;
    EM_TRY(em_cost_survey(ctx, cost, 0));
    if (cost->span > 1e12 * cost->range && cost->low + cost->span > 1e12)
        return em_fail(
            ctx, EM_INVALID,
            "the steps shrink with the cost's range, so forbidden entries (%g) would stop "
            "them; use em.transport.barycenter on a sample",
            cost->low + cost->span);
    stream s = {.ctx = ctx,
                .problem = problem,
                .p = EM_NEW(ctx, double, cost->rows),
                .f = EM_NEW(ctx, double, cost->rows),
                .g = EM_NEW(ctx, double, cost->cols),
                .plan = EM_NEW(ctx, double, (cost->rows * cost->cols))};
    double *q = EM_NEW(ctx, double, cost->cols);
    EM_TRY(descend(&s, q));
    em_scale(cost->rows, s.mass, s.p, problem->x);
    return problem->validation ? validate(&s, q) : EM_OK;
}
