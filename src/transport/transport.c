/* Reduces a problem to positive masses of total 1, picks the method, and certifies its plan. */
#include "transport/transport.h"

#include "base/vector.h"
#include "transport/kernels.h"
#include "transport/line.h"
#include "transport/plan.h"
#include "transport/simplex.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Smaller shares of the mass count as none, so that no scaling underflows. */
static const double LEAST_SHARE = 1e-100;

/* Below this share of the cost's range, reg changes the value by less than any usable tol. */
static const double LEAST_REG = 1e-12;

typedef struct {
    size_t count, *index;
    double *mass;
} support;

double em_value_at_mass(double value, double mass, double reg)
{
    return mass * (value + reg * log(mass));
}

static em_status find_support(em_context *ctx, size_t n, const double *mass, support *out)
{
    *out = (support){0, EM_NEW(ctx, size_t, n), EM_NEW(ctx, double, n)};
    EM_TRY(ctx->status);
    em_normalise(n, mass, out->mass);
    for (size_t i = 0; i < n; i++)
        if (out->mass[i] > LEAST_SHARE)
            out->index[out->count] = i, out->mass[out->count++] = out->mass[i];
    return EM_OK;
}

static em_status restrict_cost(em_context *ctx, const support *from, const support *to,
                               em_cost *cost)
{
    if (from->count == cost->rows && to->count == cost->cols)
        return EM_OK;
    double *entries = EM_NEW(ctx, double, (from->count * to->count));
    EM_TRY(ctx->status);
    for (size_t i = 0; i < from->count; i++)
        for (size_t j = 0; j < to->count; j++)
            entries[i * to->count + j] = cost->entries[from->index[i] * cost->cols + to->index[j]];
    *cost = (em_cost){.rows = from->count, .cols = to->count, .entries = entries};
    return EM_OK;
}

/* Moves the entries of a support to their places among n; `out` must not lie before `packed`. */
static void spread(const support *on, const double *packed, size_t n, double fill, double *out)
{
    for (size_t i = n, k = on->count; i-- > 0;)
        out[i] = k > 0 && on->index[k - 1] == i ? packed[--k] : fill;
}

/* A point without mass gets the largest potential that is feasible. */
static void restore_points(const support *from, const support *to, em_transport *t, double *work)
{
    size_t rows = t->cost.rows, cols = t->cost.cols;
    for (size_t i = rows, k = from->count; i-- > 0;) {
        if (k > 0 && from->index[k - 1] == i)
            spread(to, t->plan + --k * to->count, cols, 0, t->plan + i * cols);
        else
            em_fill(cols, 0, t->plan + i * cols);
    }
    spread(from, t->f, rows, -INFINITY, t->f);
    spread(to, t->g, cols, -INFINITY, t->g);
    em_row_potentials(&t->cost, t->g, work);
    for (size_t i = 0; i < rows; i++)
        t->f[i] = isinf(t->f[i]) ? work[i] : t->f[i];
    em_column_potentials(&t->cost, t->f, work);
    for (size_t j = 0; j < cols; j++)
        t->g[j] = isinf(t->g[j]) ? work[j] : t->g[j];
}

static double matrix_entry(const void *data, size_t i, size_t j)
{
    const em_cost *cost = data;
    return cost->entries[i * cost->cols + j];
}

/* Makes g feasible for f, and returns their value. */
static double dual_value(const em_transport *t)
{
    em_column_potentials(&t->cost, t->f, t->g);
    return em_dot(t->cost.rows, t->a, t->f) + em_dot(t->cost.cols, t->b, t->g);
}

/* Takes the plan that keeps the order of the points, if its potentials prove it optimal. */
static bool solve_in_order(em_monitor *monitor, const em_transport *t, double *lower)
{
    size_t rows = t->cost.rows, cols = t->cost.cols, most = rows + cols;
    if (t->cost.range < t->cost.span || !em_cost_is_monge(&t->cost))
        return false;
    double *room = EM_NEW(monitor->ctx, double, 3 * most);
    if (!room)
        return false;
    em_moves moves = {0, room, room + most, room + 2 * most};
    double value = em_staircase(rows, t->a, cols, t->b, matrix_entry, &t->cost, &moves, t->f, t->g);
    *lower = dual_value(t);
    if (value - *lower > 1e-12 * t->cost.range + 16 * DBL_EPSILON * fabs(t->cost.low))
        return false;
    em_fill(rows * cols, 0, t->plan);
    for (size_t k = 0; k < moves.count; k++)
        t->plan[((size_t)moves.from[k] - 1) * cols + (size_t)moves.to[k] - 1] = moves.mass[k];
    em_monitor_switch(monitor, "line");
    em_monitor_step(monitor, 1);
    return true;
}

/* Widens the cost's range if the plan cannot avoid the forbidden entries. */
static em_status solve_exactly(em_monitor *monitor, em_transport *t, double *lower, double *unmoved)
{
    if (solve_in_order(monitor, t, lower))
        return EM_OK;
    em_monitor_switch(monitor, "network_simplex");
    EM_TRY(em_network_simplex(monitor, t, unmoved));
    if (*unmoved > EM_STRAY_MASS && t->cost.range < t->cost.span && !em_monitor_done(monitor)) {
        em_cost_widen(&t->cost);
        return solve_exactly(monitor, t, lower, unmoved);
    }
    *lower = dual_value(t);
    return EM_OK;
}

/* No plan has more entropy than the product of its marginals. */
static double add_entropy(size_t n, const double *mass, double reg, double *potential)
{
    for (size_t i = 0; i < n; i++)
        potential[i] += reg * log(mass[i]);
    return -reg * em_transport_kernels()->entropy(n, mass);
}

