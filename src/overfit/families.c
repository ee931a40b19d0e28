#include "overfit/families.h"

#include "base/vector.h"

#include <float.h>
#include <math.h>

em_status em_fill_layer(em_context *ctx, size_t errors, em_array *out)
{
    size_t *places = EM_NEW(ctx, size_t, errors + 1);
    EM_TRY(ctx->status);
    em_fill(em_array_size(out), 0, out->data);
    for (size_t i = 0; i < errors; i++)
        places[i] = i;
    places[errors] = SIZE_MAX;
    for (size_t column = 0; column < out->cols; column++) {
        for (size_t i = 0; i < errors; i++)
            out->data[places[i] * out->cols + column] = 1;
        size_t i = 0;
        for (; i < errors && places[i] + 1 == places[i + 1]; i++)
            places[i] = i;
        places[i]++;
        EM_TRY(em_poll(ctx));
    }
    return EM_OK;
}

/* A separating line can be turned until it runs from a positive point a to a negative point b, with
 * the positive side on its left. On the line itself, the points up to a are positive. */
em_status em_fill_half_planes(em_context *ctx, const double *x, const double *y, em_array *out)
{
    size_t n = out->rows;
    /* Decimal coordinates are rounded, so points on one line miss it by this much. */
    double blur_x = 4 * DBL_EPSILON * em_max_abs(n, x), blur_y = 4 * DBL_EPSILON * em_max_abs(n, y);
    double *prediction = out->data;
    for (size_t i = 0; i < n; i++) {
        *prediction++ = 0;
        *prediction++ = 1;
        for (size_t a = 0; a < n; a++) {
            for (size_t b = 0; b < n; b++) {
                double ux = x[b] - x[a], uy = y[b] - y[a], vx = x[i] - x[a], vy = y[i] - y[a];
                double side = ux * vy - uy * vx;
                double blur = blur_x * (fabs(uy) + fabs(vy)) + blur_y * (fabs(ux) + fabs(vx));
                if (b != a)
                    *prediction++ = fabs(side) > blur ? side > 0 : ux * vx + uy * vy <= 0;
            }
        }
        EM_TRY(em_poll(ctx));
    }
    return EM_OK;
}
