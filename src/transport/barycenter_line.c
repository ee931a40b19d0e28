/* The exact barycenter for a Monge cost, as on a line. The same quantile of every measure goes to
 * the point that is cheapest for them together. */
#include "base/sort.h"
#include "base/vector.h"
#include "transport/bracket.h"

/* Ties are common on an even grid; leaving them to rounding would make x jagged. */
static void share_among_cheapest(size_t n, const double *costs, double limit, double mass,
                                 double *x)
{
    size_t first = 0, last = 0;
    while (first + 1 < n && costs[first] > limit)
        first++;
    for (last = first; last + 1 < n && costs[last + 1] <= limit;)
        last++;
    for (size_t i = first; i <= last; i++)
        x[i] += mass / (double)(last - first + 1);
}

em_status em_barycenter_in_order(em_bracket *b)
{
    em_context *ctx = b->monitor->ctx;
    size_t rows = b->rows, cols = b->cols, size = b->count * cols;
    double *levels = EM_NEW(ctx, double, size), *order = EM_NEW(ctx, double, size);
    double *joint = EM_NEW(ctx, double, rows), *x = EM_NEW(ctx, double, rows), *g = b->on_columns;
    EM_TRY(ctx->status);
    const double *columns = b->ground.axis->cost[EM_TO_COLUMNS].entries;
    for (size_t at = 0; at < size; at++)
        levels[at] = b->q[at] + (at % cols ? levels[at - 1] : 0);
    EM_TRY(em_sorting_order(ctx, size, levels, order));

    em_axpy(rows, 1, columns, joint);
    double least = em_min_entry(rows, joint), tie = 1e-13 * b->ground.whole.range;
    em_fill(size, least, g);
    double reached = 0, value = 0;
    for (size_t n = 0; n < size; n++) {
        EM_TRY(em_poll(ctx));
        size_t at = (size_t)order[n] - 1, k = at / cols, j = at % cols;
        double before = least, mass = levels[at] - reached;
        share_among_cheapest(rows, joint, least + tie, mass, x);
        value += mass * least, reached = levels[at];
        if (j + 1 < cols) { /* measure k goes on to its next point, and g stays tight */
            em_combine(rows, 1, columns + (j + 1) * rows, -1, columns + j * rows, b->work);
            em_axpy(rows, b->w[k], b->work, joint);
            least = em_min_entry(rows, joint);
            g[at + 1] = g[at] + (least - before) / b->w[k];
        }
    }
    em_monitor_switch(b->monitor, "line");
    em_offer_barycenter(b, value, x);
    em_bound_by_columns(b, g);
    em_monitor_step(b->monitor, 1);
    return EM_OK;
}