/* Sinkhorn's method moves every mass, even a stray one that has only forbidden moves. So those get
 * a finite price, and what takes them is dropped. */
static em_status solve_entropic(em_monitor *monitor, const em_transport *t, double mass)
{
    const em_cost *cost = &t->cost;
    double lightest = fmin(em_min_entry(cost->rows, t->a), em_min_entry(cost->cols, t->b));
    if (cost->range == cost->span || lightest > EM_STRAY_MASS)
        return em_sinkhorn(monitor, t, mass);
    size_t size = cost->rows * cost->cols;
    double *entries = EM_NEW(monitor->ctx, double, size);
    EM_TRY(monitor->ctx->status);
    double price = (double)(cost->rows + cost->cols) * (cost->range + 1000 * t->reg);
    em_transport capped = *t;
    capped.cost.entries = em_cost_capped(cost, price, entries).entries;
    EM_TRY(em_sinkhorn(monitor, &capped, mass));
    for (size_t k = 0; k < size; k++)
        t->plan[k] = entries[k] < cost->entries[k] ? 0 : t->plan[k];
    return EM_OK;
}

static em_status solve_reduced(em_monitor *monitor, em_transport *t, double mass, double *work)
{
    em_cost *cost = &t->cost;
    size_t rows = cost->rows, cols = cost->cols;
    double lower = -INFINITY, unmoved = 0;
    EM_TRY(em_cost_survey(monitor->ctx, cost, t->reg));
    if (t->reg <= LEAST_REG * cost->range) {
        EM_TRY(solve_exactly(monitor, t, &lower, &unmoved));
    } else if (cost->range < cost->span) { /* is there a way round the forbidden entries? */
        em_monitor probe = em_monitor_inner(monitor, 0, 0);
        EM_TRY(solve_exactly(&probe, t, &lower, &unmoved));
        monitor->method = probe.method;
    }
    monitor->scale = mass * (cost->range + t->reg);
    monitor->floor = 32 * DBL_EPSILON * mass * fabs(cost->low);
    bool entropic = t->reg > LEAST_REG * cost->range;
    if (entropic) {
        EM_TRY(solve_entropic(monitor, t, mass));
    } else {
        if (t->reg > 0)
            lower += add_entropy(rows, t->a, t->reg, t->f) + add_entropy(cols, t->b, t->reg, t->g);
        em_monitor_lower(monitor, em_value_at_mass(lower, mass, t->reg));
    }
    if (entropic || unmoved > EM_STRAY_MASS)
        em_round_plan(rows, cols, t->a, t->b, t->plan, work);

    double plan_cost = 0, entropy = 0;
    for (size_t i = 0; i < rows; i++) {
        double *row = t->plan + i * cols;
        plan_cost += em_dot(cols, row, cost->entries + i * cols);
        entropy += t->reg > 0 ? em_transport_kernels()->entropy(cols, row) : 0;
        if (mass != 1)
            em_scale(cols, mass, row, row);
        t->f[i] += t->reg * log(mass);
    }
    t->plan_cost = mass * plan_cost;
    monitor->value = em_value_at_mass(plan_cost - t->reg * entropy, mass, t->reg);
    return EM_OK;
}

em_status em_transport_solve(em_monitor *monitor, em_transport *problem)
{
    em_context *ctx = monitor->ctx;
    const em_scratch *mark = ctx->scratch;
    size_t rows = problem->cost.rows, cols = problem->cost.cols;
    double mass = 0, *work = EM_NEW(ctx, double, rows + cols);
    support from, to;
    EM_TRY(em_total_mass(ctx, "a", rows, problem->a, &mass));
    EM_TRY(em_same_mass(ctx, "b", cols, problem->b, "a", mass));
    EM_TRY(find_support(ctx, rows, problem->a, &from));
    EM_TRY(find_support(ctx, cols, problem->b, &to));

    em_transport reduced = *problem;
    reduced.a = from.mass, reduced.b = to.mass;
    EM_TRY(restrict_cost(ctx, &from, &to, &reduced.cost));
    EM_TRY(solve_reduced(monitor, &reduced, mass, work));
    problem->plan_cost = reduced.plan_cost;
    if (from.count < rows || to.count < cols)
        restore_points(&from, &to, problem, work);
    em_release(ctx, mark);
    return em_monitor_finish(monitor);
}

em_status em_transport_exactly(em_context *ctx, em_transport *problem)
{
    em_monitor monitor;
    EM_TRY(em_monitor_start(ctx, &(em_stop_rule){.tol = 1e-6}, &monitor));
    return em_transport_solve(&monitor, problem);
}

em_status em_plan_of_potentials(em_context *ctx, const em_transport *problem)
{
    size_t rows = problem->cost.rows, cols = problem->cost.cols;
    double *a = EM_NEW(ctx, double, 2 * (rows + cols)), mass = em_sum(rows, problem->a);
    EM_TRY(ctx->status);
    em_normalise(rows, problem->a, a);
    em_normalise(cols, problem->b, a + rows);
    for (size_t i = 0; i < rows; i++)
        em_transport_kernels()->gibbs(cols, problem->cost.entries + i * cols,
                                      problem->f[i] - problem->reg * log(mass), problem->g,
                                      1 / problem->reg, -700, problem->plan + i * cols);
    em_round_plan(rows, cols, a, a + rows, problem->plan, a + rows + cols);
    em_scale(rows * cols, mass, problem->plan, problem->plan);
    return EM_OK;
}
