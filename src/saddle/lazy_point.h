/* A point of the unit simplex or the unit Euclidean ball, with the weighted mean of its history.
 * Changing one coordinate, and drawing one, take O(log d). */
#ifndef EM_LAZY_POINT_H
#define EM_LAZY_POINT_H

#include "base/context.h"
#include "base/random.h"

/* Weights and their partial sums: node k is the sum of nodes 2k and 2k + 1. */
typedef struct {
    size_t d;
    double *node, *leaf;
} em_sum_tree;

/* The point is scale times tree.leaf. */
typedef struct {
    bool on_simplex;
    em_sum_tree tree; /* on a ball only the leaves are kept */
    double scale, squares;
    double clock;        /* the sum of weight times scale since the last flush */
    double *stamp, *sum; /* sum[i] holds the history up to the time stamp[i] */
    double weight;
} em_lazy_point;

/* Takes scratch; starts at the centre. */
em_status em_lazy_start(em_context *ctx, size_t d, bool on_simplex, em_lazy_point *point);

static inline double em_lazy_entry(const em_lazy_point *point, size_t i)
{
    return point->scale * point->tree.leaf[i];
}

/* An index with the chances that a point of the simplex gives. */
size_t em_lazy_draw(const em_lazy_point *point, em_rng *rng);

/* Adds `change` to coordinate i, or on a simplex to its logarithm, and returns to the set. */
void em_lazy_move(em_lazy_point *point, size_t i, double change);

/* Counts the present point in the mean. */
static inline void em_lazy_count(em_lazy_point *point, double weight)
{
    point->clock += weight * point->scale;
    point->weight += weight;
}

void em_lazy_mean(em_lazy_point *point, double *mean);

#endif
