/* At first all mass goes through the root of the tree, for a toll that rises until none does.
 * Pivots take their arcs from a short list, which a vector pass over the cost renews when it has
 * no use left. */
#include "transport/simplex.h"

#include "base/vector.h"
#include "transport/guess.h"
#include "transport/kernels.h"
#include "transport/plan.h"
#include "transport/tree.h"

#include <math.h>

/* An arc stays on the list while its reduced cost is below this share of the toll. */
static const double LISTED_SHARE = 0.2;

typedef struct {
    int32_t source, sink;
    double cost;
} arc;

typedef struct {
    const em_cost *cost;
    em_tree tree;
    const double *f, *g; /* a guess, which prices the arcs of the root */
    double toll, tolerance;
    arc *arcs;
    size_t count, capacity, cursor, block;
} simplex;

static double shifted_cost(const simplex *s, int32_t source, int32_t sink)
{
    return s->cost->entries[(size_t)source * s->cost->cols + (size_t)(sink - s->tree.sources)] -
           s->cost->low;
}

/* Takes in a new toll, and clears the rounding errors that pivots have left. */
static void recompute_potentials(simplex *s)
{
    em_tree *t = &s->tree;
    for (int32_t k = 1; k <= t->root; k++) {
        int32_t at = t->order[k], parent = t->parent[at];
        if (parent == t->root)
            t->potential[at] =
                at < t->sources ? s->cost->low - s->f[at] : s->g[at - t->sources] + s->toll;
        else if (at < t->sources)
            t->potential[at] = t->potential[parent] - shifted_cost(s, at, parent);
        else
            t->potential[at] = t->potential[parent] + shifted_cost(s, parent, at);
    }
}

static double reduced_cost(const double *potential, const arc *candidate)
{
    return candidate->cost + potential[candidate->source] - potential[candidate->sink];
}

/* Lists some of the best arcs of each source; false if none is of use. */
static bool renew_list(simplex *s)
{
    const em_tree *t = &s->tree;
    size_t cols = s->cost->cols, room = s->capacity / 4, kept = 0;
    recompute_potentials(s);
    bool any = false;
    double keep = LISTED_SHARE * s->toll;
    for (size_t k = s->count + room > s->capacity ? room : 0; k < s->count; k++) {
        s->arcs[kept] = s->arcs[k];
        kept += reduced_cost(t->potential, s->arcs + k) < keep;
    }
    s->cursor = s->count = kept;
    for (int32_t i = 0; i < t->sources; i++) {
        double least[EM_PRICING_CLASSES], where[EM_PRICING_CLASSES];
        em_transport_kernels()->least_by_class(cols, s->cost->entries + (size_t)i * cols,
                                               t->potential + t->sources, least, where);
        for (size_t k = 0; k < EM_PRICING_CLASSES && k < cols; k++) {
            int32_t sink = t->sources + (int32_t)where[k];
            s->arcs[s->count] = (arc){i, sink, shifted_cost(s, i, sink)};
            double reduced = reduced_cost(t->potential, s->arcs + s->count);
            any |= reduced < -s->tolerance;
            s->count += reduced < keep;
        }
    }
    s->block = 8 + (size_t)sqrt((double)s->count);
    return any;
}

/* Pivots on the best arc of the next block of the list that has one of use; false if none has. */
static bool pivot(simplex *s)
{
    const arc *best = NULL;
    const double *potential = s->tree.potential;
    double least = -s->tolerance;
    for (size_t seen = 0; !best && seen < s->count;) {
        size_t end = s->cursor + s->block < s->count ? s->cursor + s->block : s->count;
        for (const arc *at = s->arcs + s->cursor; at < s->arcs + end; at++) {
            double reduced = reduced_cost(potential, at);
            if (reduced < least)
                least = reduced, best = at;
        }
        seen += end - s->cursor;
        s->cursor = end < s->count ? end : 0;
    }
    if (best)
        em_tree_pivot(&s->tree, best->source, best->sink, least);
    return best;
}

static double mass_through_root(const em_tree *t)
{
    double total = 0;
    for (int32_t at = 0; at < t->sources; at++)
        total += t->parent[at] == t->root ? t->flow[at] : 0;
    return total;
}

static void write_plan(const em_tree *t, size_t cols, double *plan)
{
    em_fill((size_t)t->sources * cols, 0, plan);
    for (int32_t at = 0; at < t->root; at++) {
        int32_t parent = t->parent[at];
        int32_t source = at < parent ? at : parent, sink = at + parent - source;
        if (parent != t->root)
            plan[(size_t)source * cols + (size_t)(sink - t->sources)] = t->flow[at];
    }
}

em_status em_network_simplex(em_monitor *monitor, const em_transport *problem, double *unmoved)
{
    em_context *ctx = monitor->ctx;
    const em_scratch *mark = ctx->scratch;
    const em_cost *cost = &problem->cost;
    size_t capacity =
        4 * cost->rows * (cost->cols < EM_PRICING_CLASSES ? cost->cols : EM_PRICING_CLASSES);
    double detour = em_cost_detour(cost), highest = 4 * detour, reach = 0;
    EM_TRY(em_guess_potentials(ctx, problem, &reach));
    simplex s = {.cost = cost,
                 .f = problem->f,
                 .g = problem->g,
                 .toll = fmin(fmax(reach, 1e-6 * detour), highest),
                 .tolerance = 2e-14 * detour,
                 .arcs = EM_NEW(ctx, arc, capacity),
                 .capacity = capacity};
    EM_TRY(em_tree_plant(ctx, cost->rows, problem->a, cost->cols, problem->b, &s.tree));

    double patience = monitor->patience;
    monitor->patience = INFINITY; /* the method ends by itself, and shows no gap until then */
    for (bool stop = em_monitor_done(monitor), improvable = true; !stop && improvable;) {
        improvable = renew_list(&s);
        monitor->passes++;
        while (improvable && !stop && pivot(&s))
            stop = em_monitor_step(monitor, 0);
        if (mass_through_root(&s.tree) > EM_STRAY_MASS / 16 && s.toll < highest) {
            s.toll = fmin(s.toll * (improvable ? 2 : 8), highest);
            improvable = true;
        }
    }
    monitor->patience = patience;
    recompute_potentials(&s);
    *unmoved = mass_through_root(&s.tree);
    write_plan(&s.tree, cost->cols, problem->plan);
    em_scale(cost->rows, -1, s.tree.potential, problem->f);
    em_release(ctx, mark);
    return ctx->status;
}
