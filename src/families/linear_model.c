#include "families/linear_model.h"

#include "base/vector.h"

bool em_is_ridge(const em_goal *goal)
{
    const em_set *set = goal->mirror.set;
    return goal->mu == 0 || goal->mirror.prox == EM_PROX_EUCLID ||
           (set->kind == EM_BALL && set->p == 2);
}

em_status em_fit_linear_model(em_context *ctx, em_erm_problem fit, const em_goal *goal, double *x)
{
    size_t d = fit.X.cols;
    if (goal->mu > 0) {
        double *center = EM_NEW(ctx, double, d);
        EM_TRY(ctx->status);
        fit.l2 += goal->mu;
        em_scale(d, goal->mu / fit.l2, goal->tilt, center);
        fit.center = center;
    }
    em_monitor monitor;
    em_erm_solution solution = {.x = x};
    EM_TRY(em_goal_monitor(ctx, goal, &monitor));
    em_status status = em_erm_solve(&fit, &(em_erm_options){0}, &monitor, &solution);
    if (fit.intercept)
        x[d] = solution.intercept;
    if (solution.unbounded) {
        x[0] = NAN;
        status = ctx->status = EM_OK;
    } else if (status == EM_FAILED) {
        ctx->status = EM_OK; /* its advice names options that a method does not have */
        status = em_goal_missed(&monitor);
    }
    return status;
}
