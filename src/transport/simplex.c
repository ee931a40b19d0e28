/* The basis is a spanning tree on the sources 0 .. rows - 1, then the sinks, then a root. At first
 * all mass goes through the root, at a price that no real route reaches. Pivots take their arcs
 * from a short list, which a vector pass over the cost renews when it has no use left. */
#include "transport/simplex.h"

#include "base/vector.h"
#include "transport/kernels.h"

#include <math.h>
#include <string.h>

/* A source's arc runs up to its parent, and a sink's runs down from it. */
typedef struct {
    int32_t next, previous; /* in a circular preorder */
    int32_t parent, depth;
} node;

typedef struct {
    int32_t source, sink;
    double cost;
} arc;

typedef struct {
    const em_cost *cost;
    int32_t sources, root;
    node *nodes;
    double *flow;      /* on the arc to the parent */
    double *potential; /* an arc's reduced cost is cost + potential[source] - potential[sink] */
    double detour, tolerance;
    arc *arcs;
    size_t count, capacity, cursor;
} tree;

static void join(node *nodes, int32_t first, int32_t second)
{
    nodes[first].next = second;
    nodes[second].previous = first;
}

static double shifted_cost(const tree *t, int32_t source, int32_t sink)
{
    return t->cost->entries[(size_t)source * t->cost->cols + (size_t)(sink - t->sources)] -
           t->cost->low;
}

/* Clears the rounding errors that pivots have left. */
static void recompute_potentials(tree *t)
{
    for (int32_t at = t->nodes[t->root].next; at != t->root; at = t->nodes[at].next) {
        int32_t parent = t->nodes[at].parent;
        if (parent == t->root)
            t->potential[at] = at < t->sources ? 0 : t->detour;
        else
            t->potential[at] =
                t->potential[parent] +
                (at < t->sources ? -shifted_cost(t, at, parent) : shifted_cost(t, parent, at));
    }
}

static double reduced_cost(const tree *t, const arc *candidate)
{
    return candidate->cost + t->potential[candidate->source] - t->potential[candidate->sink];
}

/* Lists some of the best arcs of each source; false if none is of use. */
static bool renew_list(tree *t)
{
    size_t cols = t->cost->cols, room = (size_t)t->sources * EM_PRICING_CLASSES;
    if (t->count + room > t->capacity) {
        memmove(t->arcs, t->arcs + room, (t->count - room) * sizeof *t->arcs);
        t->count -= room;
    }
    t->cursor = t->count;
    recompute_potentials(t);
    for (int32_t i = 0; i < t->sources; i++) {
        double least[EM_PRICING_CLASSES], where[EM_PRICING_CLASSES];
        em_transport_kernels()->least_by_class(cols, t->cost->entries + (size_t)i * cols,
                                               t->potential + t->sources, least, where);
        for (size_t k = 0; k < EM_PRICING_CLASSES && k < cols; k++) {
            int32_t sink = t->sources + (int32_t)where[k];
            t->arcs[t->count] = (arc){i, sink, shifted_cost(t, i, sink)};
            t->count += reduced_cost(t, t->arcs + t->count) < -t->tolerance;
        }
    }
    return t->count > t->cursor;
}

/* The best arc of the next block of the list that has one of use; NULL if none has. */
static const arc *entering_arc(tree *t)
{
    size_t block = 8 + (size_t)sqrt((double)t->count);
    const arc *best = NULL;
    double least = -t->tolerance;
    for (size_t seen = 0; !best && seen < t->count;) {
        size_t end = t->cursor + block < t->count ? t->cursor + block : t->count;
        for (const arc *at = t->arcs + t->cursor; at < t->arcs + end; at++) {
            double reduced = reduced_cost(t, at);
            if (reduced < least)
                least = reduced, best = at;
        }
        seen += end - t->cursor;
        t->cursor = end < t->count ? end : 0;
    }
    return best;
}

/* Cuts off the subtree of `top`, makes its node `start` its head, and hangs that on `anchor`. One
 * walk renews the preorder, the depths and the potentials. */
