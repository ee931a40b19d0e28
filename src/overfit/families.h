/* Classes that whole-array operations cannot build. Both fill a matrix with a row for each object.
 */
#ifndef EM_OVERFIT_FAMILIES_H
#define EM_OVERFIT_FAMILIES_H

#include "base/array.h"
#include "base/context.h"

/* Every column with `errors` errors; `out` must have that many. */
em_status em_fill_layer(em_context *ctx, size_t errors, em_array *out);

/* The 0/1 predictions of every half-plane on n points, in n (n - 1) + 2 columns. Columns repeat if
 * three points lie on a line. */
em_status em_fill_half_planes(em_context *ctx, const double *x, const double *y, em_array *out);

#endif
