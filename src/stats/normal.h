/* The standard normal distribution. */
#ifndef EM_NORMAL_H
#define EM_NORMAL_H

#include <stddef.h>

double em_normal_density(double z);

/* Infinite at 0 and 1 and beyond them. */
double em_normal_quantile(double p);

/* out[i stride] = the chance that the i-th of n ascending points is the nearest to a draw. */
void em_bin_normal(size_t n, const double *points, double mean, double deviation, size_t stride,
                   double *out);

#endif
