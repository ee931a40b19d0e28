/* Reduces a barycenter problem to mass 1 and picks the method. */
#include "base/vector.h"
#include "transport/forbidden.h"
#include "transport/ibp.h"
#include "transport/plan.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

const char *const em_barycenter_methods[] = {"auto",       "ibp",         "accelerated_ibp",
                                             "fast_ibp",   "mirror_prox", "dual_extrapolation",
                                             "stochastic", NULL};

/* Limits on the entries of all plans together, and on the arithmetic of a Newton step. */
static const double MAX_PLAN_ENTRIES = 3e7, MAX_STEP_WORK = 2e11, QUICK_STEP_WORK = 5e9;

/* The tol that entropic smoothing reaches in reasonable time. */
static const double SMOOTHED_TOL = 1e-4;

/* The price of a forbidden move starts at a few ranges, since the work of a named method without
 * reg grows with it. The other methods can afford HIGH_PRICE times more. */
enum { FIRST_PRICE = 2, PRICE_RATIO = 4, MAX_PRICES = 8, HIGH_PRICE = 25 };

/* Below this share of the range, reg is lost in rounding. */
static const double LEAST_REG = 1e-12;

static em_status take_measures(const em_barycenter_problem *problem, em_bracket *b)
{
    em_context *ctx = b->monitor->ctx;
    size_t cols = b->cols;
    double total_weight = 0;
    EM_TRY(em_total_mass(ctx, "weights", problem->count, problem->weights, &total_weight));
    const char *first = problem->held ? "a" : "measure 1";
    EM_TRY(em_total_mass(ctx, first, problem->held ? b->rows : cols,
                         problem->held ? problem->held : problem->measures, &b->mass));
    for (size_t k = 0; k < problem->count; k++) {
        char name[32];
        (void)snprintf(name, sizeof name, problem->held ? "b" : "measure %zu", k + 1);
        EM_TRY(em_same_mass(ctx, name, cols, problem->measures + k * cols, first, b->mass));
        if (problem->weights[k] > 1e-16 * total_weight) {
            em_normalise(cols, problem->measures + k * cols, b->q + b->count * cols);
            b->w[b->count++] = problem->weights[k] / total_weight;
        }
    }
    if (problem->held)
        em_normalise(b->rows, problem->held, b->held);
    return EM_OK;
}

static em_status solve_unregularised(em_bracket *b)
{
    em_monitor *monitor = b->monitor;
    if (b->ground.axes == 1 && em_cost_is_monge(&b->ground.whole)) {
        EM_TRY(em_barycenter_in_order(b));
        if (em_monitor_done(monitor))
            return monitor->ctx->status;
    }
    double rows = (double)b->rows, columns = 0;
    for (size_t k = 0; k < b->count * b->cols; k++)
        columns += b->q[k] > 0;
    double entries = rows * (columns + rows * (double)b->count), work = rows * entries;
    const em_stop_rule *rule = &monitor->rule;
    bool rough = rule->tol >= SMOOTHED_TOL;
    if (entries <= 2 * MAX_PLAN_ENTRIES && work <= (rough ? QUICK_STEP_WORK : MAX_STEP_WORK))
        return em_barycenter_interior(b);
    if (!rough && !rule->max_iterations && !rule->max_passes && !rule->max_seconds)
        return em_fail(monitor->ctx, EM_INVALID,
                       "%zu measures on %zu points are too many for an exact barycenter; give reg, "
                       "a tol of at least %g, or a budget such as max_seconds",
                       b->count, b->rows, SMOOTHED_TOL);
    return em_entropic_barycenter(b, EM_BARYCENTER_AUTO, NULL);
}

