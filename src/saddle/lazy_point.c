#include "saddle/lazy_point.h"

#include "base/vector.h"

#include <math.h>

/* Past this drift of the scale, differences of the clock would lose too many digits. */
static const double MAX_DRIFT = 1e4;
/* A weight this small counts for nothing, and can still return. */
static const double LEAST_WEIGHT = 1e-200;

static void settle(em_lazy_point *point, size_t i)
{
    point->sum[i] += point->tree.leaf[i] * (point->clock - point->stamp[i]);
    point->stamp[i] = point->clock;
}

/* Brings every sum up to date, and the scale and the clock back to the start. */
static void flush(em_lazy_point *point)
{
    em_sum_tree *tree = &point->tree;
    for (size_t i = 0; i < tree->d; i++)
        settle(point, i);
    em_fill(tree->d, 0, point->stamp);
    em_scale(tree->d, point->scale, tree->leaf, tree->leaf);
    point->clock = 0;
    point->scale = 1;
    point->squares = em_dot(tree->d, tree->leaf, tree->leaf);
    for (size_t k = tree->d - 1; k >= 1; k--)
        tree->node[k] = tree->node[2 * k] + tree->node[2 * k + 1];
}

em_status em_lazy_start(em_context *ctx, size_t d, bool on_simplex, em_lazy_point *point)
{
    double *room = EM_NEW(ctx, double, 4 * d);
    EM_TRY(ctx->status);
    *point = (em_lazy_point){.on_simplex = on_simplex,
                             .tree = {d, room, room + d},
                             .scale = 1,
                             .stamp = room + 2 * d,
                             .sum = room + 3 * d};
    em_fill(d, on_simplex ? 1 / (double)d : 0, point->tree.leaf);
    flush(point);
    return EM_OK;
}

size_t em_lazy_draw(const em_lazy_point *point, em_rng *rng)
{
    const em_sum_tree *tree = &point->tree;
    double left = em_rng_uniform(rng) * tree->node[1];
    size_t k = 1;
    while (k < tree->d) {
        bool is_right = left >= tree->node[2 * k];
        left -= is_right * tree->node[2 * k];
        k = 2 * k + is_right;
    }
    return k - tree->d;
}

void em_lazy_move(em_lazy_point *point, size_t i, double change)
{
    em_sum_tree *tree = &point->tree;
    double old = tree->leaf[i];
    settle(point, i);
    if (point->on_simplex) {
        tree->leaf[i] = fmax(old * exp(change), LEAST_WEIGHT);
        for (size_t k = (tree->d + i) / 2; k >= 1; k /= 2)
            tree->node[k] = tree->node[2 * k] + tree->node[2 * k + 1];
        point->scale = 1 / tree->node[1];
    } else {
        tree->leaf[i] += change / point->scale;
        point->squares += tree->leaf[i] * tree->leaf[i] - old * old;
        point->scale = fmin(point->scale, 1 / sqrt(point->squares));
    }
    if (point->scale > MAX_DRIFT || point->scale < 1 / MAX_DRIFT)
        flush(point);
}

void em_lazy_mean(em_lazy_point *point, double *mean)
{
    size_t d = point->tree.d;
    flush(point);
    double size = point->on_simplex ? em_sum(d, point->sum)
                                    : fmax(point->weight, sqrt(em_dot(d, point->sum, point->sum)));
    em_scale(d, 1 / size, point->sum, mean);
}
