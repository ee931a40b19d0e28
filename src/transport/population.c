#include "transport/population.h"

#include "base/linalg.h"
#include "base/sort.h"
#include "base/vector.h"
#include "stats/normal.h"
#include "transport/forbidden.h"
#include "transport/kernels.h"
#include "transport/plan.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* The kernel's bandwidth is the median distance between this many draws. */
enum { PILOT_DRAWS = 32 };

typedef struct {
    em_context *ctx;
    em_population_barycenter *problem;
    size_t drawn;
    double mass, *p, *f, *g, *plan;
    double *draws; /* all of them, for Kernel Mirror Descent and for forbidden moves; else NULL */
    double *coefficients, *closeness, bandwidth;
    /* With forbidden moves the steps see them at a finite price, and keep within the limits. */
    em_cost priced;
    double *capped; /* the entries of that cost, or NULL if it is the problem's */
    em_limits limits;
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

static em_status exact_potentials(stream *s, const em_cost *cost, const double *q, double *value)
{
    em_transport exact = {.cost = *cost, .a = s->p, .b = q, .plan = s->plan, .f = s->f, .g = s->g};
    EM_TRY(em_transport_exactly(s->ctx, &exact));
    em_row_potentials(cost, s->g, s->f);
    *value = exact.plan_cost;
    return EM_OK;
}

static em_status keep_draws(stream *s)
{
    size_t cols = s->problem->cost.cols;
    s->draws = em_alloc(s->ctx, s->problem->n, cols * sizeof(double));
    EM_TRY(s->ctx->status);
    for (size_t t = 0; t < s->problem->n; t++)
        EM_TRY(draw(s, s->draws + t * cols));
    return EM_OK;
}

static em_status start_kernel(stream *s)
{
    size_t n = s->problem->n, cols = s->problem->cost.cols, pairs = 0;
    s->coefficients = em_alloc(s->ctx, n, cols * sizeof(double));
    s->closeness = EM_NEW(s->ctx, double, n);
    EM_TRY(s->ctx->status);
    double distances[PILOT_DRAWS * PILOT_DRAWS / 2];
    for (size_t t = 0; t < n && t < PILOT_DRAWS; t++) {
        for (size_t u = 0; u < t; u++) {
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
    const em_cost *cost = &s->priced;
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

/* Learns from the last plan. The price is too low if that plan takes forbidden moves by choice, for
 * more mass than the method's own error. */
static em_status mind_forbidden(stream *s, const double *q)
{
    const em_cost *cost = &s->problem->cost;
    double taken = em_dot(cost->rows * cost->cols, s->plan, s->limits.flow.cost.entries), stuck = 0;
    if (taken > 0)
        EM_TRY(em_limits_learn(&s->limits, s->p, q, &stuck));
    if (taken - stuck > 1 / sqrt((double)s->problem->n))
        s->priced = em_cost_capped(cost, 2 * s->priced.span, s->capped);
    return EM_OK;
}

/* Leaves the mean of its points in p. */
static em_status descend(stream *s, double *fresh)
{
    const em_transport_table *kernels = em_transport_kernels();
    em_population_barycenter *problem = s->problem;
    size_t rows = problem->cost.rows;
    double *log_p = EM_NEW(s->ctx, double, rows), value = 0;
    EM_TRY(s->ctx->status);
    double rate = problem->step_scale * (problem->kernel ? 1 : 2) *
                  sqrt(2 * log((double)rows) / (double)problem->n);
    em_fill(rows, 0, problem->x);
    for (size_t t = 0; t < problem->n; t++) {
        const double *q = s->draws ? s->draws + t * problem->cost.cols : fresh;
        EM_TRY(s->draws ? em_poll(s->ctx) : draw(s, fresh));
        kernels->gibbs(rows, NULL, -em_max_entry(rows, log_p), log_p, 1, -700, s->p);
        em_normalise(rows, s->p, s->p);
        if (s->capped) {
            em_limits_tilt(&s->limits, s->p);
            for (size_t i = 0; i < rows; i++)
                log_p[i] = log(fmax(s->p[i], 1e-300));
        }
        em_axpy(rows, 1, s->p, problem->x);
        if (s->capped || !problem->kernel)
            EM_TRY(exact_potentials(s, &s->priced, q, &value));
        if (problem->kernel)
            learnt_potentials(s, t);
        for (size_t i = 0; s->priced.span > 0 && i < rows; i++)
            log_p[i] -= rate * ((s->f[i] - s->f[0]) / s->priced.span);
        if (s->capped)
            EM_TRY(mind_forbidden(s, q));
    }
    em_normalise(rows, problem->x, s->p);
    return EM_OK;
}

/* Finds an x that reaches every draw without forbidden moves, or else pays for the cheapest. */
static em_status descend_within_limits(stream *s, double *fresh)
{
    em_cost *cost = &s->problem->cost;
    for (const em_scratch *mark = s->ctx->scratch; em_cost_forbids(cost, 0); em_cost_widen(cost)) {
        bool met = false;
        s->capped = EM_NEW(s->ctx, double, (cost->rows * cost->cols));
        EM_TRY(em_limits_start(s->ctx, cost, &s->limits));
        s->priced = em_cost_capped(cost, 2 * cost->range, s->capped);
        EM_TRY(descend(s, fresh));
        EM_TRY(em_limits_enforce(&s->limits, s->problem->n, s->draws, s->p, &met));
        if (met)
            return EM_OK;
        em_release(s->ctx, mark);
    }
    s->priced = *cost, s->capped = NULL;
    return descend(s, fresh);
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
        EM_TRY(exact_potentials(s, &problem->cost, q, &cost));
        observe(&value, t, cost);
        if (s->capped) /* a lower cost bounds the optimum too, and with far less variance */
            EM_TRY(exact_potentials(s, &s->priced, q, &cost));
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
    stream s = {.ctx = ctx,
                .problem = problem,
                .p = EM_NEW(ctx, double, cost->rows),
                .f = EM_NEW(ctx, double, cost->rows),
                .g = EM_NEW(ctx, double, cost->cols),
                .plan = EM_NEW(ctx, double, (cost->rows * cost->cols))};
    double *q = EM_NEW(ctx, double, cost->cols);
    EM_TRY(ctx->status);
    if (problem->kernel || em_cost_forbids(cost, 0))
        EM_TRY(keep_draws(&s));
    if (problem->kernel)
        EM_TRY(start_kernel(&s));
    EM_TRY(descend_within_limits(&s, q));
    em_scale(cost->rows, s.mass, s.p, problem->x);
    return problem->validation ? validate(&s, q) : EM_OK;
}
