#include "transport/bracket.h"

#include "base/linalg.h"
#include "base/vector.h"
#include "transport/plan.h"
#include "transport/transport.h"

void em_offer_barycenter(em_bracket *b, double value, const double *x)
{
    if (em_monitor_upper(b->monitor, em_value_at_mass(value, b->mass, b->reg)))
        em_normalise(b->rows, x, b->x);
}

void em_offer_lower_bound(em_bracket *b, double value)
{
    em_monitor_lower(b->monitor, em_value_at_mass(value, b->mass, b->reg));
}

double em_lightest_weight(const em_bracket *b)
{
    return (double)b->count * em_min_entry(b->count, b->w);
}

void em_weighted_mean(const em_bracket *b, const double *rows, double *out)
{
    em_matvec(EM_TRANSPOSED, b->count, b->rows, 1, rows, b->w, 0, out);
}

void em_centre(em_bracket *b, double *rows)
{
    em_weighted_mean(b, rows, b->work);
    for (size_t k = 0; k < b->count; k++)
        em_axpy(b->rows, -1, b->work, rows + k * b->rows);
}

void em_bound_by_columns(em_bracket *b, const double *g)
{
    em_hard_transform(&b->ground, EM_TO_ROWS, b->count, g, b->on_rows);
    em_weighted_mean(b, b->on_rows, b->work);
    double lower = em_min_entry(b->rows, b->work);
    for (size_t k = 0; k < b->count; k++)
        lower += b->w[k] * em_dot(b->cols, b->q + k * b->cols, g + k * b->cols);
    em_offer_lower_bound(b, lower);
}

void em_bound_by_rows(em_bracket *b, const double *f)
{
    em_hard_transform(&b->ground, EM_TO_COLUMNS, b->count, f, b->on_columns);
    em_bound_by_columns(b, b->on_columns);
}

em_status em_barycenter_value(em_bracket *b, const em_cost *cost, const double *x, double tol,
                              double *value, double *plan_cost)
{
    em_context *ctx = b->monitor->ctx;
    const em_scratch *mark = ctx->scratch;
    double *unit = EM_NEW(ctx, double, b->rows);
    em_transport move = {.cost = *cost,
                         .a = unit,
                         .reg = b->reg,
                         .plan = EM_NEW(ctx, double, (b->rows * b->cols)),
                         .f = b->work,
                         .g = b->work + b->rows};
    EM_TRY(ctx->status);
    em_normalise(b->rows, x, unit);
    *value = *plan_cost = 0;
    for (size_t k = 0; k < b->count; k++) {
        em_monitor monitor; /* its plan is feasible even if it misses tol, so it gets a budget */
        EM_TRY(em_monitor_start(ctx, &(em_stop_rule){.tol = tol, .max_passes = 1e6}, &monitor));
        move.b = b->q + k * b->cols;
        EM_TRY(em_transport_solve(&monitor, &move));
        *value += b->w[k] * monitor.value, *plan_cost += b->w[k] * move.plan_cost;
    }
    em_release(ctx, mark);
    return EM_OK;
}

em_status em_bound_by_transport(em_bracket *b, const double *x)
{
    double value = 0, plan_cost = 0;
    EM_TRY(em_barycenter_value(b, &b->ground.whole, x, 1e-6, &value, &plan_cost));
    em_offer_barycenter(b, value, x);
    return EM_OK;
}

bool em_check_is_due(em_bracket *b)
{
    int64_t iteration = b->monitor->iterations + 1;
    if (iteration < b->next_check && iteration != b->monitor->rule.max_iterations)
        return false;
    b->next_check = iteration + 1 + iteration / 8;
    return true;
}
