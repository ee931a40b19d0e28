#include "families/scalar.h"

#include <stdlib.h>

double em_increasing_root(double (*function)(double x, const double *data), const double *data,
                          double low, double high)
{
    if (function(low, data) >= 0)
        return low;
    if (function(high, data) <= 0)
        return high;
    for (;;) {
        double middle = 0.5 * (low + high);
        double value = function(middle, data);
        if (!(low < middle && middle < high) || value == 0) /* NaN ends it too */
            return middle;
        *(value < 0 ? &low : &high) = middle;
    }
}

static int by_falling_value(const void *a, const void *b)
{
    const double *first = *(double *const *)a, *second = *(double *const *)b;
    return *first != *second ? (*first < *second) - (*first > *second)
                             : (first > second) - (first < second);
}

double em_expected_maximum(em_context *ctx, double rho, size_t count, double *values)
{
    const em_scratch *mark = ctx->scratch;
    double **order = EM_NEW(ctx, double *, count);
    if (!order)
        return 0;
    size_t positive = 0;
    for (size_t i = 0; i < count; i++) {
        if (values[i] > 0)
            order[positive++] = &values[i];
        else
            values[i] = 0;
    }
    qsort(order, positive, sizeof *order, by_falling_value);
    double mean = 0, chance = rho;
    for (size_t j = 0; j < positive; j++) {
        mean += chance * *order[j];
        *order[j] = chance;
        chance = chance > 1e-290 ? chance * (1 - rho) : 0; /* subnormals are slow */
    }
    em_release(ctx, mark);
    return mean;
}

void em_maximise_linear(const em_mirror *mirror, double weight, double *theta)
{
    const em_set *ball = mirror->set;
    if (weight > 0) {
        for (size_t i = 0; i < ball->d; i++)
            theta[i] /= weight;
        em_mirror_map(mirror, theta, theta);
    } else {
        double norm;
        em_duality_map(ball->d, 1, em_dual_exponent(ball->p), theta, theta, &norm);
    }
}
