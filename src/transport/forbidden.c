#include "transport/forbidden.h"

#include "base/vector.h"
#include "transport/plan.h"

#include <math.h>
#include <string.h>

/* Both lie below the mass that em_transport_solve takes for rounding error. */
static const double STUCK_MASS = EM_STRAY_MASS / 16, EXCESS_MASS = EM_STRAY_MASS / 64;

em_status em_limits_start(em_context *ctx, const em_cost *cost, em_limits *limits)
{
    size_t rows = cost->rows, cols = cost->cols;
    size_t capacity = 64 + 8 * (rows < cols ? rows : cols);
    double *barred = EM_NEW(ctx, double, (rows * cols));
    *limits = (em_limits){.ctx = ctx,
                          .flow = {.cost = {.rows = rows, .cols = cols, .entries = barred},
                                   .plan = EM_NEW(ctx, double, (rows * cols)),
                                   .f = EM_NEW(ctx, double, rows),
                                   .g = EM_NEW(ctx, double, cols)},
                          .capacity = capacity,
                          .sets = EM_NEW(ctx, bool, (capacity * rows)),
                          .most = EM_NEW(ctx, double, capacity),
                          .set = EM_NEW(ctx, bool, rows),
                          .covered = EM_NEW(ctx, bool, rows),
                          .reached = EM_NEW(ctx, bool, cols),
                          .queue = EM_NEW(ctx, size_t, rows)};
    EM_TRY(ctx->status);
    for (size_t k = 0; k < rows * cols; k++)
        barred[k] = cost->entries[k] - cost->low > cost->range;
    return EM_OK;
}

static double mass_of(size_t n, const bool *set, const double *x, size_t *members)
{
    double mass = 0;
    *members = 0;
    for (size_t i = 0; i < n; i++)
        mass += set[i] * x[i], *members += set[i];
    return mass;
}

/* Once the list is full, the limit that x is furthest within gives way. */
static void remember(em_limits *l, double most)
{
    size_t rows = l->flow.cost.rows, members = 0, slot = 0;
    double widest = -INFINITY;
    for (size_t c = 0; c < l->count; c++) {
        const bool *set = l->sets + c * rows;
        if (memcmp(set, l->set, rows * sizeof *set) == 0) {
            l->most[c] = fmin(l->most[c], most);
            return;
        }
        double room =
            l->count < l->capacity ? 0 : l->most[c] - mass_of(rows, set, l->flow.a, &members);
        if (room > widest)
            widest = room, slot = c;
    }
    if (l->count < l->capacity)
        slot = l->count++;
    memcpy(l->sets + slot * rows, l->set, rows * sizeof *l->set);
    l->most[slot] = most;
}

/* Grows l->set by the points that compete with it for the measure's mass, and then by those that
 * reach nothing else. Remembers its limit. */
static void close_set(em_limits *l)
{
    size_t rows = l->flow.cost.rows, cols = l->flow.cost.cols, waiting = 0;
    const double *barred = l->flow.cost.entries, *q = l->flow.b;
    memset(l->reached, 0, cols * sizeof *l->reached);
    for (size_t i = 0; i < rows; i++)
        if (l->set[i])
            l->queue[waiting++] = i;
    while (waiting > 0) {
        const double *row = barred + l->queue[--waiting] * cols;
        for (size_t j = 0; j < cols; j++) {
            if (row[j] > 0 || l->reached[j])
                continue;
            l->reached[j] = true;
            for (size_t i = 0; i < rows; i++)
                if (!l->set[i] && l->flow.plan[i * cols + j] > 0 && barred[i * cols + j] == 0)
                    l->set[i] = true, l->queue[waiting++] = i;
        }
    }
    for (size_t i = 0; i < rows; i++) {
        size_t j = l->set[i] ? cols : 0;
        while (j < cols && (l->reached[j] || barred[i * cols + j] > 0 || q[j] == 0))
            j++;
        l->covered[i] |= l->set[i] = j == cols;
    }
    remember(l, mass_of(cols, l->reached, q, &waiting));
}

