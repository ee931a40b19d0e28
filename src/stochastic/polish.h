/* Local minimisation of a ratio's cost over a convex region. */
#ifndef EM_POLISH_H
#define EM_POLISH_H

#include "stochastic/ratio.h"

/* Moves `points`, as em_ratio_read takes them, to a cost that is no higher. `reach` is the length
 * of a move of x that changes the cost by about 1. A `rough` search stops once progress slows. */
em_status em_polish(const em_ratio *ratio, const em_set *region, double reach, bool rough,
                    double *points);

#endif