static em_status run_method(em_bracket *b, em_barycenter_problem *problem)
{
    em_monitor *monitor = b->monitor;
    const em_cost *cost = &b->ground.whole;
    double entries = (double)b->rows * (double)b->cols;
    monitor->scale = b->mass * (cost->range + b->reg);
    monitor->floor = 64 * DBL_EPSILON * b->mass * fabs(cost->low);
    monitor->patience = 8 * em_monitor_patience((double)b->count * em_ground_work(&b->ground));
    em_monitor_switch(monitor, em_barycenter_methods[problem->method]);
    if (b->reg == 0 && cost->span == 0) { /* every x is optimal */
        em_offer_barycenter(b, cost->low, b->x);
        em_offer_lower_bound(b, cost->low);
        return EM_OK;
    }
    if (problem->method == EM_BARYCENTER_AUTO && b->reg == 0)
        return solve_unregularised(b);
    if (problem->method <= EM_FAST_IBP)
        return em_entropic_barycenter(b, problem->method, problem);
    if (!cost->entries && entries > MAX_PLAN_ENTRIES)
        return em_fail(monitor->ctx, EM_INVALID,
                       "%s needs the cost matrix, and a grid of %zu points is too large for one; "
                       "use auto or ibp",
                       monitor->method, b->rows);
    EM_TRY(em_ground_form(&b->ground));
    if (problem->method == EM_BARYCENTER_STOCHASTIC)
        return em_barycenter_stochastic(b, problem->seed);
    return problem->method == EM_DUAL_EXTRAPOLATION ? em_dual_extrapolation(b)
                                                    : em_barycenter_mirror_prox(b);
}

/* `price` is in ranges. A light measure pays more, since its weight would make any move cheap. With
 * reg the span only prices the marginals' error, so it stays low. */
static em_status run_at_price(em_bracket *b, em_barycenter_problem *problem, const em_cost *cost,
                              double price)
{
    em_context *ctx = b->monitor->ctx;
    const em_scratch *mark = ctx->scratch;
    double *entries = EM_NEW(ctx, double, (cost->rows * cost->cols));
    EM_TRY(ctx->status);
    bool named = b->reg == 0 && problem->method != EM_BARYCENTER_AUTO;
    double low = price * (cost->range + b->reg), high = HIGH_PRICE * low;
    em_cost capped = em_cost_capped(cost, named ? low : high / em_lightest_weight(b), entries);
    capped.span = named || b->reg > 0 ? low : high;
    EM_TRY(em_ground_of_matrix(ctx, &capped, b->count, &b->ground));
    b->monitor->value = INFINITY;
    EM_TRY(run_method(b, problem));
    em_release(ctx, mark);
    return EM_OK;
}

/* Forbidden moves get a finite price, which can only lower the optimum. The x that results is
 * cleared of them and valued at the true cost, and the price rises until the two bounds meet. */
static em_status avoid_forbidden(em_bracket *b, em_barycenter_problem *problem, const em_cost *cost,
                                 bool *avoided)
{
    em_monitor *monitor = b->monitor;
    em_limits limits;
    double *best = EM_NEW(monitor->ctx, double, b->rows);
    EM_TRY(em_limits_start(monitor->ctx, cost, &limits));
    bool promising = true;
    double tol = monitor->rule.tol, least = INFINITY, plan_cost = 0;
    double ceiling = em_value_at_mass(cost->low + 2 * cost->range, b->mass, b->reg);
    for (int k = 0; k < MAX_PRICES && promising; k++) {
        monitor->rule.tol = tol / (2 + k);
        EM_TRY(run_at_price(b, problem, cost, FIRST_PRICE * pow(PRICE_RATIO, k)));
        bool met = false;
        if (monitor->lower <= ceiling)
            EM_TRY(em_limits_enforce(&limits, b->count, b->q, b->x, &met));
        double value = INFINITY, of_plans = 0;
        if (met)
            EM_TRY(em_barycenter_value(b, cost, b->x, tol / 4, &value, &of_plans));
        if (value < least) {
            least = value, plan_cost = of_plans;
            memcpy(best, b->x, b->rows * sizeof *best);
        }
        promising = met && !monitor->stalled;
        monitor->rule.tol = tol, monitor->value = em_value_at_mass(least, b->mass, b->reg);
        promising = promising && !em_monitor_done(monitor);
    }
    problem->plan_cost = b->mass * plan_cost;
    if ((*avoided = least < INFINITY))
        memcpy(b->x, best, b->rows * sizeof *best);
    else
        em_fill(b->rows, 1 / (double)b->rows, b->x), monitor->residual = 0;
    return monitor->ctx->status;
}

