#include "transport/line.h"

#include "base/sort.h"
#include "base/vector.h"
#include "transport/plan.h"

#include <math.h>

double em_staircase(size_t rows, const double *a, size_t cols, const double *b, em_cost_entry entry,
                    const void *data, em_moves *moves, double *f, double *g)
{
    size_t i = 0, j = 0;
    double supply = a[0], demand = b[0], cost = entry(data, 0, 0), total = 0;
    f[0] = 0, g[0] = cost;
    for (;;) {
        double mass = supply < demand ? supply : demand;
        total += mass * cost, supply -= mass, demand -= mass;
        if (moves && mass > 0) {
            moves->from[moves->count] = (double)(i + 1), moves->to[moves->count] = (double)(j + 1);
            moves->mass[moves->count++] = mass;
        }
        if (i + 1 < rows && (supply == 0 || j + 1 == cols)) {
            supply = a[++i], cost = entry(data, i, j);
            f[i] = cost - g[j];
        } else if (j + 1 < cols) {
            demand = b[++j], cost = entry(data, i, j);
            g[j] = cost - f[i];
        } else {
            return total;
        }
    }
}

typedef struct {
    double *order, *points, *mass, *potential;
} sorted;

typedef struct {
    sorted from, to;
    double power;
} line;

static em_status sort_points(em_context *ctx, size_t n, const double *points, const double *mass,
                             sorted *out)
{
    double *room = EM_NEW(ctx, double, 4 * n);
    EM_TRY(ctx->status);
    *out = (sorted){room, room + n, room + 2 * n, room + 3 * n};
    EM_TRY(em_sorting_order(ctx, n, points, out->order));
    for (size_t k = 0; k < n; k++) {
        size_t i = (size_t)out->order[k] - 1;
        out->points[k] = points[i], out->mass[k] = mass[i];
    }
    return EM_OK;
}

static double distance_power(const void *data, size_t i, size_t j)
{
    const line *l = data;
    double apart = fabs(l->from.points[i] - l->to.points[j]);
    return l->power == 2 ? apart * apart : l->power == 1 ? apart : pow(apart, l->power);
}

static void unsort(size_t n, const sorted *side, size_t count, double *indices, double *potential)
{
    for (size_t k = 0; k < n; k++)
        potential[(size_t)side->order[k] - 1] = side->potential[k];
    for (size_t k = 0; k < count; k++)
        indices[k] = side->order[(size_t)indices[k] - 1];
}

em_status em_line_transport(em_monitor *monitor, size_t rows, const double *x, const double *a,
                            size_t cols, const double *y, const double *b, double power,
                            em_moves *moves, double *f, double *g)
{
    em_context *ctx = monitor->ctx;
    line l = {.power = power};
    double mass = 0;
    EM_TRY(em_total_mass(ctx, "a", rows, a, &mass));
    EM_TRY(em_same_mass(ctx, "b", cols, b, "a", mass));
    EM_TRY(sort_points(ctx, rows, x, a, &l.from));
    EM_TRY(sort_points(ctx, cols, y, b, &l.to));
    em_scale(cols, mass / em_sum(cols, b), l.to.mass, l.to.mass);
    monitor->scale = mass * fmax(distance_power(&l, 0, cols - 1), distance_power(&l, rows - 1, 0));
    if (!(monitor->scale <= 1e300))
        return em_fail(ctx, EM_INVALID, "the costs overflow; rescale the points");
    em_monitor_switch(monitor, "line");
    em_monitor_upper(monitor, em_staircase(rows, l.from.mass, cols, l.to.mass, distance_power, &l,
                                           moves, l.from.potential, l.to.potential));
    em_monitor_lower(monitor, em_dot(rows, l.from.mass, l.from.potential) +
                                  em_dot(cols, l.to.mass, l.to.potential));
    em_monitor_step(monitor, 1);
    unsort(rows, &l.from, moves->count, moves->from, f);
    unsort(cols, &l.to, moves->count, moves->to, g);
    return em_monitor_finish(monitor);
}
