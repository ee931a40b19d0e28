#include "convex/probe.h"

#include "base/vector.h"

#include <math.h>
#include <string.h>

static const double ROUNDING = 1e-13;

/* The least <slope, v> on the set. Along an unbounded coordinate a slope that is zero but for
 * rounding counts as zero; `unbounded` sums the sizes of the others. */
static double least_on_set(em_probe *probe, const double *slope, double *unbounded)
{
    em_lmo(probe->problem->mirror->set, 1, slope, probe->vertex);
    *unbounded = 0;
    for (size_t i = 0; i < probe->d; i++) {
        if (isinf(probe->vertex[i])) {
            probe->vertex[i] = probe->best[i];
            if (fabs(slope[i]) > 10 * ROUNDING * probe->largest_slope[i])
                *unbounded += fabs(slope[i]);
        }
    }
    return em_dot(probe->d, slope, probe->vertex);
}

void em_probe_minorant(em_probe *probe, double offset, const double *slope)
{
    double unbounded, lower = offset + least_on_set(probe, slope, &unbounded);
    probe->shortfall = fmin(probe->shortfall, fmax(probe->monitor->value - lower, 0) + unbounded);
    if (unbounded == 0)
        em_monitor_lower(probe->monitor, lower);
}

/* The tangent of f with the regulariser itself, which is tighter than a tangent of P. */
static void bound_with_regulariser(em_probe *probe, double loss)
{
    const em_black_box *problem = probe->problem;
    double omega, offset = loss - em_dot(probe->d, probe->gradient, probe->x);
    em_combine(probe->d, -1 / problem->mu, probe->gradient, 1, problem->tilt, probe->pull);
    em_mirror_map(problem->mirror, probe->pull, probe->vertex);
    em_mirror_value(problem->mirror, probe->vertex, &omega);
    em_monitor_lower(probe->monitor,
                     offset + problem->mu * (omega - em_dot(probe->d, probe->pull, probe->vertex)));
    probe->shortfall = fmin(probe->shortfall, em_monitor_gap(probe->monitor));
}

static void add_regulariser(em_probe *probe)
{
    const em_black_box *problem = probe->problem;
    double omega;
    em_mirror_value(problem->mirror, probe->x, &omega);
    probe->value += problem->mu * (omega - em_dot(probe->d, problem->tilt, probe->x));
    em_mirror_gradient(problem->mirror, probe->x, probe->pull);
    em_axpy(probe->d, -1, problem->tilt, probe->pull);
    em_axpy(probe->d, problem->mu, probe->pull, probe->slope);
}

/* Each of the last and the best point must lie above the other's tangent. */
static void check_convexity(em_probe *probe)
{
    double rise = probe->value - probe->monitor->value, from_best = 0, to_last = 0, size = 0;
    for (size_t i = 0; i < probe->d; i++) {
        double move = probe->x[i] - probe->best[i];
        from_best += probe->best_slope[i] * move;
        to_last += probe->slope[i] * move;
        size += probe->largest_slope[i] * (fabs(probe->x[i]) + fabs(probe->best[i]));
    }
    const char *message = probe->problem->not_convex;
    if (fmax(from_best - rise, rise - to_last) >
        1e-6 * (size + fabs(probe->value) + fabs(rise)) + probe->problem->inexact)
        em_fail(probe->monitor->ctx, EM_INVALID, "%s",
                message ? message
                        : "the loss is not convex, so no minimum can be certified; use an online "
                          "method");
}

bool em_probe_at(em_probe *probe, const double *y)
{
    const em_black_box *problem = probe->problem;
    em_monitor *monitor = probe->monitor;
    size_t d = probe->d, bytes = d * sizeof(double);
    em_project(problem->mirror->set, 1, y, probe->x, probe->work);
    if (problem->mirror->prox == EM_PROX_ENTROPY) /* it has no gradient on the boundary */
        em_combine(d, 1 - 1e-14, probe->x, 1e-14, probe->centre, probe->x);
    double loss = NAN;
    em_status status = problem->evaluate(problem->data, probe->x, &loss, probe->gradient);
    bool finite = isfinite(loss) && em_first_nonfinite(d, probe->gradient, false) == d;
    if (status == EM_OK && finite) {
        probe->value = loss;
        memcpy(probe->slope, probe->gradient, bytes);
        if (problem->mu > 0)
            add_regulariser(probe);
        if (monitor->value < INFINITY)
            check_convexity(probe);
        if (em_monitor_upper(monitor, probe->value)) {
            memcpy(probe->best, probe->x, bytes);
            memcpy(probe->best_slope, probe->slope, bytes);
            for (size_t i = 0; i < d; i++)
                probe->largest_slope[i] = fmax(probe->largest_slope[i], fabs(probe->slope[i]));
            monitor->scale = fabs(probe->value);
            probe->endless = probe->value < -1e100 || em_max_abs(d, probe->x) > 1e100;
        }
        if (problem->mu > 0)
            bound_with_regulariser(probe, loss);
        else
            em_probe_minorant(probe, loss - em_dot(d, probe->slope, probe->x), probe->slope);
        if (monitor->iterations == 0 && monitor->rule.absolute == 0)
            monitor->floor = ROUNDING * (fabs(probe->value) + probe->shortfall);
    }
    em_monitor_step(monitor, 1);
    return status == EM_OK && finite;
}