/* For a reg that is lost in rounding. The entropy of a plan is at most the log of its size. */
static em_status run_without_reg(em_bracket *b, em_barycenter_problem *problem)
{
    em_monitor *monitor = b->monitor;
    double reg = b->reg, shift = em_value_at_mass(0, b->mass, reg);
    b->reg = 0, monitor->lower = -INFINITY;
    EM_TRY(run_method(b, problem));
    b->reg = reg, problem->plan_cost = monitor->value;
    double entropy = b->mass * reg * log((double)b->rows * (double)b->cols);
    monitor->value += shift, monitor->lower += shift - entropy, monitor->floor += entropy;
    return EM_OK;
}

static em_status solve_surveyed(em_bracket *b, em_barycenter_problem *problem, em_cost cost)
{
    em_context *ctx = b->monitor->ctx;
    if (b->reg > 0 && b->reg < LEAST_REG * cost.range) /* as when all the other costs are equal */
        EM_TRY(em_cost_survey(ctx, &cost, b->reg));
    for (const em_scratch *mark = ctx->scratch; em_cost_forbids(&cost, b->reg);) {
        bool avoided = false;
        EM_TRY(avoid_forbidden(b, problem, &cost, &avoided));
        if (avoided)
            return EM_OK;
        em_release(ctx, mark);
        em_cost_widen(&cost);
    }
    cost.range = cost.span;
    EM_TRY(em_ground_of_matrix(ctx, &cost, b->count, &b->ground));
    return b->reg > 0 && b->reg < LEAST_REG * cost.range ? run_without_reg(b, problem)
                                                         : run_method(b, problem);
}

/* A large part common to all costs would take up the digits of the potentials, so it is set aside.
 */
static em_status solve_on_matrix(em_bracket *b, em_barycenter_problem *problem)
{
    em_monitor *monitor = b->monitor;
    em_cost cost = problem->cost;
    EM_TRY(em_cost_survey(monitor->ctx, &cost, 0));
    if (fabs(cost.low) <= 8 * cost.range)
        return solve_surveyed(b, problem, cost);
    double *entries = EM_NEW(monitor->ctx, double, (cost.rows * cost.cols));
    EM_TRY(monitor->ctx->status);
    for (size_t k = 0; k < cost.rows * cost.cols; k++)
        entries[k] = cost.entries[k] - cost.low;
    double common = b->mass * cost.low;
    cost.entries = entries, cost.low = 0;
    EM_TRY(solve_surveyed(b, problem, cost));
    monitor->value += common, monitor->lower += common, problem->plan_cost += common;
    monitor->floor += 64 * DBL_EPSILON * fabs(common);
    for (size_t k = 0; k < monitor->history.count; k++)
        monitor->history.rows[k].value += common;
    return EM_OK;
}

em_status em_barycenter_solve(em_monitor *monitor, em_barycenter_problem *problem)
{
    em_context *ctx = monitor->ctx;
    const em_scratch *mark = ctx->scratch;
    size_t rows = problem->cost.rows, cols = problem->cost.cols, count = problem->count;
    em_bracket b = {.monitor = monitor,
                    .rows = rows,
                    .cols = cols,
                    .q = EM_NEW(ctx, double, (count * cols)),
                    .w = EM_NEW(ctx, double, count),
                    .held = problem->held ? EM_NEW(ctx, double, rows) : NULL,
                    .reg = problem->reg,
                    .x = problem->x,
                    .on_rows = EM_NEW(ctx, double, (count * rows)),
                    .on_columns = EM_NEW(ctx, double, (count * cols)),
                    .work = EM_NEW(ctx, double, rows + cols)};
    EM_TRY(ctx->status);
    EM_TRY(take_measures(problem, &b));
    em_fill(rows, 1 / (double)rows, b.x);
    if (problem->cost.entries) {
        EM_TRY(solve_on_matrix(&b, problem));
    } else {
        EM_TRY(em_ground_of_grid(ctx, problem->axes, problem->sizes, problem->points, b.count,
                                 &b.ground));
        EM_TRY(run_method(&b, problem));
    }
    em_scale(rows, b.mass, b.x, b.x);
    if (b.reg == 0)
        problem->plan_cost = monitor->value;
    em_release(ctx, mark);
    return em_monitor_finish(monitor);
}
