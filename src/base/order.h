#ifndef EM_ORDER_H
#define EM_ORDER_H

#include "base/context.h"

/* Rearranges the n positions in `order` so that keys[order[i]] rises, or falls. Stable; NaN comes
 * last either way. */
em_status em_order_by(em_context *ctx, size_t n, const double *keys, bool descending,
                      uint32_t *order);

#endif