static void rehang(tree *t, int32_t top, int32_t start, int32_t anchor, double flow, double shift)
{
    node *nodes = t->nodes;
    double *potential = t->potential;
    int32_t before = nodes[top].previous, last = -1, rest = -1, done = -1;
    for (int32_t stem = start, parent = anchor; done != top;) {
        int32_t depth = nodes[stem].depth, lift = nodes[parent].depth + 1 - depth, next = stem;
        if (last >= 0)
            join(nodes, last, stem);
        do {
            last = next;
            nodes[last].depth += lift;
            potential[last] += shift;
            next = nodes[last].next;
            if (next == done)
                join(nodes, last, next = rest);
        } while (nodes[next].depth > depth);
        rest = next;

        int32_t old_parent = nodes[stem].parent;
        double old_flow = t->flow[stem];
        nodes[stem].parent = parent, t->flow[stem] = flow;
        done = parent = stem, stem = old_parent, flow = old_flow;
    }
    join(nodes, before, rest);
    join(nodes, last, nodes[anchor].next);
    join(nodes, anchor, start);
}

/* Ties go to the last blocking arc round the cycle, which keeps the tree strongly feasible and so
 * rules out cycling. */
static void pivot(tree *t, const arc *entering)
{
    const node *nodes = t->nodes;
    int32_t i = entering->source, j = entering->sink, blocks_i = -1, blocks_j = -1;
    double room_i = INFINITY, room_j = INFINITY;
    while (i != j) {
        if (nodes[i].depth >= nodes[j].depth) {
            if (i < t->sources && t->flow[i] < room_i)
                room_i = t->flow[i], blocks_i = i;
            i = nodes[i].parent;
        } else {
            if (j >= t->sources && t->flow[j] <= room_j)
                room_j = t->flow[j], blocks_j = j;
            j = nodes[j].parent;
        }
    }
    double moved = fmin(room_i, room_j), reduced = reduced_cost(t, entering);
    if (moved > 0) {
        for (int32_t at = entering->source; at != i; at = nodes[at].parent)
            t->flow[at] += at < t->sources ? -moved : moved;
        for (int32_t at = entering->sink; at != i; at = nodes[at].parent)
            t->flow[at] += at < t->sources ? moved : -moved;
    }
    if (room_j <= room_i)
        rehang(t, blocks_j, entering->sink, entering->source, moved, reduced);
    else
        rehang(t, blocks_i, entering->source, entering->sink, moved, -reduced);
}

static em_status plant(em_context *ctx, const em_cost *cost, const double *a, const double *b,
                       tree *t)
{
    size_t size = cost->rows + cost->cols + 1, capacity = 4 * EM_PRICING_CLASSES * cost->rows;
    *t = (tree){.cost = cost,
                .sources = (int32_t)cost->rows,
                .root = (int32_t)size - 1,
                .nodes = EM_NEW(ctx, node, size),
                .flow = EM_NEW(ctx, double, size),
                .potential = EM_NEW(ctx, double, size),
                .detour = em_cost_detour(cost),
                .tolerance = 2e-14 * em_cost_detour(cost),
                .arcs = EM_NEW(ctx, arc, capacity),
                .capacity = capacity};
    EM_TRY(ctx->status);
    for (int32_t at = 0; at < t->root; at++) {
        t->nodes[at].parent = t->root, t->nodes[at].depth = 1;
        t->flow[at] = at < t->sources ? a[at] : b[at - t->sources];
        join(t->nodes, at, at + 1);
    }
    join(t->nodes, t->root, 0);
    return EM_OK;
}

static double write_plan(const tree *t, double *plan)
{
    size_t cols = t->cost->cols;
    double unmoved = 0;
    em_fill(t->cost->rows * cols, 0, plan);
    for (int32_t at = 0; at < t->root; at++) {
        int32_t parent = t->nodes[at].parent;
        int32_t source = at < parent ? at : parent, sink = at + parent - source;
        if (parent != t->root)
            plan[(size_t)source * cols + (size_t)(sink - t->sources)] = t->flow[at];
        else if (at < t->sources)
            unmoved += t->flow[at];
    }
    return unmoved;
}

em_status em_network_simplex(em_monitor *monitor, const em_cost *cost, const double *a,
                             const double *b, double *plan, double *f, double *unmoved)
{
    em_context *ctx = monitor->ctx;
    const em_scratch *mark = ctx->scratch;
    tree t;
    EM_TRY(plant(ctx, cost, a, b, &t));
    double patience = monitor->patience;
    monitor->patience = INFINITY; /* the method ends by itself, and shows no gap until then */
    for (bool stop = em_monitor_done(monitor); !stop && renew_list(&t);) {
        monitor->passes++;
        for (const arc *entering; !stop && (entering = entering_arc(&t));) {
            pivot(&t, entering);
            stop = em_monitor_step(monitor, 0);
        }
    }
    monitor->patience = patience;
    *unmoved = write_plan(&t, plan);
    em_scale(cost->rows, -1, t.potential, f);
    em_release(ctx, mark);
    return ctx->status;
}
