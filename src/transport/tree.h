/* The basis of the network simplex method: a spanning tree on the sources 0 .. sources - 1, then
 * the sinks, then a root. A source's arc runs up to its parent, and a sink's runs down from it. */
#ifndef EM_TRANSPORT_TREE_H
#define EM_TRANSPORT_TREE_H

#include "base/context.h"

typedef struct {
    int32_t sources, root;
    int32_t *parent, *size;
    /* A preorder and its inverse. A subtree is a slice of it, so no pivot chases pointers. */
    int32_t *order, *place;
    int32_t *paths[2], *moved; /* work space */
    double *flow;              /* on the arc to the parent */
    double *potential; /* an arc's reduced cost is cost + potential[source] - potential[sink] */
} em_tree;

/* Every node hangs from the root, through which all the mass goes. */
em_status em_tree_plant(em_context *ctx, size_t rows, const double *a, size_t cols, const double *b,
                        em_tree *tree);

/* Brings in an arc whose reduced cost is negative. */
void em_tree_pivot(em_tree *tree, int32_t source, int32_t sink, double reduced);

#endif
