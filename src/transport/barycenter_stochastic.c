/* Stochastic mirror descent on the saddle problem between x and the measures' potentials g. A step
 * reads two rows of the cost. The step sizes need a horizon, so the run is a series of ever longer
 * epochs, each of which goes on from the last and answers with its own means. */
#include "base/random.h"
#include "base/vector.h"
#include "transport/bracket.h"
#include "transport/kernels.h"
#include "transport/plan.h"

#include <math.h>

typedef struct {
    em_bracket *b;
    em_rng rng;
    double *p, *total_p, *g, *total_g;
    double *counted; /* for each measure, the steps that total_g holds */
} descent;

static size_t draw_index(em_rng *rng, size_t n, const double *chances)
{
    size_t i = 0;
    for (double rest = em_rng_uniform(rng); i + 1 < n && (rest -= chances[i]) >= 0;)
        i++;
    return i;
}

static void catch_up(descent *d, size_t k, double steps)
{
    size_t cols = d->b->cols;
    em_axpy(cols, steps - d->counted[k], d->g + k * cols, d->total_g + k * cols);
    d->counted[k] = steps;
}

static void step(descent *d, double steps, double p_rate, double g_rate)
{
    const em_bracket *b = d->b;
    const em_cost *cost = &b->ground.whole;
    size_t rows = b->rows, cols = b->cols, k = draw_index(&d->rng, b->count, b->w);
    size_t any = em_rng_below(&d->rng, rows), likely = draw_index(&d->rng, rows, d->p);
    double *g = d->g + k * cols;
    em_axpy(rows, 1, d->p, d->total_p);
    catch_up(d, k, steps);

    double slack = em_transport_kernels()->least_slack(cols, cost->entries + any * cols, g);
    d->p[any] = fmax(d->p[any] * exp(-p_rate * (double)rows * (slack - cost->low)), 1e-200);
    em_scale(rows, 1 / em_sum(rows, d->p), d->p, d->p);
    g[em_best_column(cost, likely, g)] -= g_rate;
    em_axpy(cols, g_rate, b->q + k * cols, g);
    em_transport_kernels()->clip(cols, cost->span / 2, g);
}

em_status em_barycenter_stochastic(em_bracket *b, uint64_t seed)
{
    em_monitor *monitor = b->monitor;
    size_t rows = b->rows, size = b->count * b->cols;
    descent d = {.b = b,
                 .rng = em_rng_seed(seed, 0),
                 .p = EM_NEW(monitor->ctx, double, rows),
                 .total_p = EM_NEW(monitor->ctx, double, rows),
                 .g = EM_NEW(monitor->ctx, double, size),
                 .total_g = EM_NEW(monitor->ctx, double, size),
                 .counted = EM_NEW(monitor->ctx, double, b->count)};
    EM_TRY(monitor->ctx->status);
    em_fill(rows, 1 / (double)rows, d.p);
    double span = b->ground.whole.span, passes = 1 / (double)(b->count * rows);
    for (bool stop = false; !stop;) {
        double horizon = (double)(monitor->iterations + (int64_t)size), steps = 0;
        double p_rate = sqrt(2 * log((double)rows) / ((double)rows * horizon)) / span;
        double g_rate = span / 2 * sqrt((double)size / (2 * horizon));
        for (size_t i = 0; i < rows; i++) /* revives the points that longer steps wiped out */
            d.p[i] = (d.p[i] + 1 / (double)rows) / 2;
        em_fill(rows, 0, d.total_p), em_fill(size, 0, d.total_g), em_fill(b->count, 0, d.counted);
        while (!stop && steps < horizon) {
            step(&d, ++steps, p_rate, g_rate);
            if (em_check_is_due(b) || steps == horizon) {
                for (size_t k = 0; k < b->count; k++)
                    catch_up(&d, k, steps);
                em_scale(size, 1 / steps, d.total_g, b->on_columns);
                em_bound_by_columns(b, b->on_columns);
                EM_TRY(em_bound_by_transport(b, d.total_p));
            }
            stop = em_monitor_step(monitor, passes);
        }
    }
    return monitor->ctx->status;
}
