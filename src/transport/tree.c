#include "transport/tree.h"

#include "transport/kernels.h"

#include <math.h>
#include <string.h>

em_status em_tree_plant(em_context *ctx, size_t rows, const double *a, size_t cols, const double *b,
                        em_tree *tree)
{
    size_t nodes = rows + cols + 1;
    int32_t root = (int32_t)nodes - 1;
    *tree = (em_tree){.sources = (int32_t)rows,
                      .root = root,
                      .flow = EM_NEW(ctx, double, nodes),
                      .potential = EM_NEW(ctx, double, nodes)};
    int32_t **lists[] = {&tree->parent, &tree->size,     &tree->order, &tree->place,
                         tree->paths,   tree->paths + 1, &tree->moved};
    for (size_t k = 0; k < sizeof lists / sizeof *lists; k++)
        *lists[k] = EM_NEW(ctx, int32_t, nodes + EM_INDEX_PADDING);
    EM_TRY(ctx->status);
    memcpy(tree->flow, a, rows * sizeof *a);
    memcpy(tree->flow + rows, b, cols * sizeof *b);
    for (int32_t at = 0; at < root; at++) {
        tree->parent[at] = root, tree->size[at] = 1;
        tree->order[at + 1] = at, tree->place[at] = at + 1;
    }
    tree->order[0] = root, tree->size[root] = root + 1;
    return EM_OK;
}

/* Lists the nodes from `from` up to, but without, the first that is above `other`. */
static int32_t climb(const em_tree *t, int32_t from, int32_t other, int32_t *path)
{
    int32_t length = 0, place = t->place[other];
    for (; (uint32_t)(place - t->place[from]) >= (uint32_t)t->size[from]; from = t->parent[from])
        path[length++] = from;
    return length;
}

/* Copies in whole blocks, since most slices are short. */
static int32_t *append(int32_t *to, const int32_t *from, int32_t count)
{
    for (int32_t k = 0; k < count; k += EM_INDEX_PADDING)
        memcpy(to + k, from + k, EM_INDEX_PADDING * sizeof *to);
    return to + count;
}

/* Makes stem[0] the head of the subtree of stem[last], and lists that in its new preorder. */
static void turn_over(em_tree *t, const int32_t *stem, int32_t last, int32_t parent, double flow)
{
    int32_t total = t->size[stem[last]], *end = t->moved;
    int32_t inner = t->place[stem[0]], inner_size = 0;
    for (int32_t k = 0; k <= last; k++) {
        int32_t node = stem[k], place = t->place[node], size = t->size[node];
        end = append(end, t->order + place, inner - place);
        end = append(end, t->order + inner + inner_size, place + size - inner - inner_size);
        double old_flow = t->flow[node];
        t->parent[node] = parent, t->flow[node] = flow, t->size[node] = total - inner_size;
        parent = node, flow = old_flow, inner = place, inner_size = size;
    }
}

/* Takes the `count` nodes at `from` out of the preorder, and puts the moved ones after `anchor`. */
static void reinsert(em_tree *t, int32_t from, int32_t count, int32_t anchor, double shift)
{
    int32_t *order = t->order, *place = t->place, to = place[anchor] + 1;
    bool forward = to > from;
    int32_t first = forward ? from + count : to, passed = forward ? to - first : from - to;
    int32_t step = forward ? -count : count;
    memmove(order + first + step, order + first, (size_t)passed * sizeof *order);
    em_transport_kernels()->shift_range((size_t)t->root, first, passed, step, place);
    to -= forward ? count : 0;
    const int32_t *moved = t->moved;
    double *potential = t->potential;
    memcpy(order + to, moved, (size_t)count * sizeof *order);
#pragma GCC unroll 4
    for (int32_t k = 0; k < count; k++) {
        int32_t node = moved[k];
        place[node] = to + k;
        potential[node] += shift;
    }
}

/* Flow falls on every other arc of either path. Ties go to the last blocking arc round the cycle,
 * which keeps the tree strongly feasible and so rules out cycling. */
void em_tree_pivot(em_tree *t, int32_t source, int32_t sink, double reduced)
{
    int32_t ends[] = {source, sink}, lengths[2], side = 0, blocking = 0;
    double moved = INFINITY;
    for (int32_t s = 0; s < 2; s++) {
        lengths[s] = climb(t, ends[s], ends[!s], t->paths[s]);
        for (int32_t k = 0; k < lengths[s]; k += 2) {
            double room = t->flow[t->paths[s][k]];
            if (room < moved || (s == 1 && room == moved))
                moved = room, side = s, blocking = k;
        }
    }
    const int32_t *stem = t->paths[side], *other = t->paths[!side];
    int32_t from = t->place[stem[blocking]], count = t->size[stem[blocking]];
    const double changes[] = {-moved, moved};
    for (int32_t k = 0; k < lengths[side]; k++) {
        t->flow[stem[k]] += changes[k & 1];
        t->size[stem[k]] -= k > blocking ? count : 0;
    }
    for (int32_t k = 0; k < lengths[!side]; k++) {
        t->flow[other[k]] += changes[k & 1];
        t->size[other[k]] += count;
    }
    turn_over(t, stem, blocking, ends[!side], moved);
    reinsert(t, from, count, ends[!side], side == 1 ? reduced : -reduced);
}
