/* Exact normal variates by McFarland's ziggurat: boxes of equal area lie wholly under the density,
 * so that all but 0.3% of the variates cost one look-up and one product. */
#ifndef EM_ZIGGURAT_H
#define EM_ZIGGURAT_H

#include <stdint.h>

enum { EM_ZIGGURAT_SLOTS = 1024 };

/* The half-width of each slot's box; 0 for the few slots that stand for what the boxes miss. */
const double *em_ziggurat_widths(void);

/* A variate from what the boxes miss. Call em_ziggurat_widths first. */
double em_ziggurat_rest(uint64_t word);

#endif
