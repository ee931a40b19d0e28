/* Cost matrices: making them, measuring them, and the transforms that give feasible potentials. */
#ifndef EM_TRANSPORT_COST_H
#define EM_TRANSPORT_COST_H

#include "base/context.h"

typedef struct {
    size_t rows, cols;
    const double *entries;
    /* Set by em_cost_survey. */
    double low, span; /* the least entry, and the largest less the least */
    double range;     /* the span without "forbidden" entries, which lie far above all the others */
} em_cost;

/* Entries within a few thousand times `reg` of the least are never forbidden. */
em_status em_cost_survey(em_context *ctx, em_cost *cost, double reg);

/* Takes the cheapest forbidden entries, and those near them, into the range. */
void em_cost_widen(em_cost *cost);

/* Whether a surveyed cost has entries too far above its range to be priced as they are. */
bool em_cost_forbids(const em_cost *cost, double reg);

/* The cost with nothing more than `price` above its least entry, written to `entries`. */
em_cost em_cost_capped(const em_cost *cost, double price, double *entries);

/* A price above `low` that no way round a forbidden entry reaches. */
double em_cost_detour(const em_cost *cost);

/* f_i = min_j C_ij - g_j, and g_j = min_i C_ij - f_i. A potential of -inf leaves its point out. */
void em_row_potentials(const em_cost *cost, const double *g, double *f);
void em_column_potentials(const em_cost *cost, const double *f, double *g);

/* The first and then the second, in one pass. `work` has as many entries as g. */
void em_tighten_potentials(const em_cost *cost, double *f, double *g, double *work);

/* The j of the least C_ij - g_j. */
size_t em_best_column(const em_cost *cost, size_t i, const double *g);

/* Whether, up to rounding, crossing two moves never pays: so it is for sorted points on a line
 * and a convex function of their distance. */
bool em_cost_is_monge(const em_cost *cost);

/* out_ij = |x_i - y_j|_p ^ power, for points of d coordinates, one to a row. */
em_status em_cost_of_points(em_context *ctx, size_t rows, const double *x, size_t cols,
                            const double *y, size_t d, double p, double power, double *out);

#endif