em_status em_limits_learn(em_limits *limits, const double *x, const double *q, double *stuck)
{
    em_transport *flow = &limits->flow;
    size_t rows = flow->cost.rows, cols = flow->cost.cols;
    flow->a = x, flow->b = q;
    EM_TRY(em_transport_exactly(limits->ctx, flow));
    if ((*stuck = flow->plan_cost) <= STUCK_MASS)
        return EM_OK;
    memset(limits->covered, 0, rows * sizeof *limits->covered);
    for (size_t i = 0; i < rows && !em_stop_signal; i++) {
        if (limits->covered[i] ||
            em_dot(cols, flow->plan + i * cols, flow->cost.entries + i * cols) == 0)
            continue;
        memset(limits->set, 0, rows * sizeof *limits->set);
        limits->set[i] = true;
        close_set(limits);
    }
    memcpy(limits->set, limits->covered, rows * sizeof *limits->set);
    close_set(limits);
    return em_poll(limits->ctx);
}

void em_limits_tilt(const em_limits *limits, double *x)
{
    size_t rows = limits->flow.cost.rows, members = 0;
    for (size_t c = 0; c < limits->count; c++) {
        const bool *set = limits->sets + c * rows;
        double mass = mass_of(rows, set, x, &members), most = limits->most[c], rest = 0;
        if (mass <= most)
            continue;
        for (size_t i = 0; i < rows; i++)
            rest += !set[i] * x[i];
        for (size_t i = 0; rest > 0 && i < rows; i++)
            x[i] = set[i] ? x[i] / mass * most : x[i] / rest * (1 - most);
    }
}

/* Euclidean projections, on each limit and then towards the simplex. Unlike entropic ones they
 * converge at a linear rate on the boundary too. Returns the largest excess that it met. */
static double project_in_turn(const em_limits *l, double *x)
{
    size_t rows = l->flow.cost.rows, members = 0;
    double spare = (1 - em_sum(rows, x)) / (double)rows, worst = fabs(spare) * (double)rows;
    for (size_t i = 0; i < rows; i++)
        x[i] += spare;
    for (size_t c = 0; c < l->count; c++) {
        const bool *set = l->sets + c * rows;
        double excess = mass_of(rows, set, x, &members) - l->most[c];
        worst = fmax(worst, excess);
        if (excess <= 0 || members == rows)
            continue;
        double change[] = {excess / (double)(rows - members), -excess / (double)members};
        for (size_t i = 0; i < rows; i++)
            x[i] += change[set[i]];
    }
    for (size_t i = 0; i < rows; i++)
        worst = fmax(worst, -x[i]), x[i] = fmax(x[i], 0);
    return worst;
}

/* Limits that contradict each other show as an excess that no longer falls. */
static bool meet_known_limits(const em_limits *l, double *x)
{
    double judged = INFINITY;
    for (size_t sweep = 1, due = 64 + l->flow.cost.rows; !em_stop_signal; sweep++) {
        double excess = project_in_turn(l, x);
        if (excess <= EXCESS_MASS)
            return true;
        if (sweep == due) {
            if (excess > 0.9 * judged)
                return excess <= STUCK_MASS;
            judged = excess, due *= 2;
        }
    }
    return false;
}

em_status em_limits_enforce(em_limits *limits, size_t count, const double *measures, double *x,
                            bool *met)
{
    size_t cols = limits->flow.cost.cols, clear = 0;
    for (size_t turn = 0; clear < count && turn < count * limits->capacity; turn++) {
        double stuck = 0;
        EM_TRY(em_limits_learn(limits, x, measures + turn % count * cols, &stuck));
        clear = stuck <= 2 * STUCK_MASS ? clear + 1 : 0;
        if (!clear && !meet_known_limits(limits, x))
            break;
    }
    *met = clear == count;
    return em_poll(limits->ctx);
}
