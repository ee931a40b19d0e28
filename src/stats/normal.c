#include "stats/normal.h"

#include <math.h>

double em_normal_density(double z)
{
    return exp(-z * z / 2) / sqrt(2 * M_PI);
}

static double normal_cdf(double z)
{
    return erfc(-z / M_SQRT2) / 2;
}

/* Newton's method on the concave log cdf climbs steadily from a start below the root. */
double em_normal_quantile(double p)
{
    if (isnan(p))
        return p;
    if (p > 0.5)
        return -em_normal_quantile(1 - p);
    if (p < 1e-300)
        return -INFINITY;
    double z = -sqrt(-2 * log(2 * p)), step = 1;
    while (step > 1e-9) {
        double cdf = normal_cdf(z);
        step = log(p / cdf) * cdf / em_normal_density(z);
        z += step;
    }
    return z;
}

void em_bin_normal(size_t n, const double *points, double mean, double deviation, size_t stride,
                   double *out)
{
    double before = 0;
    for (size_t i = 0; i < n; i++) {
        double edge = i + 1 < n ? (points[i] + points[i + 1]) / 2 : INFINITY;
        double up_to = fmax(normal_cdf((edge - mean) / deviation), before);
        out[i * stride] = up_to - before;
        before = up_to;
    }
}
